#include "src/sources/sampling/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "src/base/child.h"
#include "src/base/code_location.h"
#include "src/base/log.h"
#include "src/core/settings.h"

enum { TIME_LIMIT_MS = 60000, LIBRARY_MISSING = 127 };

typedef struct {
    uint64_t offset;
    bool is_line;
    const char *answer; /* NULL if unknown */
} question;

typedef struct talp_symbol_file {
    struct talp_symbol_file *next;
    const void *key;      /* its talp_sample_module, or else its path in talp_locate_code's pool */
    const char *path;     /* empty for generated code */
    const char *build_id; /* of what is loaded; empty if that is not known */
    uintptr_t load_bias;
    bool is_program;

    question *questions; /* sorted and distinct once they are looked up */
    size_t count;
    size_t capacity;
} symbol_file;

/* Unlike the path of the program, this leads to what runs, even after a new build. */
static const char program[] = "/proc/thread-self/exe";

static const char *path_of(talp_symbols *symbols, const char *name) {
    char given[PATH_MAX];
    char path[PATH_MAX];
    bool is_relative = *name != '/' && strchr(name, '/') && *talp_start_directory;
    snprintf(given, sizeof given, "%s%s%s", is_relative ? talp_start_directory : "",
             is_relative ? "/" : "", *name ? name : program);
    /* The loader names a file with a slash, and the kernel's vDSO without. */
    bool found = strchr(given, '/') && realpath(given, path);
    return talp_string_pool_add(&symbols->texts, found   ? path
                                                 : *name ? name
                                                         : program_invocation_name);
}

static symbol_file *file_of(talp_symbols *symbols, const talp_sample_step *step) {
    const talp_sample_module *module = step->owner;
    const void *key =
        module ? module : (const void *)talp_locate_code((void *)step->address).module;
    symbol_file *file = symbols->files;
    while (file && file->key != key)
        file = file->next;
    if (file)
        return file;
    talp_code_location now = talp_locate_code((void *)step->address);
    const char *path = module ? path_of(symbols, module->name) : now.module;
    if (!path || !(file = malloc(sizeof *file)))
        return NULL;
    *file = (symbol_file){.next = symbols->files,
                          .key = key,
                          .path = path,
                          .build_id = strcmp(path, now.module) == 0 ? now.build_id : "",
                          .is_program = module && !*module->name,
                          .load_bias =
                              module ? module->load_bias : step->address - (uintptr_t)now.offset};
    return symbols->files = file;
}

static question question_of(const symbol_file *file, const talp_sample_step *step) {
    return (question){.offset = step->address - file->load_bias,
                      .is_line = step->kind == TALP_STEP_INSTRUCTION};
}

bool talp_symbols_ask(talp_symbols *symbols, const talp_sample_step *step) {
    symbol_file *file = file_of(symbols, step);
    if (!file || (!file->is_program && !strchr(file->path, '/')))
        return file;
    if (file->count == file->capacity) {
        size_t capacity = 2 * file->capacity + 16;
        question *questions = realloc(file->questions, capacity * sizeof *questions);
        if (!questions)
            return false;
        file->questions = questions;
        file->capacity = capacity;
    }
    file->questions[file->count++] = question_of(file, step);
    return true;
}

static int compare_questions(const void *first, const void *second) {
    const question *a = first;
    const question *b = second;
    return a->offset == b->offset ? a->is_line - b->is_line : a->offset < b->offset ? -1 : 1;
}

static void sort_questions(symbol_file *file) {
    qsort(file->questions, file->count, sizeof *file->questions, compare_questions);
    size_t kept = 1;
    for (size_t at = 1; at < file->count; at++)
        if (compare_questions(&file->questions[kept - 1], &file->questions[at]) != 0)
            file->questions[kept++] = file->questions[at];
    file->count = kept;
}

static bool write_questions(int to, const symbol_file *file, int program_file) {
    char text[2 * PATH_MAX];
    int length = file->is_program && program_file >= 0
                     ? snprintf(text, sizeof text, "%c%.*s /proc/self/fd/%d", TALP_ASK_MODULE,
                                NAME_MAX, file->build_id, program_file)
                     : snprintf(text, sizeof text, "%c%.*s %.*s", TALP_ASK_MODULE, NAME_MAX,
                                file->build_id, PATH_MAX, file->path);
    bool written = talp_write_all(to, text, (size_t)length + 1);
    size_t used = 0;
    for (size_t at = 0; at < file->count && written; at++) {
        const question *each = &file->questions[at];
        used +=
            1 + (size_t)snprintf(text + used, sizeof text - used, "%c%" PRIx64,
                                 each->is_line ? TALP_ASK_LINE : TALP_ASK_FUNCTION, each->offset);
        if (used > PATH_MAX || at + 1 == file->count) {
            written = talp_write_all(to, text, used);
            used = 0;
        }
    }
    return written;
}

