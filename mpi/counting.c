#include "mpi/counting.h"

#include "mpi/brief.h"
#include "mpi/messages.h"

talp_mpi_shape talp_mpi_shapes[TALP_MPI_MAX_FUNCTIONS];
TALP_THREAD_LOCAL unsigned talp_mpi_awaited;

talp_mpi_route talp_mpi_route_of(const talp_mpi_symbol *symbol) {
    const talp_mpi_shape *shape = &talp_mpi_shapes[symbol->function];
    if (shape->created || shape->changes_handles || shape->mode == TALP_TRACE_PERSISTENT ||
        shape->meaning == TALP_SHAPE_CANCEL)
        return TALP_ROUTE_RECORDED;
    if (shape->meaning == TALP_SHAPE_COMPLETE && symbol->binding == TALP_MPI_FORTRAN)
        return TALP_ROUTE_FORTRAN_WAIT;
    if (shape->meaning >= TALP_SHAPE_LOCAL && !talp_mpi_is_counted(shape))
        return talp_mpi_is_brief(symbol) ? TALP_ROUTE_BRIEF : TALP_ROUTE_TIMED;
    return symbol->binding == TALP_MPI_FORTRAN ? TALP_ROUTE_FORTRAN : TALP_ROUTE_COUNTED;
}

void talp_mpi_shapes_plan(bool can_read) {
    for (unsigned function = 0; function < talp_mpi_function_count; function++)
        talp_mpi_shapes[function] =
            talp_mpi_shape_of(talp_mpi_function_name(function),
                              talp_mpi_names + talp_mpi_functions[function].category);
    TALP_RELEASE(talp_mpi_reads_arguments, can_read);
}

TALP_COLD void talp_count_unread(talp_mpi_thread *own) {
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    if (tally)
        TALP_STORE(tally->is_unread, true);
    TALP_STORE(talp_windows.is_broken, true);
    talp_mpi_messages_unread();
}

TALP_COLD void talp_count_no_c_call(talp_mpi_thread *own, unsigned function) {
    talp_mpi_awaited = 0;
    if (talp_mpi_is_counted(&talp_mpi_shapes[function]))
        talp_count_unread(own);
}
