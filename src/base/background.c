#include "src/base/background.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "src/base/cpu_clock.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/log.h"
#include "src/base/signal_mask.h"
#include "src/base/standard_error.h"
#include "src/base/valgrind.h"

/* Since Linux 5.9, with the same numbers on every processor. */
enum { CLOSE_RANGE = 436, UNSHARE_FIRST = 2 };

enum { MAX_THREADS = 8, POLL_NS = 1000000, TIMEOUT_S = 3 };

typedef enum { RUNNING, ASKED_TO_END, SUSPENDED } task_state;

typedef struct {
    _Atomic pid_t process; /* the slot is free unless this is the caller's */
    _Atomic int state;     /* a task_state, and the futex that the thread sleeps on */
    _Atomic pid_t tid;     /* once the thread runs */
    /* Written before the thread starts. */
    const char *name;
    void (*run)(void);
    bool shares_descriptors;
} task;

static task tasks[MAX_THREADS];
static TALP_THREAD_LOCAL task *own_task;
TALP_THREAD_LOCAL bool talp_is_observer;
_Atomic(void (*)(void)) talp_after_background_start;

/* Each holds the pid of the process for which it is true. */
static _Atomic pid_t main_thread_watched;
static _Atomic pid_t main_thread_ended;

/* I/O profilers and sanitizers keep one table of descriptors for the process. So the low numbers
 * are taken up, and each thread's files get numbers of their own. An older kernel goes on sharing.
 */
static void separate_descriptors(int slot) {
    enum { FIRST_NUMBER = 512, NUMBERS_A_THREAD = 16 };
    int error_stream = talp_log.unasked ? -1 : talp_standard_error();
    if (syscall(CLOSE_RANGE, error_stream + 1, ~0U, UNSHARE_FIRST) != 0)
        return;
    if (error_stream > STDERR_FILENO)
        syscall(SYS_dup3, error_stream, STDERR_FILENO, 0);
    syscall(CLOSE_RANGE, STDIN_FILENO, STDOUT_FILENO, 0);
    syscall(CLOSE_RANGE, STDERR_FILENO + 1, ~0U, 0);

    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t first = FIRST_NUMBER + (rlim_t)slot * NUMBERS_A_THREAD;
    first = first < limit.rlim_cur / 4 * 3 ? first : limit.rlim_cur / 4 * 3;
    long filler = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_PATH);
    while (filler >= 0 && (rlim_t)filler + 1 < first)
        filler = syscall(SYS_dup, filler);
}

/* A program's ThreadSanitizer sees our calls of libc but not our atomics, and would report races.
 */
typedef void annotation(const char *file, int line);
static _Atomic(annotation *) ignore_reads;
static _Atomic(annotation *) heed_reads;

/* Not in our own thread: a fork meanwhile would leave the loader's lock held in the child. */
static void find_annotations(void) {
#ifndef __SANITIZE_THREAD__
    ignore_reads = (annotation *)talp_first_export("AnnotateIgnoreReadsBegin");
    heed_reads = (annotation *)talp_first_export("AnnotateIgnoreReadsEnd");
#endif
}

static void annotate(annotation *tell) {
    if (tell)
        tell(__FILE__, __LINE__);
}

static void run_guarded(task *own) {
    pid_t process = getpid();
    own_task = own;
    own->tid = talp_own_tid();
    talp_is_observer = true;
    prctl(PR_SET_NAME, own->name);
    if (!own->shares_descriptors && main_thread_watched == process && main_thread_ended != process)
        separate_descriptors((int)(own - tasks));
    annotate(ignore_reads);
    own->run();
    annotate(heed_reads);
    own_task = NULL;
    if (own->state != SUSPENDED)
        own->process = 0;
}

static void *run_task(void *own) {
    TALP_GUARDED(run_guarded, own);
    return NULL;
}

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* A sanitizer's own, since it has to know every thread. Otherwise glibc's, from the object that has
 * a function which nobody wraps: that is libpthread before 2.34. */
static thread_creator *unwrapped_creator(void) {
    static _Atomic(void *) found;
    if (!found)
        found = talp_first_export("__interceptor_pthread_create");
    if (!found)
        found = talp_find_exports("pthread_create", (void *)pthread_getconcurrency).in_chosen;
    return (thread_creator *)found;
}

/* Frees the slot on failure. */
static int create_thread(task *own) {
    thread_creator *create = unwrapped_creator();
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    sigset_t before;
    talp_signals_block(0, &before);
    own->tid = 0;
    own->state = RUNNING;
    pthread_t thread;
    int error = create ? create(&thread, &detached, run_task, own) : ENOSYS;
    talp_signals_set_mask(&before);
    pthread_attr_destroy(&detached);
    if (error)
        own->process = 0;
    if (talp_after_background_start)
        talp_after_background_start();
    return error;
}

static bool has_left(const task *other) {
    return other->state == SUSPENDED && syscall(SYS_tgkill, getpid(), other->tid, 0) != 0;
}

/* False if the thread ended for good, or is still busy at the deadline and so goes on. */
static bool wait_for_end(task *other, int64_t deadline_ns) {
    while (other->process && !has_left(other)) {
        int64_t now = talp_monotonic_ns();
        if (now > deadline_ns &&
            atomic_compare_exchange_strong(&other->state, &(int){ASKED_TO_END}, RUNNING))
            return false;
        if (now > deadline_ns && other->state == SUSPENDED)
            break;
        talp_sleep_until(now + POLL_NS);
    }
    return other->process;
}

