/* A clone without an exit signal is hidden from SIGCHLD and wait(), but exec would give it one. So
 * such a clone, the supervisor, never calls exec: it starts the program as its own child. */
#include "src/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "src/base/own_files.h"
#include "src/base/pages.h"
#include "src/base/signal_mask.h"

/* The clones borrow the caller's memory and thread-local storage. So they make only plain system
 * calls, which no sanitizer or other tool wraps. */
#define IN_CLONE __attribute__((no_sanitize("address", "thread", "undefined")))

/* glibc's other name for clone. ThreadSanitizer takes a call of clone for a fork. */
int unwrapped_clone(int (*run)(void *), void *stack, int flags, void *argument,
                    ...) __asm__("__clone");

enum {
    STACK_BYTES = 32 << 10,
    KERNEL_SIGSET_BYTES = 8,
    MILLISECOND_NS = 1000000,
    SECOND_NS = 1000000000,
    GRACE_NS = SECOND_NS,
};

/* In a shared mapping, since Valgrind gives the clones a copy of all other memory. */
typedef struct {
    _Alignas(16) char supervisor_stack[STACK_BYTES];
    _Alignas(16) char program_stack[STACK_BYTES];
    talp_child child;
    char path[PATH_MAX];
    bool exec_failed;
    bool program_may_run;
    int result;
    char *environment[];
} launch;

IN_CLONE static bool kill_self_after(int64_t ns) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {ns / SECOND_NS, ns % SECOND_NS}};
    int timer = -1;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &when, NULL) == 0;
}

/* Under Valgrind, an exit would flush a copy of the application's streams and print a summary. */
IN_CLONE static int vanish(void) {
    if (kill_self_after(1))
        syscall(SYS_nanosleep, &(struct timespec){1, 0}, NULL);
    return 0;
}

IN_CLONE static bool set_descriptors(const int wanted[3]) {
    long copies[3];
    for (int at = 0; at < 3; at++)
        copies[at] = wanted[at] < 0 ? -1 : syscall(SYS_fcntl, wanted[at], F_DUPFD_CLOEXEC, 3);
    for (int at = 0; at < 3; at++) {
        /* The lower ones are open, so this is the number that open returns. */
        syscall(SYS_close, at);
        if (at != (wanted[at] < 0 ? syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR, 0)
                                  : syscall(SYS_dup3, copies[at], at, 0)))
            return false;
    }
    return true;
}

IN_CLONE static int become_program(void *argument) {
    launch *own = argument;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    if (set_descriptors(own->child.descriptors))
        syscall(SYS_execve, own->path, own->child.arguments, own->environment);
    own->exec_failed = true;
    return vanish();
}

IN_CLONE static int64_t now_ns(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)SECOND_NS + now.tv_nsec;
}

IN_CLONE static int wait_for_program(pid_t program, int64_t deadline_ns) {
    const uint64_t child_signal = TALP_SIGNAL_BIT(SIGCHLD);
    int status = 0;
    while (syscall(SYS_wait4, program, &status, WNOHANG, NULL) != program) {
        int64_t left_ns = deadline_ns - now_ns();
        if (left_ns <= 0) {
            syscall(SYS_kill, program, SIGKILL);
            syscall(SYS_wait4, program, NULL, 0, NULL);
            return TALP_CHILD_TIMED_OUT;
        }
        syscall(SYS_rt_sigtimedwait, &child_signal, NULL,
                &(struct timespec){left_ns / SECOND_NS, left_ns % SECOND_NS}, KERNEL_SIGSET_BYTES);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : TALP_CHILD_KILLED;
}

IN_CLONE static int supervise(void *argument) {
    static const uint64_t default_action[4];
    launch *own = argument;
    int64_t limit_ns = own->child.limit_ms * (int64_t)MILLISECOND_NS;
    int64_t deadline_ns = now_ns() + limit_ns;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    /* With SIGCHLD ignored, the kernel would discard the exit status. */
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, KERNEL_SIGSET_BYTES);
    /* On a file system that hangs, the program may neither start nor die. */
    kill_self_after(limit_ns + GRACE_NS);
    own->result = TALP_CHILD_TIMED_OUT;
    own->program_may_run = true;
    pid_t program = unwrapped_clone(become_program, own->program_stack + STACK_BYTES,
                                    CLONE_VM | CLONE_VFORK | SIGCHLD, own);
    int result = program < 0 ? TALP_CHILD_NOT_STARTED : wait_for_program(program, deadline_ns);
    own->result = own->exec_failed ? TALP_CHILD_NOT_STARTED : result;
    own->program_may_run = false;
    return vanish();
}

