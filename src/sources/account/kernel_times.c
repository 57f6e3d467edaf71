#include "src/sources/account/kernel_times.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "metrics/cpuset.h"
#include "src/base/clock.h"
#include "src/base/guard.h"
#include "src/sources/paths/usage.h"

/* System calls are made directly: libc's are cancellation points, and other tools wrap them. */

enum { SECOND_NS = 1000000000, MOST_KEPT = 64 };

talp_kernel_counts talp_kernel_own_counts(void) {
    struct rusage usage = {0};
    if (syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        return (talp_kernel_counts){-1, -1, -1};
    return (talp_kernel_counts){usage.ru_nvcsw, usage.ru_minflt + usage.ru_majflt, usage.ru_majflt};
}

static int open_file(const char *path) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* The first numbers of a file; 0 for those that it lacks. */
static void read_numbers(int file, int64_t *numbers, int count) {
    char text[192] = "";
    long size = file < 0 ? 0 : syscall(SYS_pread64, file, text, sizeof text - 1, 0L);
    talp_usage_exclude(size > 0 ? size : 0, 0);
    const char *at = text;
    for (int index = 0; index < count; index++) {
        uint64_t number = 0;
        while (*at && *at != '\n' && (*at < '0' || *at > '9'))
            at++;
        for (; *at >= '0' && *at <= '9'; at++)
            number = number * 10 + (uint64_t)(*at - '0');
        numbers[index] = (int64_t)(number & INT64_MAX);
    }
}

static int open_of_thread(int tid, const char *name) {
    char path[64] = "/proc/self/task/";
    stpcpy(talp_cpuset_put_number(path + strlen(path), tid), name);
    return open_file(path);
}

static int open_schedstat(int tid) {
    return open_of_thread(tid, "/schedstat");
}

/* In pieces, since the file is long on a large machine and the stack may be small. */
int64_t talp_kernel_sleeps(int tid) {
    static const char key[] = "\nvoluntary_ctxt_switches:\t";
    int file = open_of_thread(tid, "/status");
    if (file < 0)
        return -1;
    char text[256];
    const char *expected = key;
    int64_t sleeps = -1;
    for (long size; (size = syscall(SYS_read, file, text, sizeof text)) > 0;) {
        talp_usage_exclude(size, 0);
        for (const char *at = text; at < text + size; at++) {
            if (!*expected && *at >= '0' && *at <= '9')
                sleeps = 10 * (sleeps < 0 ? 0 : sleeps) + (*at - '0');
            else
                expected = *expected && *at == *expected ? expected + 1 : key + (*at == '\n');
        }
    }
    syscall(SYS_close, file);
    return sleeps;
}

static int64_t queued_in(int file) {
    enum { ON_CPU, QUEUED, SLICES, COUNT };
    int64_t numbers[COUNT];
    read_numbers(file, numbers, COUNT);
    /* A kernel that keeps no such statistics says that the thread has had no time slice. */
    return numbers[SLICES] > 0 ? numbers[QUEUED] : -1;
}

int64_t talp_kernel_queued_ns(int tid) {
    int file = open_schedstat(tid);
    int64_t queued = queued_in(file);
    if (file >= 0)
        syscall(SYS_close, file);
    return queued;
}

static _Atomic int kept_count;

void talp_kernel_release(talp_own_descriptor *kept) {
    if (kept->number >= 0)
        kept_count--;
    talp_own_descriptor_close(kept);
}

static int64_t keep_and_read(int tid, talp_own_descriptor *kept) {
    talp_kernel_release(kept);
    int opened = open_schedstat(tid);
    int file = kept_count < MOST_KEPT ? talp_descriptor_move_up(opened) : opened;
    int64_t queued = queued_in(file);
    if (file != opened && talp_own_descriptor_keep(kept, file))
        kept_count++;
    else if (file >= 0)
        syscall(SYS_close, file);
    return queued;
}

int64_t talp_kernel_queued_ns_often(int tid, talp_own_descriptor *kept) {
    int file = talp_own_descriptor_get(kept);
    return file >= 0 ? queued_in(file) : TALP_GUARDED(keep_and_read, tid, kept);
}

/* Linux counts stolen time only for the machine. Its share is measured again each time the CPU time
 * that was asked about has doubled, and never on a machine that has lost none since it booted. */
enum { SHARE_BITS = 16 };
static _Atomic int64_t stolen_share;
static _Atomic int64_t asked_ns;
static _Atomic int64_t renewal_ns = SECOND_NS / 50;

static void renew_stolen_share(int64_t asked) {
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, COUNT };
    enum { LEAST_JIFFIES = 20, LONGEST_S = 600 };
    static int64_t busy_before;
    static int64_t stolen_before;
    int64_t jiffies[COUNT];
    int file = open_file("/proc/stat");
    read_numbers(file, jiffies, COUNT);
    if (file >= 0)
        syscall(SYS_close, file);
    int64_t busy = jiffies[USER] + jiffies[NICE] + jiffies[SYSTEM] - busy_before;
    int64_t stolen = jiffies[STOLEN] - stolen_before;
    if (busy >= LEAST_JIFFIES && stolen >= 0) {
        stolen_share = (int64_t)(((talp_int128)stolen << SHARE_BITS) / busy);
        busy_before += busy;
        stolen_before += stolen;
    }
    int64_t longest = LONGEST_S * (int64_t)SECOND_NS;
    if (jiffies[STOLEN])
        renewal_ns = asked + (asked < longest ? asked : longest);
}

int64_t talp_kernel_stolen_ns(int64_t cpu_ns) {
    int64_t due = renewal_ns;
    int64_t asked = due == INT64_MAX ? 0 : atomic_fetch_add(&asked_ns, cpu_ns) + cpu_ns;
    if (asked >= due && atomic_compare_exchange_strong(&renewal_ns, &due, INT64_MAX))
        TALP_GUARDED(renew_stolen_share, asked);
    return (int64_t)((talp_int128)cpu_ns * stolen_share >> SHARE_BITS);
}
