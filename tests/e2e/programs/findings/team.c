/* One parallel construct, in a function that stays apart from main. */
#include <omp.h>

#include "work.h"

void relax(void);

__attribute__((noinline)) void relax(void) {
#pragma omp parallel num_threads(2) /* team */
    work_ms(omp_get_thread_num() ? 1 : 200);
    work_ms(1);
}

int main(void) {
    relax();
    return 0;
}