static unsigned suspend(int64_t deadline_ns) {
    pid_t process = getpid();
    unsigned asked = 0;
    for (int slot = 0; slot < MAX_THREADS; slot++) {
        task *other = &tasks[slot];
        if (other->process == process && other != own_task &&
            atomic_compare_exchange_strong(&other->state, &(int){RUNNING}, ASKED_TO_END)) {
            syscall(SYS_futex, &other->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
            asked |= 1U << slot;
        }
    }
    for (int slot = 0; slot < MAX_THREADS; slot++)
        if ((asked & 1U << slot) && !wait_for_end(&tasks[slot], deadline_ns))
            asked &= ~(1U << slot);
    /* The kernel frees a thread's id just before it takes the thread off the process's list. */
    if (asked)
        talp_sleep_until(talp_monotonic_ns() + POLL_NS);
    return asked;
}

unsigned talp_background_suspend(void) {
    return suspend(talp_monotonic_ns() + TIMEOUT_S * (int64_t)TALP_SECOND_NS);
}

void talp_background_resume(unsigned suspended) {
    for (int slot = 0; slot < MAX_THREADS; slot++)
        if (suspended & 1U << slot)
            create_thread(&tasks[slot]);
}

/* Valgrind reports a leak for every thread that is left. */
__attribute__((destructor)) static void end_for_valgrind(void) {
    if (talp_is_under_valgrind())
        TALP_GUARDED(talp_background_suspend);
}

/* After pthread_exit in the main thread, the last thread calls exit. That may be one of ours, which
 * then needs the application's descriptors to flush its streams. */
static void restart_sharing(void) {
    main_thread_ended = getpid();
    talp_background_resume(suspend(INT64_MAX));
}

static void on_main_thread_end(void *unused) {
    (void)unused;
    TALP_GUARDED(restart_sharing);
}

static void watch_main_thread(void) {
    static pthread_key_t key;
    static bool has_key;
    if (talp_own_tid() != getpid())
        return;
    has_key = has_key || pthread_key_create(&key, on_main_thread_end) == 0;
    if (has_key && pthread_setspecific(key, &key) == 0)
        main_thread_watched = getpid();
}

static int start(const char *name, void (*run)(void), bool shares_descriptors) {
    pid_t process = getpid();
    watch_main_thread();
    find_annotations();
    for (task *own = tasks; own < tasks + MAX_THREADS; own++) {
        if (atomic_exchange(&own->process, process) != process) {
            own->name = name;
            own->run = run;
            own->shares_descriptors = shares_descriptors;
            return create_thread(own);
        }
    }
    return EAGAIN;
}

int talp_background_start(const char *name, void (*run)(void)) {
    return TALP_GUARDED(start, name, run, false);
}

int talp_background_start_sharing(const char *name, void (*run)(void)) {
    return TALP_GUARDED(start, name, run, true);
}

bool talp_is_background_thread(void) {
    return own_task != NULL;
}

static nlink_t count_own_threads(void) {
    pid_t process = getpid();
    nlink_t count = 0;
    for (const task *each = tasks; each < tasks + MAX_THREADS; each++)
        count += each->process == process && each->tid && each->state != SUSPENDED;
    return count;
}

/* The folder has two links of its own, and one for each thread, even the ended main one. */
enum { OTHER_LINKS = 3 };

bool talp_process_has_one_thread(void) {
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == OTHER_LINKS;
}

static bool application_goes_on(void) {
    static TALP_THREAD_LOCAL int64_t trusted_until;
    pid_t process = getpid();
    bool is_known_to_have_ended = main_thread_ended == process;
    /* Only a bare system call ends a watched thread unnoticed, and a path in /proc is slow. */
    if (!is_known_to_have_ended && main_thread_watched == process) {
        int64_t now = talp_monotonic_ns();
        if (now < trusted_until)
            return true;
        trusted_until = now + TALP_BACKGROUND_NAP_NS;
    }
    char first;
    /* The main thread takes this link along. */
    if (!is_known_to_have_ended && readlink("/proc/self/exe", &first, 1) > 0)
        return true;
    struct stat threads;
    nlink_t before = count_own_threads();
    if (stat("/proc/self/task", &threads) != 0)
        return !is_known_to_have_ended;
    return threads.st_nlink > OTHER_LINKS + before || count_own_threads() != before;
}

bool talp_background_goes_on(void) {
    if (own_task)
        atomic_compare_exchange_strong(&own_task->state, &(int){ASKED_TO_END}, SUSPENDED);
    return !(own_task && own_task->state == SUSPENDED) && application_goes_on();
}

void talp_sleep_until(int64_t monotonic_ns) {
    struct timespec until = {monotonic_ns / TALP_SECOND_NS, monotonic_ns % TALP_SECOND_NS};
    _Atomic int never_asked = RUNNING;
    while (syscall(SYS_futex, own_task ? &own_task->state : &never_asked, FUTEX_WAIT_BITSET_PRIVATE,
                   RUNNING, &until, NULL, FUTEX_BITSET_MATCH_ANY) == 0 ||
           errno == EINTR)
        continue;
}
