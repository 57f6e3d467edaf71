/* Relies on open() giving the lowest free number, as in close(0) followed by open(). */
#include "habit.h"

int main(void) {
    work();
    for (int file = 0; file < 8; file++)
        printf("%d\n", open("/dev/null", O_RDONLY));
    for (double end = now_ms() + 100; now_ms() < end;) {
        close(0);
        CHECK(open("/dev/null", O_RDONLY) == 0);
    }
    return 0;
}
