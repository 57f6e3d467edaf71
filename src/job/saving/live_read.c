#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "metrics/merge.h"
#include "src/base/background.h"
#include "src/job/saving/live.h"

enum { TIMEOUT_NS = TALP_SECOND_NS, POLL_NS = 200000 };

typedef struct {
    int pid; /* or 0 */
    int64_t asked_ns;
    talp_profile *node;
} query;

/* `file` is -1 if the process has gone, or has yet to write its head. */
typedef struct {
    int file;
    const talp_live_head *head;
} source;

static source open_source(int folder, const char *name) {
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    void *head = MAP_FAILED;
    if (file >= 0 && fstat(file, &status) == 0 && status.st_size >= (off_t)sizeof(talp_live_head))
        head = mmap(NULL, sizeof(talp_live_head), PROT_READ, MAP_SHARED, file, 0);
    if (file >= 0 && head == MAP_FAILED)
        close(file);
    return (source){head == MAP_FAILED ? -1 : file, head};
}

static void close_source(source from) {
    munmap((void *)from.head, sizeof *from.head);
    close(from.file);
}

static void ask(source from) {
    syscall(SYS_futex, &from.head->version, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool is_gone(source from) {
    struct stat status;
    return fstat(from.file, &status) != 0 || status.st_nlink == 0;
}

/* TALP_WIRE_DAMAGED if the process was writing meanwhile. */
static talp_wire_status merge_answer(source from, talp_profile *node) {
    uint32_t version = from.head->version;
    size_t size = from.head->size;
    if (version % 2)
        return TALP_WIRE_DAMAGED;
    void *bytes = malloc(size + 1);
    if (!bytes)
        return TALP_WIRE_NO_MEMORY;
    bool is_whole = pread(from.file, bytes, size, sizeof *from.head) == (ssize_t)size;
    talp_wire_status status = is_whole && from.head->version == version
                                  ? talp_wire_merge(node, bytes, size, TALP_ALL_TABLES)
                                  : TALP_WIRE_DAMAGED;
    free(bytes);
    return status;
}

static source source_for(const query *asked, int folder, const char *name, int pid) {
    return !asked->pid || asked->pid == pid ? open_source(folder, name) : (source){-1, NULL};
}

static bool ask_process(void *context, int folder, const char *name, int pid) {
    source from = source_for(context, folder, name, pid);
    if (from.file >= 0) {
        ask(from);
        close_source(from);
    }
    return true;
}

static bool read_process(void *context, int folder, const char *name, int pid) {
    const query *asked = context;
    source from = source_for(asked, folder, name, pid);
    if (from.file < 0)
        return true;
    talp_wire_status status = TALP_WIRE_DAMAGED;
    while (!is_gone(from)) {
        int64_t now = talp_monotonic_ns();
        bool is_late = now > asked->asked_ns + TIMEOUT_NS;
        if (is_late || from.head->taken_ns >= asked->asked_ns)
            status = merge_answer(from, asked->node);
        else
            ask(from); /* It was not listening. */
        if (is_late || status != TALP_WIRE_DAMAGED)
            break;
        talp_sleep_until(now + POLL_NS);
    }
    close_source(from);
    return status != TALP_WIRE_NO_MEMORY;
}

talp_profile *talp_live_read(const talp_live_place *place, int pid) {
    talp_merger merger = {0};
    query asked = {pid, talp_monotonic_ns(), talp_merger_node(&merger, 0)};
    /* All are asked first, so that their answers are from the same time. */
    merger.failed = !asked.node || !talp_live_visit(place, ask_process, &asked) ||
                    !talp_live_visit(place, read_process, &asked);
    return talp_merger_end(&merger);
}