/* The last three are removed so that a talp in /etc/ld.so.preload stays off. */
static bool is_withheld(const char *variable) {
    static const char names[][sizeof "CALI_CONFIG="] = {
        "LD_PRELOAD=", "LD_AUDIT=", "DLB_ARGS=", "CALI_CONFIG=", "TALP_SITE="};
    for (size_t at = 0; at < sizeof names / sizeof *names; at++)
        if (strncmp(variable, names[at], strlen(names[at])) == 0)
            return true;
    return false;
}

/* Even faults are blocked: in a clone, a handler would run on the application's memory. */
static void run_supervisor(launch *own) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t supervisor = unwrapped_clone(supervise, own->supervisor_stack + STACK_BYTES,
                                       CLONE_VM | CLONE_VFORK, own);
    while (supervisor > 0 && syscall(SYS_wait4, supervisor, NULL, __WCLONE, NULL) < 0 &&
           errno == EINTR)
        continue;
    talp_signals_set_mask(&before);
}

int talp_child_run(const talp_child *child) {
    char **inherited = environ;
    size_t count = 0;
    while (inherited && inherited[count])
        count++;
    size_t size = sizeof(launch) + (count + 1) * sizeof *inherited;
    launch *own = talp_pages_map_as(size, PROT_READ | PROT_WRITE, MAP_SHARED);
    if (!own)
        return TALP_CHILD_NOT_STARTED;
    for (size_t at = 0, kept = 0; at < count && inherited[at]; at++)
        if (!is_withheld(inherited[at]))
            own->environment[kept++] = inherited[at];
    own->child = *child;
    own->result = TALP_CHILD_NOT_STARTED;
    if (talp_own_file(child->arguments[0], own->path))
        run_supervisor(own);
    int result = own->result;
    /* A program that hangs before exec still has its stack here. */
    if (!own->program_may_run)
        talp_pages_unmap(own, size);
    return result;
}

talp_child_output talp_child_ask(const char *const *arguments, int input, int limit_ms) {
    talp_child_output output = {.result = TALP_CHILD_NOT_STARTED};
    int file = memfd_create("talp-output", MFD_CLOEXEC);
    if (file < 0)
        return output;
    output.result = talp_child_run(&(talp_child){arguments, {input, file, -1}, limit_ms});
    off_t size = lseek(file, 0, SEEK_END);
    void *text = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, file, 0) : NULL;
    close(file);
    if (text == MAP_FAILED)
        return (talp_child_output){.result = TALP_CHILD_NOT_STARTED};
    output.text = text;
    output.size = text ? (size_t)size : 0;
    return output;
}

const char *talp_child_next_text(const talp_child_output *output, size_t *at) {
    const char *text = *at < output->size ? output->text + *at : NULL;
    const char *end = text ? memchr(text, '\0', output->size - *at) : NULL;
    if (!end)
        return NULL;
    *at += (size_t)(end - text) + 1;
    return text;
}

void talp_child_output_free(talp_child_output *output) {
    if (output->text)
        munmap((void *)output->text, output->size);
    *output = (talp_child_output){0};
}

const char *talp_child_failure(int result) {
    return result == TALP_CHILD_NOT_STARTED ? "is missing, or there was no process or memory for it"
           : result == TALP_CHILD_TIMED_OUT ? "took too long"
           : result == TALP_CHILD_KILLED    ? "was killed"
                                            : "failed";
}
