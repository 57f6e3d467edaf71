/* Plays the scene that argv[1] names. What it prints and how it ends must not depend on talp. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "signals/phase.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static char **words;
static struct sigaction earlier;
static sigjmp_buf way_out;
static int *volatile nowhere;
static char *page;

static void note(int number) {
    printf("handler of %d\n", number); // NOLINT(bugprone-signal-handler): raised by the scene
}

static void note_fully(int number, siginfo_t *info, void *context) {
    printf("handler of %d: code %d, context %d\n", number, info->si_code, context != NULL);
}

static void handle(int number, void (*handler)(int), unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    CHECK(sigaction(number, &action, &earlier) == 0);
}

static const char *name_of(void (*handler)(int)) {
    return handler == SIG_DFL                             ? "default"
           : handler == SIG_IGN                           ? "ignored"
           : handler == SIG_ERR                           ? "error"
           : handler == note                              ? "note"
           : handler == (void (*)(int))(void *)note_fully ? "note_fully"
                                                          : "foreign";
}

/* On other processors the C library leaves this member undefined. */
static int has_restorer(const struct sigaction *action) {
#ifdef __x86_64__
    return action->sa_restorer != NULL;
#else
    return action == NULL;
#endif
}

/* The C library's own are left out. */
static void show_all(const char *when) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%s %d: %s, flags %x, restorer %d, blocks %d\n", when, number,
                   name_of(action.sa_handler), action.sa_flags, has_restorer(&action),
                   sigismember(&action.sa_mask, SIGHUP));
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    printf("%s stack: flags %d, size %zu\n", when, stack.ss_flags, stack.ss_size);
}

static void dispositions(void) {
    static const int numbers[] = {SIGTERM, SIGSEGV, SIGABRT, SIGCHLD, SIGKILL};
    static const unsigned flags[] = {0, SA_RESTART | SA_ONSTACK, SA_RESETHAND,
                                     SA_RESETHAND | SA_NODEFER | SA_SIGINFO};
    show_all("at first");
    for (const int *number = numbers; number < numbers + 5; number++) {
        for (int at = 0; at < 4; at++) {
            struct sigaction action = {.sa_handler = note, .sa_flags = (int)flags[at]};
            if (flags[at] & SA_SIGINFO)
                action.sa_sigaction = note_fully;
            sigaddset(&action.sa_mask, SIGHUP);
            errno = 0;
            int result = sigaction(*number, &action, &action);
            printf("%d, errno %d, was %s\n", result, errno, name_of(action.sa_handler));
            show_all("set");
            if (*number != SIGKILL && *number != SIGABRT)
                raise(*number);
            show_all("raised");
        }
        printf("%s\n", name_of(signal(*number, note)));
        siginterrupt(*number, 1);
        show_all("signal");
        printf("%s\n", name_of(sysv_signal(*number, note)));
        printf("%s\n", name_of(sigset(*number, SIG_DFL)));
        sigignore(*number);
        printf("%s\n", name_of(signal(*number, SIG_DFL)));
        show_all("at last");
    }
}

static void send_signal(void) {
    kill(getpid(), atoi(words[2]));
    for (;;)
        pause();
}

static void wait_with_it_blocked(void) {
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGXCPU);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    raise(SIGXCPU);
    sigsuspend(&before);
}

__attribute__((noinline)) static void fault(void) {
    *nowhere = 1; /* fault */
}

__attribute__((noinline)) static void fault_in_libc(void) {
    printf("%zu\n", strlen((char *)nowhere)); /* fault_in_libc */
}

__attribute__((noinline)) static void give_up(void) {
    abort(); /* give_up */
}

static void read_past_a_file(void) {
    printf("%d\n", *(char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0));
}

static void call_nowhere(void) {
    ((void (*)(void))nowhere)();
    puts("returned");
}

static void chain_or_raise(int number) {
    note(number);
    if (earlier.sa_handler != SIG_DFL) {
        earlier.sa_handler(number);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void chain(void) {
    handle(SIGTERM, chain_or_raise, 0);
    raise(SIGTERM);
}

static void one_shot(void) {
    sysv_signal(SIGTERM, note);
    raise(SIGTERM);
    raise(SIGTERM);
}

static void print_backtrace(int number) {
    void *frames[64];
    note(number);
    printf("%d frames\n", backtrace(frames, 64));
}

static void backtrace_and_fault_again(void) {
    handle(SIGSEGV, print_backtrace, SA_RESETHAND);
    fault();
}

static void raise_in_the_handler(void) {
    handle(SIGSEGV, chain_or_raise, SA_NODEFER);
    fault();
}

static void abort_handler_returns(void) {
    handle(SIGABRT, print_backtrace, 0);
    give_up();
}

static void leave(int number) {
    exit(number);
}

static void exit_in_the_handler(void) {
    handle(SIGSEGV, leave, 0);
    fault();
}

static void jump(int number) {
    note(number);
    siglongjmp(way_out, 1);
}

static void jump_out(void) {
    handle(SIGSEGV, jump, 0);
    for (volatile int round = 0; round < 3; round++)
        if (!sigsetjmp(way_out, 1))
            fault();
}

static void open_page(int number) {
    char here;
    printf("%d on the thread's own stack: %d\n", number, labs(&here - (char *)words) < 1 << 20);
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

/* As Java and Julia do. Nothing may have been saved for it. */
static void handle_faults(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, open_page, 0);
    for (int round = 0; round < 3; round++) {
        errno = EDOM;
        *(volatile char *)page = 1;
        CHECK(*(volatile int *)&errno == EDOM);
        mprotect(page, 1, PROT_NONE);
    }
    CHECK(access("r.json.partial", F_OK) != 0);
}

__attribute__((noinline)) static int recurse(int depth) {
    volatile char frame[1000];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void overflow(void) {
    recurse(0);
}

static void overflow_beneath_a_handler(void) {
    handle(SIGSEGV, chain_or_raise, 0);
    recurse(0);
}

static void overflow_with_a_stack_of_its_own(void) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(16384), .ss_size = 16384}, NULL) == 0);
    handle(SIGSEGV, chain_or_raise, SA_ONSTACK);
    recurse(0);
}