static talp_child_output ask_program(const talp_symbols *symbols) {
    talp_child_output output = {.result = TALP_CHILD_NOT_STARTED};
    int questions = memfd_create("talp-questions", MFD_CLOEXEC);
    if (questions < 0)
        return output;
    /* talp-symbols inherits this one, which must not be among its standard streams. */
    int opened = open(program, O_RDONLY | O_CLOEXEC);
    int program_file = opened < 0 ? -1 : fcntl(opened, F_DUPFD, STDERR_FILENO + 1);
    if (opened >= 0)
        close(opened);
    bool written = true;
    for (const symbol_file *file = symbols->files; file && written; file = file->next)
        written = !file->count || write_questions(questions, file, program_file);
    if (written && lseek(questions, 0, SEEK_SET) == 0)
        output =
            talp_child_ask((const char *const[]){"talp-symbols", NULL}, questions, TIME_LIMIT_MS);
    close(questions);
    if (program_file >= 0)
        close(program_file);
    return output;
}

/* False without memory. */
static bool read_answers(talp_symbols *symbols, symbol_file *file, const talp_child_output *output,
                         size_t *at) {
    const char *answer = talp_child_next_text(output, at);
    if (answer && !*answer)
        talp_warn_job("samples show offsets in place of names for %.300s, which was replaced or "
                      "cannot be read",
                      file->path);
    for (question *each = file->questions; each < file->questions + file->count; each++) {
        answer = talp_child_next_text(output, at);
        if (answer && *answer && !(each->answer = talp_string_pool_add(&symbols->texts, answer)))
            return false;
    }
    return true;
}

bool talp_symbols_look_up(talp_symbols *symbols) {
    bool any = false;
    for (symbol_file *file = symbols->files; file; file = file->next) {
        if (file->count)
            sort_questions(file);
        any |= file->count > 0;
    }
    if (!any)
        return true;
    talp_child_output output = ask_program(symbols);
    if (output.result == LIBRARY_MISSING)
        talp_warn_job("samples show offsets in place of names, since libstdc++.so.6 or libdw.so.1 "
                      "cannot be loaded; install elfutils (libdw1)");
    else if (output.result)
        talp_warn_job("samples may show offsets in place of names, since talp-symbols %s",
                      talp_child_failure(output.result));
    bool whole = true;
    size_t at = 0;
    for (symbol_file *file = symbols->files; file && whole; file = file->next)
        whole = !file->count || read_answers(symbols, file, &output, &at);
    talp_child_output_free(&output);
    return whole;
}

static const char *answer_for(const symbol_file *file, const talp_sample_step *step) {
    question key = question_of(file, step);
    const question *found =
        file->count ? bsearch(&key, file->questions, file->count, sizeof key, compare_questions)
                    : NULL;
    return found ? found->answer : NULL;
}

static const char generated[] = "[generated code]";

const char *talp_symbols_module(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = file_of(symbols, step);
    return !file ? NULL : *file->path ? file->path : generated;
}

const char *talp_symbols_function(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = file_of(symbols, step);
    if (!file || !*file->path)
        return file ? generated : NULL;
    if (strncmp(file->path, "linux-vdso.", strlen("linux-vdso.")) == 0)
        return "[vdso]";
    const char *name = answer_for(file, step);
    if (name)
        return name;
    uint64_t offset = step->address - file->load_bias;
    char text[NAME_MAX + 32];
    snprintf(text, sizeof text, "%.*s+0x%" PRIx64, NAME_MAX, basename(file->path), offset);
    return talp_string_pool_add(&symbols->texts, text);
}

const char *talp_symbols_line(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = file_of(symbols, step);
    const char *line = file ? answer_for(file, step) : NULL;
    return line || !file ? line : "UNKNOWN:0";
}

void talp_symbols_free(talp_symbols *symbols) {
    while (symbols->files) {
        symbol_file *file = symbols->files;
        symbols->files = file->next;
        free(file->questions);
        free(file);
    }
    talp_string_pool_free(&symbols->texts);
}
