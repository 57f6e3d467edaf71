/* Is started without stdin, stdout and stderr, and they must stay closed. */
#include "habit.h"

int main(void) {
    work();
    int failures = 0;
    for (double end = now_ms() + 50; now_ms() < end;)
        for (int number = 0; number < 3; number++)
            failures += fcntl(number, F_GETFD) != -1;
    work();
    return failures != 0;
}