static void *call(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

static void on_small_stack(void (*function)(void)) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    CHECK(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &small, call, function) == 0);
    pthread_join(thread, NULL);
}

static void terminate(void) {
    raise(SIGTERM);
}

static void small_stack_fault(void) {
    on_small_stack(fault);
}

static void small_stack_signal(void) {
    on_small_stack(terminate);
}

static void show_ending(pid_t child) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    printf("child: %x\n", status);
}

static void children(void) {
    char *show_ignored[] = {"env", "-i", "grep", "SigIgn", "/proc/self/status", NULL};
    handle(SIGINT, note, 0);
    signal(SIGHUP, SIG_IGN);
    pid_t child = fork();
    if (!child) {
        show_all("child");
        terminate();
    }
    show_ending(child);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (!(child = vfork())) {
        signal(SIGINT, SIG_DFL);
        kill(getpid(), SIGTERM);
        _exit(1);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    show_ending(child);
    CHECK(posix_spawnp(&child, "env", NULL, NULL, show_ignored, environ) == 0);
    show_ending(child);
    printf("system: %x\n", system("kill -INT $$")); // NOLINT(cert-env33-c)
    raise(SIGINT);
    show_all("parent");
    CHECK(access("r.json.partial", F_OK) != 0);
}

static void exec_by(int way) {
    char *command[] = {"sh", "-c", "echo $0 $1 $WHERE", "a", "b", NULL};
    char *given[] = {"WHERE=given", NULL};
    int results[] = {
        way == 0 && execl("/bin/sh", "sh", "-c", command[2], "a", "b", NULL),
        way == 1 && execlp("sh", "sh", "-c", command[2], "a", "b", NULL),
        way == 2 && execle("/bin/sh", "sh", "-c", command[2], "a", "b", NULL, given),
        way == 3 && execv("/bin/sh", command),
        way == 4 && execvp("sh", command),
        way == 5 && execve("/bin/sh", command, given),
        way == 6 && execvpe("sh", command, given),
        way == 7 && fexecve(open("/bin/sh", O_RDONLY), command, given),
    };
    (void)results;
}

static void say_goodbye(void) {
    puts("goodbye");
}

static void execs_and_exits(void) {
    setenv("WHERE", "inherited", 1);
    unsetenv("LD_PRELOAD");
    at_quick_exit(say_goodbye);
    for (int way = 0; way < 11; way++) {
        pid_t child = fork();
        if (!child) {
            exec_by(way);
            (way == 8 ? _exit : way == 9 ? _Exit : quick_exit)(way);
        }
        show_ending(child);
    }
    int result = execlp("no such program", "it", NULL);
    printf("%d, errno %d\n", result, errno);
}

/* As a library does that was loaded with RTLD_DEEPBIND, or one that makes its own system calls. */
static struct {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    unsigned long mask;
} found;

static void chain_unseen(int number) {
    puts("unseen handler");
    found.handler(number);
}

static void bypass(void) {
    handle(SIGUSR1, note, 0);
    syscall(SYS_rt_sigaction, SIGUSR1, NULL, &found, sizeof found.mask);
    __typeof__(found) own = found;
    own.handler = chain_unseen;
    syscall(SYS_rt_sigaction, SIGUSR1, &own, NULL, sizeof own.mask);
    handle(SIGUSR1, chain_or_raise, 0);
    raise(SIGUSR1);
}

#define SCENE(name) \
    { #name, name }
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(dispositions),
    SCENE(send_signal),
    SCENE(wait_with_it_blocked),
    SCENE(fault),
    SCENE(fault_in_libc),
    SCENE(give_up),
    SCENE(read_past_a_file),

    SCENE(call_nowhere),
    SCENE(chain),
    SCENE(one_shot),
    SCENE(backtrace_and_fault_again),
    SCENE(raise_in_the_handler),
    SCENE(abort_handler_returns),
    SCENE(exit_in_the_handler),
    SCENE(jump_out),
    SCENE(handle_faults),
    SCENE(overflow),
    SCENE(overflow_beneath_a_handler),
    SCENE(overflow_with_a_stack_of_its_own),
    SCENE(small_stack_fault),
    SCENE(small_stack_signal),
    SCENE(children),
    SCENE(execs_and_exits),
    SCENE(bypass),
    {NULL, NULL},
};

int main(int argc, char **argv) {
    CHECK(argc > 1);
    words = argv;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* A shell's background jobs inherit these as ignored. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    handle(SIGUSR2, note, SA_RESETHAND);
    finish_phase();
    raise(SIGUSR2);
    int at = 0;
    while (strcmp(scenes[at].name, argv[1]) != 0)
        at++;
    scenes[at].play();
    puts("survived");
    return 0;
}
