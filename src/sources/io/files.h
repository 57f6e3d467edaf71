/* This process's costliest files, in fixed memory. Names that differ only in digits share a row.
 * When a new name finds no room, a cheap row gives way, and what it had counts as "other files".
 * Nothing here takes a lock or allocates, so all of it is safe in a signal handler. */
#ifndef TALP_IO_FILES_H
#define TALP_IO_FILES_H

#include "metrics/hash.h"
#include "metrics/wire.h"
#include "src/core/figures.h"

/* Before the monitor starts and after Global its clock stands still, so calls are timed by
 * CLOCK_MONOTONIC then. */
typedef enum { TALP_IO_TICKS, TALP_IO_NS, TALP_IO_UNITS } talp_io_unit;

typedef enum {
    TALP_IO_READS,
    TALP_IO_WRITES,
    TALP_IO_SYNCS,
    TALP_IO_METADATA,
    TALP_IO_CLOSES, /* booked as the one before */
    TALP_IO_KINDS
} talp_io_kind;

static inline bool talp_io_is_metadata(talp_io_kind kind) {
    return kind >= TALP_IO_METADATA;
}

typedef enum {
    TALP_IO_CALLS,
    TALP_IO_READ,
    TALP_IO_WRITTEN,
    TALP_IO_METADATA_CALLS,
    TALP_IO_NAMES,
    TALP_IO_ESTIMATED_CALLS,
    TALP_IO_OTHER_TICKS, /* of threads that are not counted, while the clock ran */
    /* Times: add the talp_io_unit. All are part of the first. */
    TALP_IO_TIME,
    TALP_IO_METADATA_TIME = TALP_IO_TIME + TALP_IO_UNITS,
    TALP_IO_SYNC_TIME = TALP_IO_METADATA_TIME + TALP_IO_UNITS,
    TALP_IO_UNBOOKED_TIME = TALP_IO_SYNC_TIME + TALP_IO_UNITS, /* else outside Global's ioTime */
    TALP_IO_AMOUNTS = TALP_IO_UNBOOKED_TIME + TALP_IO_UNITS
} talp_io_amount;

enum { TALP_IO_ROW_BITS = 8, TALP_IO_ROWS = 1 << TALP_IO_ROW_BITS };

/* The process's first thread has lane 0 to itself, and the next few that use files have one each,
 * so they need no locked instruction. The others spread over the shared lanes. */
enum {
    TALP_IO_OWN_LANES = 5,
    TALP_IO_SHARED_LANES = 3,
    TALP_IO_LANES = TALP_IO_OWN_LANES + TALP_IO_SHARED_LANES
};

typedef struct {
    _Alignas(TALP_CACHE_LINE) _Atomic int64_t amount[TALP_IO_AMOUNTS];
} talp_io_lane;

/* A row's key: the hash of its pattern, with the row's index in the lowest bits, one flag above
 * those, and then two bits that are always 0. The other files have row 0. All keys but theirs
 * have the highest bit set. */
enum { TALP_IO_OTHER_FILES = 0, TALP_IO_FIRST_FREE_BIT = 2 * TALP_IO_ROWS };
typedef uint64_t talp_io_file;

extern _Atomic talp_io_file talp_io_keys[TALP_IO_ROWS] TALP_HIDDEN;
/* These only grow, also when a row goes to another pattern. An unused lane takes no memory. */
extern talp_io_lane talp_io_lanes[TALP_IO_LANES][TALP_IO_ROWS] TALP_HIDDEN;

/* Bits for the lanes that threads have taken. */
extern _Atomic unsigned talp_io_taken_lanes TALP_HIDDEN;

/* Of a name so far, and of its pattern. */
typedef struct {
    uint64_t name, pattern;
} talp_io_name_hashes;

#define TALP_IO_NO_NAME ((talp_io_name_hashes){TALP_HASH_OF_NO_TEXT, TALP_HASH_OF_NO_TEXT})

/* Goes on from a name that does not end in a digit. */
talp_io_name_hashes talp_io_hash_name(talp_io_name_hashes so_far, const char *more);

/* These find the row for a name, and count the name if it is new. The first two make a row if there
 * is none; the last gives 0 then, and counts nothing. */
talp_io_file talp_io_file_named(const char *name);
talp_io_file talp_io_file_hashed(talp_io_name_hashes hashes, const char *name);
talp_io_file talp_io_file_if_known(talp_io_name_hashes hashes);

/* False once the row has gone to another pattern. */
static inline bool talp_io_file_is_current(talp_io_file file) {
    return (TALP_LOAD(talp_io_keys[file % TALP_IO_ROWS]) & ~(talp_io_file)TALP_IO_ROWS) == file;
}

TALP_HOT_INLINE void talp_io_row_add(talp_io_lane *row, bool is_shared, talp_io_amount which,
                                     int64_t amount) {
    if (TALP_LIKELY(!is_shared))
        TALP_ADD(row->amount[which], amount);
    else
        atomic_fetch_add_explicit(&row->amount[which], amount, memory_order_relaxed);
}

typedef struct {
    int64_t amount[TALP_IO_AMOUNTS];
} talp_io_sums;

/* An estimate of the row's part in calls that were booked as other files. The totals stay. */
void talp_io_file_take_from_others(talp_io_file file, const talp_io_sums *share);

/* Of all files so far. */
talp_io_sums talp_io_files_total(void);

/* One of the times, in both units together, as nanoseconds. */
double talp_io_sums_ns(const talp_io_sums *sums, talp_io_amount time, const talp_instant *when);

/* The same for all time that is not in Global's ioTime. */
double talp_io_sums_background_ns(const talp_io_sums *sums, const talp_instant *when);

/* Global begins again, without the time so far. */
void talp_io_files_restart_global(void);

/* The rows of the table FILES. Without names there is one, for all files. */
void talp_io_files_capture(talp_encoder *encoder, const talp_instant *when, bool with_names);

#endif
