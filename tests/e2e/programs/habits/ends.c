/* Ends in the way that argv[1] names, without running exit handlers. */
#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    work();
    puts("lost in the buffer");
    if (strcmp(argv[1], "_exit") == 0)
        _exit(3);
    if (strcmp(argv[1], "quick_exit") == 0)
        quick_exit(3);
    if (strcmp(argv[1], "abort") == 0)
        abort();
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    return (int)write(ends[1], "nobody reads", 1);
}
