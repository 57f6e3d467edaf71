/* Stands in for the functions of functions.def. None takes more than six words, which travel in
 * registers, so all six are forwarded. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "src/base/exports.h"
#include "src/base/forwarding.h"
#include "src/base/libc_version.h"
#include "src/base/shortcut.h"
#include "src/sources/io/paths.h"
#include "src/sources/io/quick_calls.h"

typedef enum {
    READS = TALP_IO_READS,
    WRITES = TALP_IO_WRITES,
    SYNCS = TALP_IO_SYNCS,
    METADATA = TALP_IO_METADATA,
    CLOSES = TALP_IO_CLOSES,
    PRINTS,    /* writes, and returns an int */
    LOOKS,     /* at a descriptor; the struct stat follows it */
    REMOVES,   /* a name, and is timed as METADATA */
    REDIRECTS, /* the same, but the name may stand for another folder afterwards */
    COPIES,
    OPENS, /* the flags follow the path */
    CREATES,
    CREATES_NEW,
    OPENS_STREAM,
    OPENS_FOLDER,
    CLOSES_FOLDER, /* not timed */
    REPLACES,      /* closes descriptors, or gives them another file, and is not timed */
    REPLACES_STREAM,
    CHANGES_FOLDER, /* not timed */
} action;

enum { NONE = 6 };

/* The other members are positions of arguments, or NONE. */
typedef struct {
    char name[20]; /* no pointer, which the loader would have to relocate */
    unsigned char does, descriptor, second_descriptor, path;
} description;

#define DESCRIPTOR(at) (at), (at), NONE
#define FROM_TO(from, to) (from), (to), NONE
#define PATH(at) NONE, NONE, (at)
#define AT(at) (at), NONE, (at) + 1
#define NO_NAME NONE, NONE, NONE

#define VERSIONED(name, version, ...) FUNCTION(name, __VA_ARGS__)

typedef enum {
#define FUNCTION(name, ...) ID_##name,
#include "src/sources/io/functions.def"
#undef FUNCTION
    FUNCTION_COUNT
} function_id;

static const description functions[FUNCTION_COUNT] = {
#define FUNCTION(name, ...) {#name, __VA_ARGS__},
#include "src/sources/io/functions.def"
#undef FUNCTION
};

/* Variadic, as open is: on POWER the caller of such a function must leave it room on the stack. */
typedef talp_word next_function(talp_word, ...);

static talp_shortcut shortcuts[FUNCTION_COUNT];

static bool is_idle(void) {
    return !TALP_ACQUIRE(talp_io_is_watched);
}

static talp_word refuse(talp_word first, ...) {
    (void)first;
    errno = ENOSYS;
    return (talp_word)-1;
}

