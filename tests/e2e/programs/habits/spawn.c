/* Starts programs in every way. A child of vfork shares the memory, and resets its signals. */
#define _GNU_SOURCE
#include <spawn.h>

#include "habit.h"

static volatile sig_atomic_t caught;

static void note(int number) {
    caught = number;
}

static pid_t vfork_and_exec(char **words) {
    /* NOLINTBEGIN(*vfork,*Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        execvp(words[0], words);
        _exit(127);
    }
    /* NOLINTEND(*vfork,*Vfork) */
    return child;
}

int main(void) {
    work();
    handle(SIGTERM, note, 0);
    char *words[] = {"sh", "-c", "kill $$", NULL};
    printf("vfork: %d\n", status_of(vfork_and_exec(words)));
    printf("failed exec: %d\n", status_of(vfork_and_exec((char *[]){"./absent", NULL})));
    pid_t child;
    CHECK(posix_spawnp(&child, "sh", NULL, NULL, words, environ) == 0);
    printf("posix_spawn: %d\n", status_of(child));
    /* NOLINTNEXTLINE(cert-env33-c) */
    printf("system: %d\n", system("exit 5"));
    /* NOLINTNEXTLINE(cert-env33-c) */
    printf("popen: %d\n", pclose(popen("exit 6", "r")));
    raise(SIGTERM);
    printf("caught: %d\n", caught);
    work();
    return 0;
}
