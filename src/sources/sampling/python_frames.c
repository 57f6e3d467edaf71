#include "src/sources/sampling/python_frames.h"

#include <string.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/exports.h"
#include "src/base/pages.h"
#include "src/base/readable.h"

/* Offsets in CPython's structures on 64-bit Linux, from the headers of each version. */
typedef struct {
    uint8_t minor;
    uint8_t thread_frame; /* PyThreadState's frame, cframe or current_frame */
    uint8_t cframe_frame; /* only in 3.11 and 3.12 */
    uint8_t frame_caller, frame_code, frame_instruction;
    uint8_t frame_entry; /* is_entry in 3.11, and later owner */
    uint8_t code_name, code_file, code_first_line, code_lines, code_instructions;
    uint8_t ascii_text, other_text;
} layout;

// clang-format off
static const layout layouts[] = {
    { 6, 24, 0, 24, 32, 120,  0, 104,  96, 36, 112,   0, 48, 72},
    { 7, 24, 0, 24, 32, 104,  0, 104,  96, 36, 112,   0, 48, 72},
    { 8, 24, 0, 24, 32, 104,  0, 112, 104, 40, 120,   0, 48, 72},
    { 9, 24, 0, 24, 32, 104,  0, 112, 104, 40, 120,   0, 48, 72},
    {10, 24, 0, 24, 32,  96,  0, 112, 104, 40, 120,   0, 48, 72},
    {11, 56, 8, 48, 32,  56, 68, 128, 112, 72, 136, 184, 48, 72},
    {12, 56, 0,  8,  0,  56, 70, 128, 112, 68, 136, 192, 40, 56},
    {13, 72, 0,  8,  0,  56, 70, 128, 112, 68, 136, 200, 40, 56},
    {14, 72, 0,  8,  0,  56, 74, 128, 112, 68, 136, 208, 40, 56},
};
// clang-format on

/* The same in all of them. */
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, BYTES_DATA = 32, TEXT_STATE = 32, OWNED_BY_C = 3 };

enum { NAME_SIZE = 96, FILE_SIZE = 256, LONGEST_LINE_TABLE = 1 << 15, LAST_LINE = 1 << 24 };
enum { FUNCTIONS = 1536, SLOTS = 2048, FUNCTION_BYTES = 1 << 19 };

/* Every function that a sample has met, by its file and name. */
typedef struct {
    _Atomic(const talp_sample_module *) slots[SLOTS];
    _Atomic size_t count;
    _Atomic size_t used;
    _Alignas(talp_sample_module) char space[FUNCTION_BYTES];
} function_table;

/* Written before sampling begins. */
static struct {
    const layout *at;
    void *(*this_thread)(void);
    uintptr_t code_type, text_type, bytes_type;
    function_table *functions;
} python;

/* Py_Version came with 3.11. Each version before it is known by a function that it added. */
static int minor_version(void) {
    enum { FINAL_RELEASE = 0xf };
    static const char *const added[] = {"_PyEval_EvalFrameDefault", "PyThread_tss_get",
                                        "Py_BytesMain", "PyFrame_GetCode", "PyIter_Send"};
    const unsigned long *version = talp_first_export("Py_Version");
    if (version)
        return *version >> 24 == 3 && (*version >> 4 & 15) == FINAL_RELEASE ? *version >> 16 & 255
                                                                            : 0;
    size_t count = 0;
    while (count < sizeof added / sizeof *added && talp_first_export(added[count]))
        count++;
    return layouts->minor + (int)count - 1;
}

bool talp_python_frames_prepare(void) {
    /* Debug and free-threaded builds have other layouts. Where tracing references gives objects a
     * longer head, the checks of their types fail. */
    if (sizeof(void *) != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
        talp_first_export("_Py_NegativeRefcount") ||
        talp_first_export("_Py_MergeZeroLocalRefcount"))
        return false;
    size_t index = (size_t)(minor_version() - layouts->minor);
    void *this_thread = talp_first_export("PyGILState_GetThisThreadState");
    if (index >= sizeof layouts / sizeof *layouts || !this_thread)
        return false;
    python.at = &layouts[index];
    memcpy(&python.this_thread, &this_thread, sizeof this_thread);
    python.code_type = (uintptr_t)talp_first_export("PyCode_Type");
    python.text_type = (uintptr_t)talp_first_export("PyUnicode_Type");
    python.bytes_type = (uintptr_t)talp_first_export("PyBytes_Type");
    python.functions = talp_pages_map(sizeof *python.functions);
    return python.functions != NULL;
}

enum { CHECKED_PAGES = 32 };

/* A copy of the memory that was read last, since each copy takes a system call. */
typedef struct {
    uintptr_t begin;
    size_t size;
    bool has_failed;
    /* Another thread's frames may be freed beneath it when the main thread ends the interpreter. */
    bool is_main_thread;
    uintptr_t readable_ends[CHECKED_PAGES]; /* the last bytes of pages, for that thread */
    union {
        unsigned char bytes[512];
        uint64_t words[512 / sizeof(uint64_t)];
    };
} reader;

