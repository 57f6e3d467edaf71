/* Goes on in a grandchild, in a session of its own, after the first process has ended. */
#include "habit.h"

int main(void) {
    work();
    int parents[2];
    CHECK(pipe(parents) == 0);
    if (fork() != 0)
        return 0;
    setsid();
    if (fork() != 0)
        return 0;
    char byte;
    close(parents[1]);
    CHECK(read(parents[0], &byte, 1) == 0);
    visit("daemon");
    puts("served");
    return 0;
}
