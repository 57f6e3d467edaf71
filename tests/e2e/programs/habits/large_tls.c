/* Has 16 MiB of thread-local data, as `threadprivate` arrays do. Every thread's stack holds it. */
#include "habit.h"

static __thread volatile char block[16 << 20];

int main(void) {
    block[0] = 1;
    work();
    work();
    return block[0] - 1;
}
