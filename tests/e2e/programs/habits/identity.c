/* Changes its user for a while, which glibc does by signalling every thread. */
#include "habit.h"

int main(void) {
    work();
    uid_t own = geteuid();
    printf("another user: %d\n", seteuid(65534));
    burn_ms(30);
    CHECK(seteuid(own) == 0 && setuid(own) == 0);
    work();
    return 0;
}
