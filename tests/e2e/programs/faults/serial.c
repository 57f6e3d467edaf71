/* Works 100 ms in the region "phase", then waits for the file "go" with the signal handling that
 * argv[1] names. argv[2] is a number of further regions, which make saving slow. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "dlb_talp.h"
#include "tell.h"

static volatile sig_atomic_t caught;
static struct sigaction earlier;

static void note(int number) {
    caught = number;
}

static void chain(int number) {
    if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
        earlier.sa_handler(number);
    caught = number;
}

static void restore_and_raise(int number) {
    sigaction(number, &earlier, NULL);
    raise(number);
}

static void handle(void (*handler)(int)) {
    CHECK(sigaction(SIGTERM, &(struct sigaction){.sa_handler = handler}, &earlier) == 0);
}

static void *idle(void *unused) {
    await_file("go");
    return unused;
}

static void *take_signals(void *unused) {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    return idle(unused);
}

static void terminate_a_child(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(idle(NULL) != NULL);
    int status = 0;
    CHECK(kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    /* A shell's background jobs inherit an ignored SIGINT. */
    signal(SIGINT, SIG_DFL);
    if (is(mode, "handler-first") || is(mode, "ignored"))
        handle(is(mode, "ignored") ? SIG_IGN : note);

    dlb_monitor_t *phase = DLB_MonitoringRegionRegister("phase");
    double start = now_ms();
    DLB_MonitoringRegionStart(phase);
    double worked = work_ms(100);
    DLB_MonitoringRegionStop(phase);
    double with_calls = now_ms() - start;
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--) {
        char name[32];
        snprintf(name, sizeof name, "filler %ld", left);
        DLB_MonitoringRegionRegister(name);
    }

    if (is(mode, "handler-later") || is(mode, "chain") || is(mode, "restore"))
        handle(is(mode, "chain") ? chain : is(mode, "restore") ? restore_and_raise : note);
    if (is(mode, "one-shot-chain"))
        earlier.sa_handler = sysv_signal(SIGTERM, chain);
    if (is(mode, "one-shot-restore"))
        sysv_signal(SIGTERM, sysv_signal(SIGTERM, note));
    if (is(mode, "fork"))
        terminate_a_child();
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    if (is(mode, "sigwait") || is(mode, "other-thread"))
        pthread_sigmask(SIG_BLOCK, &term, NULL);
    pthread_t thread;
    if (is(mode, "threads") || is(mode, "other-thread"))
        CHECK(pthread_create(&thread, NULL, take_signals, NULL) == 0);

    puts("result");
    fflush(stdout);
    tell("ready", 0, worked, with_calls);
    await_file("go");
    int number = caught;
    if (is(mode, "sigwait"))
        CHECK(sigwait(&term, &number) == 0);
    printf("caught %d\n", number);
    if (is(mode, "pthread_exit"))
        pthread_exit(NULL);
    return 0;
}