TALP_HOT_INLINE talp_word forward(next_function *next, const talp_word *words) {
    return next(words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* With other errors the kernel may not have read the path, which may then be no address at all. */
static bool path_was_read(void) {
    return errno == ENOENT || errno == EEXIST || errno == EACCES || errno == ENOTDIR ||
           errno == EISDIR || errno == ENOTEMPTY || errno == ENOSPC || errno == EDQUOT;
}

TALP_HOT_INLINE bool creates_new(const description *function, const talp_word *words) {
    enum { FLAGS = O_CREAT | O_EXCL };
    return function->does == CREATES_NEW ||
           (function->does == OPENS && (words[function->path + 1] & (FLAGS | O_PATH)) == FLAGS);
}

/* Negative if the call failed. */
TALP_HOT_INLINE int descriptor_opened(action does, talp_word result) {
    if (TALP_LIKELY(does < OPENS_STREAM))
        return (int)result;
    int saved_errno = errno;
    int descriptor = !result                ? -1
                     : does == OPENS_FOLDER ? dirfd((DIR *)result)
                                            : fileno((FILE *)result);
    errno = saved_errno;
    return descriptor;
}

static void forget(int descriptor) {
    talp_io_forget_targets((unsigned)descriptor, (unsigned)descriptor);
}

static talp_word run_replace(const description *function, next_function *next,
                             const talp_word *words) {
    talp_word result = forward(next, words);
    unsigned last = function->second_descriptor;
    if (function->does == REPLACES_STREAM)
        forget(descriptor_opened(OPENS_STREAM, result));
    else
        talp_io_forget_targets((unsigned)words[function->descriptor],
                               last == NONE ? UINT_MAX : (unsigned)words[last]);
    return result;
}

/* The time goes to the file that is written. With a pipe or a socket on one side, the call may have
 * waited for that, and only its bytes are booked. */
static talp_word run_copy(const description *function, next_function *next,
                          const talp_word *words) {
    talp_io_frame frame;
    if (!talp_io_begin(&frame))
        return forward(next, words);
    talp_word result = forward(next, words);
    talp_io_target from = talp_io_target_in_call((int)words[function->descriptor]);
    talp_io_target to = talp_io_target_in_call((int)words[function->second_descriptor]);
    talp_io_add_bytes(&frame, from, TALP_IO_READS, (int64_t)result);
    talp_io_add_bytes(&frame, to, TALP_IO_WRITES, (int64_t)result);
    if (from != TALP_IO_NO_TARGET)
        frame.target = to;
    talp_io_end(&frame, TALP_IO_WRITES, 0);
    return result;
}

static talp_word run_on_no_file(next_function *next, const talp_word *words) {
    talp_io_frame frame;
    if (!talp_io_begin(&frame))
        return forward(next, words);
    talp_word result = forward(next, words);
    frame.target = TALP_IO_OTHER_FILES;
    talp_io_end(&frame, TALP_IO_SYNCS, 0);
    return result;
}

static talp_word run_on_descriptor(const description *function, next_function *next,
                                   const talp_word *words) {
    talp_io_frame frame;
    if (!talp_io_begin_on(&frame, (int)words[function->descriptor], false))
        return forward(next, words);
    talp_word result = forward(next, words);
    if (function->does == PRINTS)
        talp_io_end(&frame, TALP_IO_WRITES, (int)result);
    else
        talp_io_end(&frame, TALP_IO_SYNCS, 0);
    return result;
}

TALP_HOT_INLINE void forget_names(action does) {
    if (TALP_UNLIKELY(does != METADATA))
        (does == REMOVES ? talp_io_forget_paths : talp_io_forget_folders)();
}

/* Sets the target of a call on a path, and of the descriptor that it has opened. */
static void name_call(talp_io_frame *frame, const description *function, const talp_word *words,
                      int opened) {
    int base = function->descriptor == NONE ? AT_FDCWD : (int)words[function->descriptor];
    const char *path = words[function->path] ? (const char *)words[function->path] : "";
    frame->unchecked = opened;
    frame->target = !path[0] && base != AT_FDCWD
                        ? talp_io_target_in_call(base)
                        : talp_io_target_of_path(base, path, opened, creates_new(function, words),
                                                 talp_io_path_period());
}

static bool is_for_reading(const char *mode) {
    return mode[0] == 'r' && (!mode[1] || !strchr(mode, '+'));
}

/* What is opened for writing is named, so that new files are counted and /dev/null is told apart.
 * An empty path stands for the descriptor before it. */
TALP_HOT_INLINE bool may_go_unnamed(const description *function, const talp_word *words,
                                    bool opens) {
    const talp_word *path = &words[function->path];
    if (!opens)
        return *path && *(const char *)*path;
    if (TALP_LIKELY(function->does == OPENS))
        return !(path[1] & (O_CREAT | O_WRONLY | O_RDWR));
    return function->does == OPENS_FOLDER ||
           (function->does == OPENS_STREAM && is_for_reading((const char *)path[1]));
}

/* The next few functions take five words at most, so the wrapper can jump there. That matters: the
 * CPU mispredicts every return that follows a system call. */
TALP_HOT_INLINE bool call_with_path(talp_io_pace pace, talp_word *result, TALP_PARAMETERS_5,
                                    function_id id, bool opens) {
    talp_io_frame frame;
    if (TALP_UNLIKELY(!talp_io_paced_begin(pace, &frame)))
        return false;
    const description *function = &functions[id];
    const talp_word words[] = {TALP_WORDS_5};
    *result = ((next_function *)TALP_LOAD(shortcuts[id].next))(TALP_WORDS_5);
    int opened = opens ? descriptor_opened(function->does, *result) : -1;
    bool has_failed = opens ? opened < 0 : (int)*result < 0;
    bool has_path = TALP_LIKELY(!has_failed) || path_was_read();
    bool is_pooled = pace != TALP_IO_IN_FULL && TALP_LIKELY(talp_io_own.burst.is_on) &&
                     TALP_LIKELY(has_path) && TALP_LIKELY(may_go_unnamed(function, words, opens));
    bool is_ended =
        is_pooled && talp_io_quick_end(pace, &frame, TALP_IO_OTHER_FILES, TALP_IO_METADATA, 0);
    if (TALP_UNLIKELY(!is_ended) && has_path)
        name_call(&frame, function, words, opened);
    else if (TALP_LIKELY(opened >= 0))
        talp_io_set_target(opened, TALP_IO_OTHER_FILES);
    if (!opens && !has_failed)
        forget_names(function->does);
    if (TALP_UNLIKELY(!is_ended))
        talp_io_paced_end(is_pooled ? TALP_IO_IN_FULL : pace, &frame, TALP_IO_METADATA, 0);
    return true;
}

/* The caches must not outlive what such a call changes. */
static talp_word run_unbooked(TALP_PARAMETERS_5, function_id id) {
    action does = functions[id].does;
    talp_word result = ((next_function *)TALP_LOAD(shortcuts[id].next))(TALP_WORDS_5);
    int opened = does >= OPENS ? descriptor_opened(does, result) : -1;
    if (opened >= 0)
        forget(opened);
    else if (does < OPENS && (int)result >= 0)
        forget_names(does);
    return result;
}

TALP_IO_PACED(talp_word, run_open, (TALP_PARAMETERS_5, function_id id), (TALP_WORDS_5, id),
              run_unbooked(TALP_WORDS_5, id), call_with_path, TALP_WORDS_5, id, true)
TALP_IO_PACED(talp_word, run_on_path, (TALP_PARAMETERS_5, function_id id), (TALP_WORDS_5, id),
              run_unbooked(TALP_WORDS_5, id), call_with_path, TALP_WORDS_5, id, false)

static void settle_by_status(talp_io_frame *frame, int descriptor, const struct stat *status) {
    frame->target = talp_io_verify_by_mode(descriptor, frame->target, status->st_mode);
    if (frame->target == TALP_IO_UNKNOWN_TARGET)
        frame->target = talp_io_learn_target(descriptor);
}

TALP_HOT_INLINE bool look(talp_io_pace pace, talp_word *result, TALP_PARAMETERS_3, int descriptor,
                          const struct stat *status, next_function *next) {
    talp_io_frame frame;
    if (TALP_UNLIKELY(!talp_io_paced_begin_on(pace, &frame, descriptor, true)))
        return false;
    *result = next(TALP_WORDS_3);
    if (TALP_UNLIKELY(frame.target & TALP_IO_PRESUMED) && (int)*result == 0)
        settle_by_status(&frame, descriptor, status);
    talp_io_paced_end(pace, &frame, TALP_IO_METADATA, 0);
    return true;
}

TALP_IO_PACED(talp_word, run_look,
              (TALP_PARAMETERS_3, int descriptor, const struct stat *status, next_function *next),
              (TALP_WORDS_3, descriptor, status, next), next(TALP_WORDS_3), look, TALP_WORDS_3,
              descriptor, status, next)

TALP_HOT_INLINE bool close_descriptor(talp_io_pace pace, talp_word *result, talp_word descriptor,
                                      next_function *next) {
    talp_io_frame frame;
    if (TALP_UNLIKELY(!talp_io_paced_begin_close(pace, &frame, (int)descriptor)))
        return false;
    *result = next(descriptor);
    talp_io_paced_end(pace, &frame, TALP_IO_CLOSES, 0);
    return true;
}

TALP_IO_PACED(talp_word, run_close, (talp_word descriptor, next_function *next), (descriptor, next),
              next(descriptor), close_descriptor, descriptor, next)

TALP_HOT_INLINE bool use_descriptor(talp_io_pace pace, talp_word *result, TALP_PARAMETERS_5,
                                    next_function *next, talp_io_kind kind) {
    talp_io_frame frame;
    if (TALP_UNLIKELY(!talp_io_paced_begin_on(pace, &frame, (int)w0, false)))
        return false;
    *result = next(TALP_WORDS_5);
    talp_io_paced_end(pace, &frame, kind, kind == TALP_IO_METADATA ? 0 : (int64_t)*result);
    return true;
}

TALP_IO_PACED(talp_word, run_read, (TALP_PARAMETERS_5, next_function *next), (TALP_WORDS_5, next),
              next(TALP_WORDS_5), use_descriptor, TALP_WORDS_5, next, TALP_IO_READS)
TALP_IO_PACED(talp_word, run_write, (TALP_PARAMETERS_5, next_function *next), (TALP_WORDS_5, next),
              next(TALP_WORDS_5), use_descriptor, TALP_WORDS_5, next, TALP_IO_WRITES)
TALP_IO_PACED(talp_word, run_resize, (TALP_PARAMETERS_5, next_function *next), (TALP_WORDS_5, next),
              next(TALP_WORDS_5), use_descriptor, TALP_WORDS_5, next, TALP_IO_METADATA)

static __attribute__((noinline)) talp_word run_other(TALP_PARAMETERS_6, function_id id) {
    const talp_word words[] = {TALP_WORDS_6};
    const description *function = &functions[id];
    next_function *next = TALP_LOAD(shortcuts[id].next);
    switch (function->does) {
    case CLOSES_FOLDER:
        forget(descriptor_opened(OPENS_FOLDER, w0));
        return next(w0);
    case REPLACES:
    case REPLACES_STREAM:
        return run_replace(function, next, words);
    case COPIES:
        return run_copy(function, next, words);
    case CHANGES_FOLDER: {
        talp_word result = forward(next, words);
        talp_io_forget_folders();
        return result;
    }
    default:
        return function->descriptor == NONE ? run_on_no_file(next, words)
                                            : run_on_descriptor(function, next, words);
    }
}

TALP_HOT_INLINE talp_word run_watched(TALP_PARAMETERS_6, function_id id, next_function *next) {
    const description *function = &functions[id];
    if (function->does <= WRITES)
        return (function->does == READS ? run_read : run_write)(TALP_WORDS_5, next);
    if (function->path != NONE)
        return (function->does >= OPENS ? run_open : run_on_path)(TALP_WORDS_5, id);
    if (function->does == METADATA)
        return run_resize(TALP_WORDS_5, next);
    if (function->does == CLOSES)
        return run_close(w0, next);
    if (function->does == LOOKS)
        return run_look(TALP_WORDS_3, (int)(function->descriptor ? w1 : w0),
                        (const struct stat *)(function->descriptor ? w2 : w1), next);
    return run_other(TALP_WORDS_6, id);
}

static TALP_COLD talp_word run_first(TALP_PARAMETERS_6, function_id id) {
    next_function *next = TALP_LOAD(shortcuts[id].next);
    if (!next)
        next = talp_find_next_call(&shortcuts[id].next, functions[id].name, refuse);
    if (!is_idle())
        return run_watched(TALP_WORDS_6, id, next);
    talp_shortcut_open(&shortcuts[id], is_idle);
    return next(TALP_WORDS_6);
}

TALP_HOT_INLINE talp_word run(TALP_PARAMETERS_6, function_id id) {
    next_function *next = TALP_LOAD(shortcuts[id].to);
    if (next)
        return next(TALP_WORDS_6);
    next = TALP_LOAD(shortcuts[id].next);
    return TALP_LIKELY(next && !is_idle()) ? run_watched(TALP_WORDS_6, id, next)
                                           : run_first(TALP_WORDS_6, id);
}

/* Named by labels, since the headers declare these with their real types, or as macros. */
#define FUNCTION(name, ...)                                                   \
    TALP_EXPORT talp_word talp_wrap_##name(TALP_PARAMETERS_6) __asm__(#name); \
    talp_word talp_wrap_##name(TALP_PARAMETERS_6) {                           \
        return run(TALP_WORDS_6, ID_##name);                                  \
    }
#undef VERSIONED
#define VERSIONED(name, version, ...)                               \
    TALP_EXPORT_VERSION(name, version);                             \
    TALP_EXPORT talp_word talp_versioned_##name(TALP_PARAMETERS_6); \
    talp_word talp_versioned_##name(TALP_PARAMETERS_6) {            \
        return run(TALP_WORDS_6, ID_##name);                        \
    }
#include "src/sources/io/functions.def"
