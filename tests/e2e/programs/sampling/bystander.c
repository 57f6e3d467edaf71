/* Does what a timer's signal could disturb, and fails if it is.
 * Usage: bystander calls|signals|processes|exec COUNT */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static volatile sig_atomic_t received[NSIG];

static void fail(const char *what) {
    perror(what);
    _exit(1);
}

/* Thousands of descriptors keep poll and select in the kernel for most of the time. */
static void *wait_in_many_ways(void *unused) {
    enum { WATCHED = 1000 };
    const struct timespec moment = {0, 1000};
    int ends[2];
    struct pollfd watched[WATCHED];
    struct epoll_event event;
    int epoll = epoll_create1(0);
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    CHECK(pipe(ends) == 0);
    for (int at = 0; at < WATCHED; at++)
        watched[at] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    for (int round = 0; cpu_seconds() < 0.4; round++) {
        pthread_sigmask(SIG_SETMASK, round / 100 % 2 ? &all : &none, NULL);
        for (volatile int turn = 0; turn < 20000; turn++)
            continue;
        CHECK(poll(watched, WATCHED, round % 50 == 0) == 0);
        CHECK(ppoll(watched, WATCHED, &moment, &none) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 1}) == 0);
        CHECK(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
        CHECK(nanosleep(&moment, NULL) == 0);
        CHECK(epoll_pwait(epoll, &event, 1, round % 50 == 0, &none) == 0);
        CHECK(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
    }
    return unused;
}

static void calls(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, wait_in_many_ways, NULL);
    wait_in_many_ways(NULL);
    pthread_join(thread, NULL);
}

static NOT_INLINED void count_signal(int number) {
    received[number]++;
    if (number == SIGUSR1)
        burn(0.1);
}

static void *burn_until_cancelled(void *unused) {
    for (;; pthread_testcancel())
        burn(0.001);
    return unused;
}

static NOT_INLINED void signals(void) {
    static char small_stack[16384];
    CHECK(sigaltstack(&(stack_t){.ss_sp = small_stack, .ss_size = sizeof small_stack}, NULL) == 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 10000}}, NULL);
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    burn(0.05);
    pthread_t thread;
    pthread_create(&thread, NULL, burn_until_cancelled, NULL);
    errno = EDOM;
    burn(0.1);
    CHECK(errno == EDOM);
    CHECK(setgid(getgid()) == 0);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    raise(SIGUSR1);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++)
        CHECK(received[number] == (number == SIGUSR1 || number == SIGPROF) &&
              sigismember(&mask, number) != 1);
    while (cpu_seconds() < 0.4) {
        int lowest = dup(0);
        CHECK(lowest == 3 && close(lowest) == 0);
    }
}

static NOT_INLINED void in_child(void) {
    burn(0.005);
}

static void processes(void) {
    for (int round = 0; round < 30; round++) {
        burn(0.01);
        int status = 1;
        pid_t child = fork();
        if (child == 0) {
            in_child();
            if (round % 2)
                execlp("true", "true", (char *)NULL);
            exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* Every other image has no handler, and exec itself takes CPU time. */
static void exec_again(char *program, long count) {
    char next[32];
    snprintf(next, sizeof next, "%ld", count - 1);
    CHECK(setenv("CALI_CONFIG", count % 2 ? "sample-profile(sample.frequency=100000)" : "", 1) ==
          0);
    burn(0.002);
    if (count > 0)
        CHECK(execl(program, program, "exec", next, (char *)NULL) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    if (strcmp(argv[1], "calls") == 0)
        calls();
    else if (strcmp(argv[1], "signals") == 0)
        signals();
    else if (strcmp(argv[1], "processes") == 0)
        processes();
    else
        exec_again(argv[0], strtol(argv[2], NULL, 10));
    return 0;
}
