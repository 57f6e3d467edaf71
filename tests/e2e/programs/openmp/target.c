/* Two target regions that fall back to the host. Prints the milliseconds that they took. */
#include "work.h"

static double worked[2];

int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int at = 0; at < 2; at++) {
#pragma omp target nowait map(tofrom : worked)
        worked[at] = work_ms(100);
    }
    printf("%f\n", worked[0] + worked[1]);
    return 0;
}
