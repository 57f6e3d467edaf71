/* One thread opens and closes a library that is loaded, while forked children load another. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static void *probe(void *unused) {
    for (;;)
        dlclose(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD));
    return unused;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, probe, NULL) == 0);
    for (int forks = 0; forks < 100; forks++) {
        int status = 0;
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            _exit(!dlopen("libm.so.6", RTLD_NOW));
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    _exit(0);
}
