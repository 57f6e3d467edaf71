/* A handler calls exit while the allocator is locked. malloc_stats prints with the lock held, so a
 * stderr that raises the signal brings that about every time. */
#define _GNU_SOURCE
#include <malloc.h>

#include "habit.h"

static int number;
static FILE *true_stderr;

static void leave(int unused) {
    (void)unused;
    stderr = true_stderr;
    exit(3);
}

static ssize_t interrupt(void *cookie, const char *text, size_t size) {
    static int raised;
    (void)cookie, (void)text;
    if (!raised++)
        raise(number);
    return (ssize_t)size;
}

static void *nothing(void *argument) {
    return argument;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    number = strcmp(argv[1], "SIGTERM") == 0 ? SIGTERM : SIGALRM;
    /* The allocator takes its locks only once there has been a second thread. */
    pthread_join(start_thread(nothing, NULL), NULL);
    work();
    puts("buffered until exit");
    handle(number, leave, 0);
    true_stderr = stderr;
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = interrupt});
    setvbuf(stderr, NULL, _IONBF, 0);
    malloc_stats();
    return 0;
}
