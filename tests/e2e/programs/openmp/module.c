/* An extension module for Python to load, or with AS_PROGRAM a program. It knows nothing of talp.
 */
#include <omp.h>

#include "work.h"

int run_team(void);

/* Returns the sum of 1 to 100, which comes out wrong if its calls reach two different runtimes. */
int run_team(void) {
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
        CHECK(omp_get_num_threads() == 2);
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 1; i <= 100; i++)
            sum += i;
        work_ms(omp_get_thread_num() ? 300 : 100);
        /* The compiler makes this one a tail call. */
#pragma omp barrier
    }
    return sum;
}

/* The loader's lock is held here, so a worker that asked the loader anything would hang. */
__attribute__((constructor)) static void at_load(void) {
    int count = 0;
#pragma omp parallel num_threads(2)
    {
        work_ms(omp_get_thread_num() ? 0 : 20); /* so that a worker makes each call first */
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 2; i++) {
#pragma omp critical
            count++;
        }
    }
    CHECK(count == 2);
}

#ifdef AS_PROGRAM
int main(void) {
    return run_team() != 5050;
}
#endif
