/* Filters a worker's stderr through a pipe, and waits for the end of it. The worker, which is this
 * program again, closes the pipe and goes on. */
#define _GNU_SOURCE
#include "habit.h"

int main(int argc, char **argv) {
    char byte;
    if (argc > 1) {
        close(2);
        return (int)read(0, &byte, 1);
    }
    work();
    int errors[2];
    int input[2];
    CHECK(pipe2(errors, O_CLOEXEC) == 0 && pipe2(input, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(errors[1], 2);
        dup2(input[0], 0);
        execl(argv[0], argv[0], "worker", NULL);
    }
    close(errors[1]);
    CHECK(read(errors[0], &byte, 1) == 0);
    close(input[1]);
    return status_of(child);
}
