#include "src/sources/io/streams.h"

#include <stdio.h>
#include <sys/stat.h>

#include "src/base/bindings.h"
#include "src/base/exports.h"
#include "src/sources/io/paths.h"
#include "src/sources/io/quick_calls.h"

/* Positions in glibc's struct _IO_jump_t, which has been part of its ABI since 2.1. */
enum { READ_ENTRY = 14, WRITE_ENTRY = 15, CLOSE_ENTRY = 17, STAT_ENTRY = 18 };

static ssize_t (*libc_read)(FILE *stream, void *buffer, ssize_t size);
static ssize_t (*libc_write)(FILE *stream, const void *buffer, ssize_t size);
static int (*libc_close)(FILE *stream);
static int (*libc_stat)(FILE *stream, struct stat *status);

TALP_HOT_INLINE bool pass_on(talp_io_pace pace, ssize_t *result, talp_io_kind kind, FILE *stream,
                             void *buffer, ssize_t size) {
    talp_io_frame frame;
    if (TALP_UNLIKELY(!(kind == TALP_IO_CLOSES
                            ? talp_io_paced_begin_close(pace, &frame, stream->_fileno)
                            : talp_io_paced_begin_on(pace, &frame, stream->_fileno, false))))
        return false;
    *result = kind == TALP_IO_READS    ? libc_read(stream, buffer, size)
              : kind == TALP_IO_WRITES ? libc_write(stream, buffer, size)
                                       : libc_close(stream);
    talp_io_paced_end(pace, &frame, kind, kind == TALP_IO_CLOSES ? 0 : *result);
    return true;
}

TALP_IO_PACED(ssize_t, read_stream, (FILE * stream, void *buffer, ssize_t size),
              (stream, buffer, size), libc_read(stream, buffer, size), pass_on, TALP_IO_READS,
              stream, buffer, size)
TALP_IO_PACED(ssize_t, write_stream, (FILE * stream, void *buffer, ssize_t size),
              (stream, buffer, size), libc_write(stream, buffer, size), pass_on, TALP_IO_WRITES,
              stream, buffer, size)

TALP_HOT_INLINE bool pass_on_close(talp_io_pace pace, int *result, FILE *stream) {
    ssize_t wide = 0;
    bool is_done = pass_on(pace, &wide, TALP_IO_CLOSES, stream, NULL, 0);
    *result = (int)wide;
    return is_done;
}

TALP_IO_PACED(int, close_stream, (FILE * stream), (stream), libc_close(stream), pass_on_close,
              stream)

/* A stream does this before its first transfer, to choose a buffer. It is not booked. */
static int stat_stream(FILE *stream, struct stat *status) {
    int result = libc_stat(stream, status);
    talp_io_target target = talp_io_cached_target(stream->_fileno);
    if (result == 0 && (target & TALP_IO_PRESUMED))
        talp_io_verify_by_mode(stream->_fileno, target, status->st_mode);
    return result;
}

static bool is_as_expected(void *const *table) {
    return table && libc_read && libc_write && libc_close && libc_stat &&
           table[READ_ENTRY] == (void *)libc_read && table[WRITE_ENTRY] == (void *)libc_write &&
           table[CLOSE_ENTRY] == (void *)libc_close && table[STAT_ENTRY] == (void *)libc_stat;
}

/* The address of its table follows a stream. */
static bool uses_one_of(const FILE *stream, void **const tables[2]) {
    void *const *table = stream ? *(void *const *const *)(stream + 1) : NULL;
    return table == tables[0] || table == tables[1];
}

static bool replace_entries(const talp_object *libc, void *tables) {
    void **narrow = ((void ***)tables)[0];
    void **wide = ((void ***)tables)[1];
    const talp_slot_change changes[] = {
        {&narrow[READ_ENTRY], (void *)read_stream},   {&wide[READ_ENTRY], (void *)read_stream},
        {&narrow[WRITE_ENTRY], (void *)write_stream}, {&wide[WRITE_ENTRY], (void *)write_stream},
        {&narrow[CLOSE_ENTRY], (void *)close_stream}, {&wide[CLOSE_ENTRY], (void *)close_stream},
        {&narrow[STAT_ENTRY], (void *)stat_stream},   {&wide[STAT_ENTRY], (void *)stat_stream}};
    return talp_object_set_slots(libc, changes, sizeof changes / sizeof *changes);
}

const char *talp_io_watch_streams(void) {
    void **tables[] = {talp_libc_export("_IO_file_jumps"), talp_libc_export("_IO_wfile_jumps")};
    libc_read = talp_libc_export("_IO_file_read");
    libc_write = talp_libc_export("_IO_file_write");
    libc_close = talp_libc_export("_IO_file_close");
    libc_stat = talp_libc_export("_IO_file_stat");
    if (!is_as_expected(tables[0]) || !is_as_expected(tables[1]) ||
        !uses_one_of(talp_libc_export("_IO_2_1_stderr_"), tables))
        return "the C library's streams are not as talp knows them, or another tool has changed "
               "them";
    return talp_test_object_at(tables[0], replace_entries, tables)
               ? NULL
               : "the system does not let talp watch the C library's streams";
}
