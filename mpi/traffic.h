/* A thread's counts of bytes, message sizes and receivers. Written by it, read by anyone. */
#ifndef TALP_MPI_TRAFFIC_H
#define TALP_MPI_TRAFFIC_H

#include "metrics/matrix.h"
#include "mpi/trace/handle_cache.h"
#include "mpi/trace/persistent.h"
#include "mpi/trace/posted.h"
#include "src/core/figures.h"
#include "src/sources/trace/windows.h"

typedef struct {
    _Atomic int64_t calls;
    _Atomic int64_t bytes;
    _Atomic talp_ticks time;
} talp_size_class;

/* Of one function. Class k has the sizes that take k bits. */
typedef struct talp_sizes {
    talp_size_class classes[64];
    unsigned function;
    struct talp_sizes *next;
} talp_sizes;

/* To one group of ranks. */
typedef struct {
    _Atomic int64_t messages;
    _Atomic int64_t bytes;
} talp_sent;

/* Left by reading a call's arguments, for when its time is known. */
typedef struct {
    talp_size_class *size;
    bool ends_window;
} talp_count_pending;

typedef struct {
    talp_window_counts counts;
    talp_count_pending pending;

    talp_handle_cache cache;
    talp_posted_receives posted;
    _Atomic(talp_sizes *) sizes;
    talp_sent sent[TALP_MAX_RANK_GROUPS];
    talp_persistent_cache persistent;
} talp_traffic;

/* For guarded code. NULL without memory. */
talp_sizes *talp_traffic_sizes(talp_traffic *traffic, unsigned function);

/* The rows of one thread; its sizes only `with_sizes`. Safe in a signal handler. */
void talp_traffic_capture(const talp_traffic *traffic, bool with_sizes, talp_encoder *encoder,
                          const talp_instant *when);

#endif
