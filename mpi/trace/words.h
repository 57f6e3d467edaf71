/* Reads the arguments of a call through MPI's C binding. Positions count from 1. */
#ifndef TALP_MPI_TRACE_WORDS_H
#define TALP_MPI_TRACE_WORDS_H

#include "mpi/trace/communicators.h"
#include "mpi/trace/shapes.h"
#include "src/base/forwarding.h"

typedef struct {
    const talp_mpi_shape *shape;
    talp_word *words;
    bool has_large_counts;
} talp_mpi_words;

TALP_HOT_INLINE talp_word talp_word_at(const talp_mpi_words *call, int position) {
    return call->words[position - 1];
}

TALP_HOT_INLINE int talp_int_at(const talp_mpi_words *call, int position) {
    return (int)talp_word_at(call, position);
}

TALP_HOT_INLINE const int *talp_ints_at(const talp_mpi_words *call, int position) {
    return (const int *)talp_word_at(call, position);
}

TALP_HOT_INLINE int64_t talp_count_at(const talp_mpi_words *call, int position) {
    return call->has_large_counts ? (int64_t)talp_word_at(call, position)
                                  : talp_int_at(call, position);
}

TALP_HOT_INLINE uintptr_t talp_handle_at(const talp_mpi_words *call, int position) {
    return talp_word_at(call, position) & talp_mpi_abi.handle_mask;
}

TALP_HOT_INLINE uintptr_t talp_handle_in(const void *handles, int index) {
    return talp_mpi_abi.handle_size == sizeof(uintptr_t) ? ((const uintptr_t *)handles)[index]
                                                         : ((const uint32_t *)handles)[index];
}

TALP_HOT_INLINE uintptr_t talp_handle_behind(const talp_mpi_words *call, int position) {
    return position ? talp_handle_in(talp_ints_at(call, position), 0) : 0;
}

/* Whether the position has a rank other than MPI_PROC_NULL. */
TALP_HOT_INLINE bool talp_has_peer(const talp_mpi_words *call, int position) {
    return position && talp_int_at(call, position) != talp_mpi_abi.proc_null;
}

TALP_HOT_INLINE bool talp_lacks_status(const talp_mpi_words *call) {
    talp_word status = talp_word_at(call, call->shape->status);
    return status == talp_mpi_abi.no_status || status == talp_mpi_abi.no_statuses;
}

#endif
