/* Which row of the file table a path stands for. Two caches spare the kernel the question: one of
 * whole paths, and one of folders, from which a new name in a known folder is put together. Both
 * last for a few milliseconds, since paths also change where no wrapper sees it. For a thread that
 * is in a call (calls.h). Safe in a signal handler, and keeps errno. */
#ifndef TALP_IO_PATHS_H
#define TALP_IO_PATHS_H

#include <fcntl.h>

#include "src/base/sealed.h"
#include "src/base/text_hash.h"
#include "src/sources/io/descriptors.h"

enum { TALP_IO_RECENT_PATHS = 255 };

typedef struct {
    _Atomic uint64_t changes;  /* of what a folder's path or descriptor stands for */
    _Atomic uint64_t removals; /* of files */
    talp_sealed_word paths[TALP_IO_RECENT_PATHS][TALP_SEALED_WORDS(sizeof(talp_io_target))];
} talp_io_recent_paths;

extern talp_io_recent_paths talp_io_recent TALP_HIDDEN;

/* After a call that may give folders another meaning, such as chdir or rename. */
static inline void talp_io_forget_folders(void) {
    atomic_fetch_add_explicit(&talp_io_recent.changes, 1, memory_order_relaxed);
}

/* After one that has only removed a name. */
static inline void talp_io_forget_paths(void) {
    atomic_fetch_add_explicit(&talp_io_recent.removals, 1, memory_order_relaxed);
}

/* A path that the kernel has read. */
typedef struct {
    const char *text;
    size_t length;
    uint64_t context; /* a hash of the period, the changes and the base */
    int base;         /* the folder that it starts from, as for openat */
    int opened;       /* the descriptor that the call has opened, or -1 */
    bool is_created;  /* by this call, so it is a regular file and no link */
} talp_io_path;

/* An open file has its links resolved, so its key is another. */
TALP_HOT_INLINE uint64_t talp_io_hash_path(uint64_t key, const char *text, size_t length,
                                           bool is_open) {
    return talp_hash_by_words(key ^ (uint64_t)is_open << 63, text, length);
}

static inline talp_sealed_word *talp_io_recent_entry(uint64_t key) {
    return talp_io_recent.paths[(key & UINT32_MAX) * TALP_IO_RECENT_PATHS >> 32];
}

talp_io_target talp_io_target_of_new_path(const talp_io_path *path, uint64_t key);

/* Also sets the target of the descriptor that was opened, which may be TALP_IO_PRESUMED. `period`
 * numbers the spans for which the caches last. */
TALP_HOT_INLINE talp_io_target talp_io_target_of_path(int base, const char *text, int opened,
                                                      bool is_created, uint64_t period) {
    if (base != AT_FDCWD && text[0] == '/')
        base = AT_FDCWD;
    if (base != AT_FDCWD && !talp_io_was_base(base)) {
        talp_io_forget_folders();
        talp_io_mark_base(base);
    }
    size_t length = strlen(text);
    uint64_t context =
        talp_hash_word(period, TALP_LOAD(talp_io_recent.changes) << 32 ^ (unsigned)base);
    uint64_t key = talp_io_hash_path(context + (TALP_LOAD(talp_io_recent.removals) << 32), text,
                                     length, opened >= 0);
    talp_io_target target;
    if (!talp_sealed_read(talp_io_recent_entry(key), key, &target, sizeof target) ||
        !(talp_io_file_is_current(target) || target == TALP_IO_NO_TARGET))
        return talp_io_target_of_new_path(
            &(talp_io_path){text, length, context, base, opened, is_created}, key);
    if (opened >= 0)
        talp_io_set_target(opened, target);
    return target;
}

/* Both settle a descriptor's presumed target, and return the true one. The first asks the kernel.
 * The second goes by what fstat has told the program; it gives TALP_IO_UNKNOWN_TARGET if that is no
 * regular file or folder, and needs no call in progress. */
talp_io_target talp_io_verify(int descriptor, talp_io_target presumed);
talp_io_target talp_io_verify_by_mode(int descriptor, talp_io_target presumed, unsigned mode);

#endif
