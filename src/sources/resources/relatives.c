#include "src/sources/resources/relatives.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "saved/process.h"
#include "src/base/bounds.h"
#include "src/base/clock.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/sources/account/kernel_times.h"
#include "src/sources/paths/usage.h"

enum { MAX_DEPTH = 12, MAX_PROCESSES = 4096, PATH_SIZE = 96 };

typedef struct {
    int64_t left_out;
    int visits;
    talp_cpu_time ticks;
    bool reads_queues;
    int64_t ran_ns;
    int64_t queued_ns;
    int64_t first_start_ticks; /* 0 if there is no process */
} walk;

static int64_t ns_of(struct timeval time) {
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

talp_cpu_time talp_cpu_time_in(const struct rusage *usage) {
    return (talp_cpu_time){ns_of(usage->ru_utime), ns_of(usage->ru_stime)};
}

talp_cpu_time talp_cpu_time_of(int who) {
    struct rusage usage = {0};
    getrusage(who, &usage);
    return talp_cpu_time_in(&usage);
}

static char *path_of(char path[PATH_SIZE], int64_t pid, const char *name) {
    return stpcpy(stpcpy(talp_put_digits(stpcpy(path, "/proc/"), (uint64_t)pid), "/"), name);
}

static ssize_t read_some(int file, char *bytes, size_t size) {
    ssize_t count = read(file, bytes, size);
    talp_usage_exclude(count > 0 ? count : 0, 0);
    return count;
}

static void add_tree(walk *all, int64_t pid, int depth);

static void add_listed(walk *all, const char *path, int depth) {
    int list = open(path, O_RDONLY | O_CLOEXEC);
    if (list < 0)
        return;
    char text[256];
    int64_t child = 0;
    for (ssize_t size; (size = read_some(list, text, sizeof text)) > 0;) {
        for (ssize_t at = 0; at < size; at++) {
            if (text[at] == ' ')
                add_tree(all, child, depth);
            child = text[at] == ' ' ? 0 : 10 * child + (text[at] - '0');
        }
    }
    close(list);
}

void talp_each_thread_of(int64_t pid, void (*visit)(int tid, void *context), void *context) {
    char path[PATH_SIZE];
    path_of(path, pid, "task");
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[512];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            int tid = 0;
            for (const char *digit = entry->d_name; *digit >= '0' && *digit <= '9'; digit++)
                tid = 10 * tid + (*digit - '0');
            if (tid)
                visit(tid, context);
        }
    }
    close(folder);
}

typedef struct {
    walk *all;
    int64_t pid;
    int depth;
} parent;

/* Each thread lists the children that it started. */
static void add_children_of_thread(int tid, void *context) {
    const parent *of = context;
    char path[PATH_SIZE];
    stpcpy(talp_put_digits(path_of(path, of->pid, "task/"), (uint64_t)tid), "/children");
    add_listed(of->all, path, of->depth + 1);
}

static void add_children(walk *all, int64_t pid, int depth) {
    talp_each_thread_of(pid, add_children_of_thread, &(parent){all, pid, depth});
}

/* Of the process's first thread. */
static void add_queue(walk *all, int64_t pid) {
    char text[PATH_SIZE];
    path_of(text, pid, "schedstat");
    size_t size = talp_read_start(text, text, sizeof text - 1);
    text[size] = '\0';
    talp_usage_exclude((int64_t)size, 0);
    char *second;
    all->ran_ns += strtoll(text, &second, 10);
    all->queued_ns += strtoll(second, NULL, 10);
}

static void add_tree(walk *all, int64_t pid, int depth) {
    talp_process_status status;
    if (pid == all->left_out || all->visits++ > MAX_PROCESSES || !talp_process_read(pid, &status))
        return;
    all->ticks.user += status.user_ticks;
    all->ticks.system += status.system_ticks;
    if (!all->first_start_ticks || status.start_ticks < all->first_start_ticks)
        all->first_start_ticks = status.start_ticks;
    if (all->reads_queues)
        add_queue(all, pid);
    if (depth < MAX_DEPTH)
        add_children(all, pid, depth);
}

static int64_t tick_ns(void) {
    return 1000000000 / (getauxval(AT_CLKTCK) ? (int64_t)getauxval(AT_CLKTCK) : 100);
}

static talp_cpu_time total_of(const walk *all) {
    return (talp_cpu_time){all->ticks.user * tick_ns(), all->ticks.system * tick_ns()};
}

static bool has_children(void) {
    siginfo_t child;
    /* This reaps nothing, and fails if there is no child. */
    return syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT, NULL) == 0;
}

talp_cpu_time talp_running_descendants(void) {
    walk all = {0};
    if (has_children())
        add_children(&all, getpid(), 0);
    return total_of(&all);
}

