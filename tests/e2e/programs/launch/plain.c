/* Uses no MPI, OpenMP or API. */
#include <stdio.h>

int main(void) {
    puts("ran");
    return 0;
}
