#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/child.h"
#include "src/base/own_files.h"
#include "tests/unit/unit.h"

enum { LONG_MS = 60000 };

static volatile sig_atomic_t noticed;

/* Here the name is the path. */
bool talp_own_file(const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s", name);
    return true;
}

static int shell(const char *script, int input, int output, int limit_ms) {
    return talp_child_run(&(talp_child){
        (const char *[]){"/bin/sh", "-c", script, NULL}, {input, output, -1}, limit_ms});
}

static void assert_holds(int file, const char *expected) {
    char text[64] = "";
    CU_ASSERT(pread(file, text, sizeof text - 1, 0) > 0);
    CU_ASSERT_STRING_EQUAL(text, expected);
    close(file);
}

static void every_ending_is_told_apart(void) {
    CU_ASSERT_EQUAL(shell("exit 0", -1, -1, LONG_MS), 0);
    CU_ASSERT_EQUAL(shell("exit 7", -1, -1, LONG_MS), 7);
    CU_ASSERT_EQUAL(shell("kill -KILL $$", -1, -1, LONG_MS), TALP_CHILD_KILLED);
    CU_ASSERT_EQUAL(shell("exec sleep 600", -1, -1, 50), TALP_CHILD_TIMED_OUT);
    talp_child missing = {(const char *[]){"/no/such/program", NULL}, {-1, -1, -1}, LONG_MS};
    CU_ASSERT_EQUAL(talp_child_run(&missing), TALP_CHILD_NOT_STARTED);
}

static void descriptors_may_have_each_others_numbers(void) {
    int original = dup(STDIN_FILENO);
    int input = memfd_create("input", MFD_CLOEXEC);
    int output = memfd_create("output", MFD_CLOEXEC);
    CU_ASSERT_EQUAL(pwrite(input, "text\n", 5, 0), 5);
    dup2(output, STDIN_FILENO);
    CU_ASSERT_EQUAL(shell("read x; echo got $x; echo lost >&2", input, STDIN_FILENO, LONG_MS), 0);
    dup2(original, STDIN_FILENO);
    close(original);
    close(input);
    assert_holds(output, "got text\n");
}

static void the_preload_is_withheld(void) {
    int output = memfd_create("output", MFD_CLOEXEC);
    setenv("LD_PRELOAD", "libm.so.6", 1);
    setenv("OTHER", "kept", 1);
    CU_ASSERT_EQUAL(shell("echo ${LD_PRELOAD-none} $OTHER", -1, output, LONG_MS), 0);
    unsetenv("LD_PRELOAD");
    assert_holds(output, "none kept\n");
}

static void notice_fork(void) {
    noticed = 1;
}

static void notice_signal(int number) {
    noticed = number;
}

static void *reap_until_told(void *done) {
    while (!*(_Atomic bool *)done)
        if (waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD)
            noticed = 1;
    return NULL;
}

static void the_application_notices_nothing(void) {
    _Atomic bool done = false;
    pthread_t reaper;
    pthread_atfork(notice_fork, notice_fork, notice_fork);
    signal(SIGCHLD, notice_signal);
    pthread_create(&reaper, NULL, reap_until_told, (void *)&done);
    CU_ASSERT_EQUAL(shell("sleep 0.1; exit 3", -1, -1, LONG_MS), 3);
    done = true;
    pthread_join(reaper, NULL);
    CU_ASSERT_EQUAL(noticed, 0);
    CU_ASSERT_EQUAL(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    signal(SIGCHLD, SIG_IGN);
    CU_ASSERT_EQUAL(shell("exit 4", -1, -1, LONG_MS), 4);
    CU_ASSERT(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(every_ending_is_told_apart),
    UNIT_TEST(descriptors_may_have_each_others_numbers),
    UNIT_TEST(the_preload_is_withheld),
    UNIT_TEST(the_application_notices_nothing),
    CU_TEST_INFO_NULL,
};
