/* Which row of the file table each descriptor stands for. This is a cache: descriptors are also
 * closed and made where no wrapper sees it, so calls.c asks the kernel again from time to time. */
#ifndef TALP_IO_DESCRIPTORS_H
#define TALP_IO_DESCRIPTORS_H

#include "src/sources/io/files.h"
#include "src/sources/io/names.h"

/* A talp_io_file, or one of these two, which no key can be. */
typedef talp_io_file talp_io_target;
enum { TALP_IO_NO_TARGET = 1, TALP_IO_UNKNOWN_TARGET = 2 };

/* Higher descriptors are looked up at every call. */
enum { TALP_IO_CACHED_DESCRIPTORS = 1 << 16 };

enum {
    /* Part of a target: the file was opened under this name, but may be a link, a pipe or a device.
     * Such a target is not current, and must be verified before a call that may wait. */
    TALP_IO_PRESUMED = TALP_IO_FIRST_FREE_BIT,
    /* Only in the cache: paths have started from the descriptor since it got its target. */
    TALP_IO_WAS_BASE = 2 * TALP_IO_FIRST_FREE_BIT,
};

static inline talp_io_target talp_io_file_of(talp_io_target target) {
    return target & ~(talp_io_target)TALP_IO_PRESUMED;
}

/* Each is its target XOR TALP_IO_UNKNOWN_TARGET, so that it begins as unknown. Any thread writes.
 */
extern _Atomic talp_io_target talp_io_targets[TALP_IO_CACHED_DESCRIPTORS] TALP_HIDDEN;
/* No descriptor from here on has been cached. */
extern _Atomic unsigned talp_io_cached_bound TALP_HIDDEN;

static inline uint64_t talp_io_cached_word(int descriptor) {
    return TALP_LIKELY((unsigned)descriptor < TALP_IO_CACHED_DESCRIPTORS)
               ? TALP_LOAD(talp_io_targets[descriptor])
               : 0;
}

static inline talp_io_target talp_io_cached_target(int descriptor) {
    return (talp_io_cached_word(descriptor) & ~(uint64_t)TALP_IO_WAS_BASE) ^ TALP_IO_UNKNOWN_TARGET;
}

static inline bool talp_io_was_base(int descriptor) {
    return talp_io_cached_word(descriptor) & TALP_IO_WAS_BASE;
}

void talp_io_mark_base(int descriptor);

/* These two ask the kernel, and never give TALP_IO_UNKNOWN_TARGET. They keep errno. */
talp_io_target talp_io_learn_target(int descriptor);
talp_io_target talp_io_learn_name(int descriptor, char name[TALP_IO_NAME_SIZE]);

/* False if the descriptor is beyond the cache. */
bool talp_io_raise_bound(int descriptor);

TALP_HOT_INLINE void talp_io_set_target(int descriptor, talp_io_target target) {
    if (TALP_LIKELY((unsigned)descriptor < TALP_LOAD(talp_io_cached_bound)) ||
        talp_io_raise_bound(descriptor))
        TALP_STORE(talp_io_targets[descriptor], target ^ TALP_IO_UNKNOWN_TARGET);
}

/* The descriptors from `first` to `last` are closed, or now stand for something else. */
void talp_io_forget_targets(unsigned first, unsigned last);

#endif