/* Several times as quick as the kernel's copy. Not memcpy, which a sanitizer would check. */
__attribute__((no_sanitize_address)) static bool copy_line(reader *in, uintptr_t address) {
    enum { LINE = 64 };
    uintptr_t end = address | (TALP_SMALLEST_PAGE - 1);
    uintptr_t *checked = &in->readable_ends[address / TALP_SMALLEST_PAGE % CHECKED_PAGES];
    in->begin = address - address % LINE;
    in->size = *checked == end || talp_is_readable(in->begin) ? LINE : 0;
    *checked = in->size ? end : 0;
    for (size_t at = 0; at < in->size / sizeof *in->words; at++)
        in->words[at] = ((const volatile uint64_t *)in->begin)[at];
    return in->size;
}

static bool copy_from(reader *in, uintptr_t address) {
    if (in->is_main_thread)
        return copy_line(in, address);
    in->begin = address - address % sizeof(uint64_t);
    size_t in_page = TALP_SMALLEST_PAGE - in->begin % TALP_SMALLEST_PAGE;
    in->size = in_page < sizeof in->bytes ? in_page : sizeof in->bytes;
    return talp_copy_if_readable(in->bytes, in->begin, in->size);
}

/* An aligned number of 1, 2, 4 or 8 bytes; 0 after a failure. */
TALP_HOT_INLINE uint64_t read_number(reader *in, uintptr_t address, size_t size) {
    if ((in->has_failed |= (address & (size - 1)) != 0) ||
        (address - in->begin >= in->size && (in->has_failed = !copy_from(in, address))))
        return 0;
    uint64_t number = 0;
    memcpy(&number, in->bytes + (address - in->begin), size);
    return number;
}

static uintptr_t read_word(reader *in, uintptr_t address) {
    return read_number(in, address, sizeof address);
}

static bool has_type(reader *in, uintptr_t object, uintptr_t type) {
    in->has_failed |= read_word(in, object + OBJECT_TYPE) != type;
    return !in->has_failed;
}

