/* Turns the arguments of a call through MPI's C binding into a trace's operations. */
#ifndef TALP_MPI_TRACE_OPERATIONS_H
#define TALP_MPI_TRACE_OPERATIONS_H

#include "mpi/trace/posted.h"
#include "mpi/trace/words.h"
#include "src/sources/trace/recorder.h"

enum { TALP_MPI_FEW_REQUESTS = 16 };

typedef struct {
    talp_mpi_words call;
    talp_posted_receives *posted; /* the thread's */
    int request_count;
    const void *requests; /* as they were before the call */
    void *allocated;
    talp_word room[TALP_MPI_FEW_REQUESTS * (1 + TALP_MPI_MAX_STATUS_SIZE / sizeof(talp_word))];
} talp_mpi_arguments;

/* Set for good by the first wildcard request or cancellation: only these need a request's status.
 */
extern _Atomic bool talp_mpi_needs_statuses TALP_HIDDEN;

bool talp_mpi_arguments_prepare_any(talp_mpi_arguments *arguments);

/* Before the call, given the first two members. It lends a status where the trace needs one that
 * the application ignores. `shape` is the call's, or a constant copy. False without memory. */
TALP_HOT_INLINE bool talp_mpi_arguments_prepare(talp_mpi_arguments *arguments,
                                                const talp_mpi_shape *shape) {
    const talp_mpi_words *call =
        &(talp_mpi_words){shape, arguments->call.words, arguments->call.has_large_counts};
    arguments->allocated = NULL;
    if (!shape->requests && !shape->source && shape->meaning != TALP_SHAPE_FREE_COMMUNICATOR)
        return true;
    /* Most polls and waits are for one request. */
    if (shape->meaning != TALP_SHAPE_COMPLETE || shape->only_looks ||
        (shape->requests != 1 && talp_int_at(call, 1) != 1) ||
        !talp_word_at(call, shape->requests) ||
        (TALP_PEEK(talp_mpi_needs_statuses) && talp_lacks_status(call)))
        return talp_mpi_arguments_prepare_any(arguments);
    if (talp_mpi_abi.handle_size == sizeof(talp_word))
        memcpy(arguments->room, talp_ints_at(call, shape->requests), sizeof(talp_word));
    else
        memcpy(arguments->room, talp_ints_at(call, shape->requests), sizeof(uint32_t));
    arguments->requests = arguments->room;
    arguments->request_count = 1;
    return true;
}

TALP_COLD void talp_mpi_arguments_free(talp_mpi_arguments *arguments);

/* At last, if that has returned true. It keeps errno. */
static inline void talp_mpi_arguments_release(talp_mpi_arguments *arguments) {
    if (TALP_UNLIKELY(arguments->allocated))
        talp_mpi_arguments_free(arguments);
}

/* After the call has succeeded, under the trace's lock. */
void talp_mpi_arguments_record(const talp_mpi_arguments *arguments, const talp_traced_call *call);

/* After any call that may have given a datatype's handle a new meaning; under that lock too. */
void talp_mpi_arguments_forget_type(void);

#endif