talp_cpu_time talp_cpu_time_of_trees(const int64_t *pids, int count) {
    walk all = {0};
    for (int at = 0; at < count; at++)
        add_tree(&all, pids[at], 1);
    return total_of(&all);
}

/* Sums over all looks, in microseconds. */
static _Atomic int64_t seen_running_us;
static _Atomic int64_t seen_queued_us;
static _Atomic int64_t next_look_ns;

static _Atomic int64_t last_look_ns; /* since the boot, as the kernel gives a process's start */
static _Atomic int64_t active_ns;

static int64_t since_boot_ns(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The time since the last look counts if any descendant has run in it. */
static void note_activity(const walk *all) {
    static _Atomic int64_t ended_before;
    static _Atomic int64_t running_before;
    talp_cpu_time reaped = talp_cpu_time_of(RUSAGE_CHILDREN);
    int64_t ended = reaped.user + reaped.system;
    int64_t running = all->ran_ns + all->ticks.user + all->ticks.system;
    int64_t now = since_boot_ns();
    int64_t from = talp_max(atomic_exchange(&last_look_ns, now),
                            now - (talp_monotonic_ns() - talp_clock_origin_ns()));
    bool any_ended = atomic_exchange(&ended_before, ended) != ended;
    bool any_ran = atomic_exchange(&running_before, running) != running;
    if (any_ended || any_ran)
        active_ns += talp_at_least_0(
            now - (any_ended ? from : talp_max(from, all->first_start_ticks * tick_ns())));
}

int64_t talp_descendants_active_ns(void) {
    int64_t last_look = last_look_ns;
    return active_ns + since_boot_ns() - last_look;
}

static void look_at_descendants(int64_t now) {
    enum { TIME_PER_COST = 1000, FREE_NS = 1000000 };
    static _Atomic int64_t spent_ns;
    walk all = {.reads_queues = true};
    int64_t began = talp_thread_cpu_ns(0);
    if (has_children())
        add_children(&all, getpid(), 0);
    note_activity(&all);
    seen_running_us += all.ran_ns / 1000;
    seen_queued_us += all.queued_ns / 1000;
    int64_t cost = began < 0 ? talp_monotonic_ns() - now : talp_thread_cpu_ns(0) - began;
    spent_ns += cost;
    next_look_ns = now + (spent_ns > FREE_NS ? cost * TIME_PER_COST : 0);
}

void talp_descendants_look(void) {
    int64_t now = talp_monotonic_ns();
    if (now >= next_look_ns)
        TALP_GUARDED(look_at_descendants, now);
}

double talp_descendants_queued_share(void) {
    enum { TELLING_US = 20000 };
    int64_t running = seen_running_us;
    return running < TELLING_US ? 0 : (double)seen_queued_us / (double)running;
}

static bool has_in_environment(int64_t pid, const char *entry) {
    char path[PATH_SIZE];
    path_of(path, pid, "environ");
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char text[4096];
    const char *expected = entry; /* NULL in the rest of another entry */
    bool found = false;
    for (ssize_t size; !found && (size = read_some(file, text, sizeof text)) > 0;) {
        for (ssize_t at = 0; at < size && !found; at++) {
            found = expected && !*expected && !text[at];
            expected = !text[at] ? entry : expected && *expected == text[at] ? expected + 1 : NULL;
        }
    }
    close(file);
    return found;
}

static bool is_mpi_launcher(int64_t pid) {
    static const char *const names[] = {"mpirun", "mpiexec", "orte", "prte", "hydra_", "palsd"};
    char name[PATH_SIZE];
    path_of(name, pid, "comm");
    name[talp_read_start(name, name, sizeof name - 1)] = '\0';
    for (size_t at = 0; at < sizeof names / sizeof *names; at++)
        if (strncmp(name, names[at], strlen(names[at])) == 0)
            return true;
    return false;
}

talp_ancestors talp_ancestors_in_job(const char *entry) {
    talp_ancestors found = {.own = getpid()};
    talp_process_status status = {.parent = getppid()};
    for (int depth = 0; depth < TALP_MAX_ANCESTORS; depth++) {
        int64_t pid = status.parent;
        if (!has_in_environment(pid, entry) || !talp_process_read(pid, &status))
            break;
        if (is_mpi_launcher(pid))
            found = (talp_ancestors){.own = pid};
        else
            found.pid[found.count++] = pid;
    }
    return found;
}

int64_t talp_neighbours_cpu(const talp_ancestors *ancestors) {
    walk all = {.left_out = ancestors->own};
    for (int at = 0; at < ancestors->count; all.left_out = ancestors->pid[at++])
        add_tree(&all, ancestors->pid[at], 0);
    talp_cpu_time total = total_of(&all);
    return total.user + total.system;
}
