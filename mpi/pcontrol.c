/* MPI_Pcontrol: level 0 pauses measuring, and level 1 resumes it. */
#include "mpi/handlers.h"
#include "mpi/loader.h"
#include "src/base/clock.h"
#include "src/core/state.h"

/* A tool beneath us may read further arguments, of types that only it knows. Eight doubles empty
 * the floating-point registers of every ABI that we run on, and the words then empty the integer
 * registers and go on into the stack. Passed in the same order, each lands where it was. */
__attribute__((no_sanitize("address"))) static talp_word pass_on(talp_mpi_code next,
                                                                 talp_word first, va_list rest) {
    double d[8];
    talp_word w[24];
    for (size_t at = 0; at < sizeof d / sizeof *d; at++)
        d[at] = va_arg(rest, double);
    for (size_t at = 0; at < sizeof w / sizeof *w; at++)
        w[at] = va_arg(rest, talp_word);
#define EIGHT(items) \
    (items)[0], (items)[1], (items)[2], (items)[3], (items)[4], (items)[5], (items)[6], (items)[7]
    return ((talp_word(*)(talp_word, ...))next)(first, EIGHT(d), EIGHT(w), EIGHT(w + 8),
                                                EIGHT(w + 16));
}

talp_word talp_mpi_on_pcontrol(talp_mpi_arrival arrival, talp_word first, va_list rest) {
    bool is_fortran = talp_mpi_symbols[arrival.symbol].binding == TALP_MPI_FORTRAN;
    int level = is_fortran ? *(const int *)first : (int)first;
    if (TALP_ACQUIRE(talp_state) == TALP_ON && level == 0)
        talp_clock_pause(TALP_HOLD_PAUSED);
    if (TALP_ACQUIRE(talp_state) == TALP_ON && level == 1)
        talp_clock_resume(TALP_HOLD_PAUSED);
    talp_mpi_code next = talp_mpi_resolve(arrival);
    return next ? pass_on(next, first, rest) : 0;
}