static char *put_utf8(char *out, uint32_t code) {
    if (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = '?';
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)((more ? 0xff80U >> more : 0) | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* Of a text that is too long it keeps the end, which has the name of the file or the method. */
static void read_text(reader *in, uintptr_t object, char *out, size_t size) {
    enum { COMPACT = 1 << 5, ASCII = 1 << 6, LONGEST_CHARACTER = 4 };
    *out = '\0';
    if (!has_type(in, object, python.text_type))
        return;
    size_t length = read_word(in, object + OBJECT_LENGTH);
    unsigned state = (unsigned)read_number(in, object + TEXT_STATE, 1);
    size_t width = state >> 2 & 7;
    if ((in->has_failed |= !(state & COMPACT) || (width != 1 && width != 2 && width != 4)))
        return;
    uintptr_t text = object + (state & ASCII ? python.at->ascii_text : python.at->other_text);
    char *start = out + size - 1;
    *start = '\0';
    while (length-- && start - out >= LONGEST_CHARACTER && !in->has_failed) {
        char bytes[LONGEST_CHARACTER];
        uintptr_t letter = text + length * width;
        /* Reading ahead first lets one copy serve all that follows. */
        if (!in->is_main_thread && letter - in->begin >= in->size)
            read_number(in, letter - talp_min(length % 64 * width, letter % TALP_SMALLEST_PAGE),
                        width);
        uint32_t code = (uint32_t)read_number(in, letter, width);
        size_t count = (size_t)(put_utf8(bytes, code) - bytes);
        start = memcpy(start - count, bytes, count);
    }
    memmove(out, start, (size_t)(out + size - start));
}

/* Up to 3.10, a table has pairs of steps: in bytes of code, and in lines. */
static int64_t lines_by_pairs(reader *in, uintptr_t at, uintptr_t end, int64_t instruction) {
    enum { NO_LINE = -128 };
    bool has_ranges = python.at->minor == 10;
    int64_t left = has_ranges ? 2 * instruction : instruction;
    int64_t lines = 0;
    for (; at < end && left >= 0 && !in->has_failed; at += 2) {
        left -= (int64_t)read_number(in, at, 1);
        int64_t step = (int64_t)(read_number(in, at + 1, 1) ^ 0x80) - 0x80;
        if (has_ranges ? step != NO_LINE : left >= 0)
            lines += step;
    }
    return lines;
}

/* From 3.11, an entry begins at each byte that has its highest bit set. */
static int64_t lines_by_entries(reader *in, uintptr_t at, uintptr_t end, int64_t instruction) {
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, MORE = 64 };
    int64_t lines = 0;
    while (at < end && instruction >= 0 && !in->has_failed) {
        uint64_t first = read_number(in, at++, 1);
        if (!(first & 0x80))
            continue;
        int form = first >> 3 & 15;
        instruction -= (int64_t)(first & 7) + 1;
        if (form >= ONE_LINE && form < NO_COLUMNS)
            lines += form - ONE_LINE;
        if (form != NO_COLUMNS && form != LONG)
            continue;
        uint64_t step = 0;
        for (uint64_t shift = 0, byte = MORE; (byte & MORE) && shift < 32; shift += 6) {
            byte = read_number(in, at++, 1);
            step |= byte % MORE << shift;
        }
        lines += step & 1 ? -(int64_t)(step >> 1) : (int64_t)(step >> 1);
    }
    return lines;
}

/* 0 if it is not known. */
static uint32_t read_line(reader *in, uintptr_t table, int64_t first_line, int64_t instruction) {
    size_t size = has_type(in, table, python.bytes_type) ? read_word(in, table + OBJECT_LENGTH) : 0;
    if (size > LONGEST_LINE_TABLE)
        return 0;
    uintptr_t at = table + BYTES_DATA;
    int64_t line =
        first_line + (python.at->minor <= 10 ? lines_by_pairs(in, at, at + size, instruction)
                                             : lines_by_entries(in, at, at + size, instruction));
    return line > 0 && line < LAST_LINE ? (uint32_t)line : 0;
}

static const talp_sample_module *new_function(const char *file, const char *name) {
    function_table *table = python.functions;
    size_t size = (sizeof(talp_sample_module) + strlen(file) + strlen(name) + 2 + 7) / 8 * 8;
    size_t at = atomic_fetch_add(&table->used, size);
    if (at + size > FUNCTION_BYTES || table->count++ >= FUNCTIONS)
        return NULL;
    talp_sample_module *function = (void *)(table->space + at);
    char *copy = stpcpy(function->name, file) + 1;
    memcpy(copy, name, strlen(name) + 1);
    function->function = copy;
    return function;
}

/* NULL if there is no room. */
static const talp_sample_module *function_named(const char *file, const char *name) {
    const talp_sample_module *fresh = NULL;
    for (uint64_t at = talp_hash_word(talp_hash_text(file), talp_hash_text(name));; at++) {
        _Atomic(const talp_sample_module *) *slot = &python.functions->slots[at % SLOTS];
        const talp_sample_module *known = TALP_ACQUIRE(*slot);
        if (!known && !fresh && !(fresh = new_function(file, name)))
            return NULL;
        if (!known && atomic_compare_exchange_strong(slot, &known, fresh))
            return fresh;
        if (strcmp(known->function, name) == 0 && strcmp(known->name, file) == 0)
            return known;
    }
}

/* The file of the frame before. That frame keeps the object alive. */
typedef struct {
    uintptr_t object;
    char name[FILE_SIZE];
} last_file;

static bool read_code(reader *in, uintptr_t code, uint64_t position, last_file *file,
                      talp_script_frame *frame) {
    const layout *at = python.at;
    if (!has_type(in, code, python.code_type))
        return false;
    int32_t first_line = (int32_t)read_number(in, code + at->code_first_line, sizeof first_line);
    uintptr_t file_object = read_word(in, code + at->code_file);
    uintptr_t name_object = read_word(in, code + at->code_name);
    int64_t instruction = at->minor <= 10 ? (int32_t)position
                                          : (int64_t)(position - code - at->code_instructions) / 2;
    frame->line = read_line(in, read_word(in, code + at->code_lines), first_line, instruction);
    char name[NAME_SIZE];
    if (file_object != file->object)
        read_text(in, file_object, file->name, sizeof file->name);
    file->object = file_object;
    read_text(in, name_object, name, sizeof name);
    frame->function = in->has_failed || !*name ? NULL : function_named(file->name, name);
    return frame->function != NULL;
}

size_t talp_python_frames_read(talp_script_frame *frames, bool *is_whole) {
    const layout *at = python.at;
    /* This only calls pthread_getspecific. It needs no GIL, and an interpreter that has not started
     * or has ended gives NULL. */
    uintptr_t thread = (uintptr_t)python.this_thread();
    if (!thread)
        return 0;
    reader in = {.is_main_thread = talp_own_tid() == getpid()};
    last_file file = {.object = UINTPTR_MAX};
    uintptr_t frame = read_word(&in, thread + at->thread_frame);
    if (at->minor == 11 || at->minor == 12)
        frame = read_word(&in, frame + at->cframe_frame);
    size_t count = 0;
    for (int seen = 0; frame && count < TALP_MAX_SCRIPT_DEPTH && seen < 2 * TALP_MAX_SCRIPT_DEPTH;
         seen++) {
        read_word(&in, frame);
        uintptr_t caller = read_word(&in, frame + at->frame_caller);
        /* From 3.14, the lowest bit is a tag. */
        uintptr_t code = read_word(&in, frame + at->frame_code) & ~(uintptr_t)1;
        uint64_t position = read_word(&in, frame + at->frame_instruction);
        uint64_t entry = at->frame_entry ? read_number(&in, frame + at->frame_entry, 1) : 1;
        if (at->minor >= 12 && entry >= OWNED_BY_C) {
            if (count)
                frames[count - 1].is_entry = true;
        } else if (read_code(&in, code, position, &file, &frames[count])) {
            frames[count++].is_entry = at->minor < 12 && entry;
        } else {
            break;
        }
        frame = caller;
    }
    *is_whole = !frame;
    return count;
}
