/* What each MPI function means to a trace and to the counts of bytes, and where its C binding has
 * the arguments. */
#ifndef TALP_MPI_TRACE_SHAPES_H
#define TALP_MPI_TRACE_SHAPES_H

#include <stdbool.h>

#include "output/trace_format.h"
#include "src/base/atomics.h"

typedef enum {
    TALP_SHAPE_KEPT,
    TALP_SHAPE_KEPT_POLL,
    TALP_SHAPE_LOCAL,
    /* Those from here on have arguments to read. */
    TALP_SHAPE_MESSAGES,
    TALP_SHAPE_PROBE,
    TALP_SHAPE_COLLECTIVE,
    TALP_SHAPE_NEW_COMMUNICATOR,
    TALP_SHAPE_FREE_COMMUNICATOR,
    TALP_SHAPE_START,
    TALP_SHAPE_COMPLETE,
    TALP_SHAPE_FREE_REQUEST,
    TALP_SHAPE_CANCEL,
} talp_mpi_meaning;

typedef enum {
    TALP_PATTERN_ALL,
    TALP_PATTERN_FROM_ROOT,
    TALP_PATTERN_TO_ROOT,
    TALP_PATTERN_SCAN
} talp_mpi_pattern;

/* How its bytes follow from its arguments. */
typedef enum {
    TALP_PAYLOAD_NONE,
    TALP_PAYLOAD_BLOCK,   /* `count` elements */
    TALP_PAYLOAD_ELEMENT, /* one, of the type at `count` */
    TALP_PAYLOAD_PARTITIONS,
    TALP_PAYLOAD_FROM_FILE, /* `count` elements too */
    TALP_PAYLOAD_TO_FILE,
    /* Each of these has the arguments of the function of its name. */
    TALP_PAYLOAD_GATHER,
    TALP_PAYLOAD_GATHERV,
    TALP_PAYLOAD_SCATTER,
    TALP_PAYLOAD_SCATTERV,
    TALP_PAYLOAD_ALLTOALL,
    TALP_PAYLOAD_ALLTOALLV,
    TALP_PAYLOAD_ALLTOALLW,
    TALP_PAYLOAD_REDUCE_SCATTER,
    TALP_PAYLOAD_REDUCE_SCATTER_BLOCK,
} talp_mpi_payload;

typedef enum {
    TALP_ROW_NONE,
#define FAMILY(name, ...) TALP_ROW_##name,
#define SINGLE(name, ...) TALP_ROW_##name,
#include "mpi/trace/shapes.def"
} talp_mpi_row;

typedef struct {
    uint8_t row;
    uint8_t meaning;
    uint8_t payload;
    uint8_t mode; /* a talp_trace_mode; with a request, that is the last argument */
    uint8_t pattern;
    bool is_synchronous;
    bool only_looks;     /* the message or the request stays where it is */
    bool without_parent; /* a new communicator that its own members alone make */
    bool synchronises;   /* no member leaves before all have come, unless it has no bytes */
    bool has_neighbours;
    bool changes_handles; /* of datatypes or communicators, without making a communicator */
    bool is_brief;        /* it only looks something up, and calls nothing */

    /* Positions of arguments, from 1; 0 if there is none. */
    uint8_t communicator;
    uint8_t count; /* the datatype follows */
    uint8_t count_at_root;
    uint8_t destination; /* the tag follows, unless it is one-sided */
    uint8_t source;      /* the tag follows */
    uint8_t root;
    uint8_t created;
    uint8_t requests; /* if it is 2, their number comes first */
    uint8_t flag;
    uint8_t index;
    uint8_t done_count; /* the indices follow */
    uint8_t status;
    uint8_t request; /* the one that it makes */
} talp_mpi_shape;

/* Of the nonblocking or persistent form of a blocking call. */
TALP_HOT_INLINE talp_mpi_shape talp_mpi_twin_of(talp_mpi_shape shape, talp_trace_mode mode) {
    bool has_info = mode == TALP_TRACE_PERSISTENT && shape.meaning != TALP_SHAPE_MESSAGES;
    shape.mode = (uint8_t)mode;
    shape.status = 0;
    shape.synchronises = false;
    shape.request = (uint8_t)(shape.communicator + 1 + has_info);
    return shape;
}

TALP_HOT_INLINE bool talp_mpi_is_file_access(const talp_mpi_shape *shape) {
    return shape->payload == TALP_PAYLOAD_FROM_FILE || shape->payload == TALP_PAYLOAD_TO_FILE;
}

/* Both are as in mpi/functions.txt. */
talp_mpi_shape talp_mpi_shape_of(const char *name, const char *category);

#endif
