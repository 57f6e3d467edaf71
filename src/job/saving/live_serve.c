#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "saved/process.h"
#include "src/base/background.h"
#include "src/base/log.h"
#include "src/core/capture.h"
#include "src/job/saving/live.h"

static const talp_table_set served_tables =
    TALP_TABLE_BIT(TALP_T_UNMEASURED) | TALP_TABLE_BIT(TALP_T_REGIONS) |
    TALP_TABLE_BIT(TALP_T_PROCESSES) | TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS);

/* Set before the thread starts. No descriptor is kept, since applications close those of others. */
static char path[128];
static talp_live_head *head;
static _Atomic pid_t server; /* 0 once withdrawn */

static void answer(talp_bytes *bytes) {
    int64_t taken = talp_monotonic_ns();
    talp_encoder encoder;
    bytes->size = 0;
    talp_encoder_begin(&encoder, talp_bytes_append, bytes, served_tables, getpid());
    talp_capture_all(&encoder, NULL);
    int file = talp_encoder_end(&encoder) ? open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    head->version++;
    bool written =
        lseek(file, sizeof *head, SEEK_SET) >= 0 && talp_write_all(file, bytes->data, bytes->size);
    head->size = written ? bytes->size : 0;
    head->taken_ns = taken;
    head->version++;
    close(file);
}

static void serve(void) {
    const struct timespec nap = {TALP_BACKGROUND_NAP_NS / TALP_SECOND_NS,
                                 TALP_BACKGROUND_NAP_NS % TALP_SECOND_NS};
    talp_bytes bytes = {0};
    while (server && talp_background_goes_on())
        if (syscall(SYS_futex, &head->version, FUTEX_WAIT, head->version, &nap, NULL, 0) == 0)
            answer(&bytes);
    free(bytes.data);
}

/* Returns 0 or an errno value. */
static int create(const talp_live_place *place) {
    talp_process_status status;
    if (!talp_process_read(getpid(), &status) ||
        (mkdir(place->folder, S_IRWXU) != 0 && errno != EEXIST))
        return errno;
    int folder = talp_live_open_folder(place);
    if (folder < 0)
        return errno;
    close(folder);
    snprintf(path, sizeof path, "%s/%s%d-%" PRId64, place->folder, place->prefix, getpid(),
             status.start_ticks);
    /* This process may have served before an exec. */
    unlink(path);
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    /* Written, not extended: on a full disk, touching a hole in a mapping would be fatal. */
    void *mapped = talp_write_all(file, &(talp_live_head){0}, sizeof *head)
                       ? mmap(NULL, sizeof *head, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    int error = mapped == MAP_FAILED ? errno : 0;
    close(file);
    head = mapped;
    return error;
}

void talp_live_serve(const char *key) {
    static pid_t tried_by;
    if (tried_by == getpid())
        return;
    tried_by = getpid();
    talp_live_place place = talp_live_place_of(key);
    talp_live_visit(&place, NULL, NULL);
    server = getpid();
    int error = create(&place);
    if (!error)
        error = talp_background_start("talp-external", serve);
    if (error) {
        talp_live_withdraw();
        talp_warn_job("external profilers will see nothing: cannot use %s: %s", place.folder,
                      strerror(error));
    }
}

void talp_live_withdraw(void) {
    if (server == getpid() && atomic_exchange(&server, 0) && *path)
        unlink(path);
}
