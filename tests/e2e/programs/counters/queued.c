/* Competes for a CPU. Prints the milliseconds that its threads waited for one: in the part that
 * is measured, in the part that is not, and in all. */
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "busy.h"
#include "talp.h"

static double compete(double ms) {
    double waited = 0;
#pragma omp parallel num_threads(3) reduction(+ : waited)
    {
        double before = queued_ms();
        burn_ms(ms);
        waited += queued_ms() - before;
    }
    return waited;
}

int main(void) {
    double left_out = 0;
#ifdef WITH_MPI
    talp_region_begin("early");
    burn_ms(60);
    talp_region_end("early");
    left_out = queued_ms();
    MPI_Init(NULL, NULL);
#endif
    double measured = compete(40);
    talp_measurement_pause();
    left_out += compete(60);
    talp_measurement_resume();
    measured += compete(40);

    double all = 0;
#pragma omp parallel num_threads(3) reduction(+ : all)
    all += queued_ms();
#ifdef WITH_MPI
    MPI_Finalize();
    all = queued_ms();
#endif
    printf("%f %f %f\n", measured, left_out, all);
    return 0;
}
