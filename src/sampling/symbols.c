#include "src/sampling/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/code_location.h"
#include "src/log.h"
#include "src/sampling/libdw.h"
#include "src/settings.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    const char *symbol;
    const char *name; /* once it was asked for */
} function;

typedef struct talp_symbol_file {
    struct talp_symbol_file *next;
    const void *key;      /* its talp_sample_module, or else its path in talp_locate_code's pool */
    const char *path;     /* empty for generated code */
    const char *build_id; /* of what is loaded; empty if that is not known */
    uintptr_t load_bias;

    bool is_read;
    const talp_libdw *dw;
    void *session;
    void *module; /* NULL if the file cannot be used */
    function *functions;
    size_t count;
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
                          .load_bias =
                              module ? module->load_bias : step->address - (uintptr_t)now.offset};
    return symbols->files = file;
}

static bool is_what_was_loaded(const symbol_file *file) {
    const unsigned char *bits;
    uint64_t address;
    int size = file->dw->dwfl_module_build_id(file->module, &bits, &address);
    const char *expected = file->build_id;
    for (int at = 0; at < size && *expected; at++, expected += 2) {
        char hex[3];
        snprintf(hex, sizeof hex, "%02x", bits[at]);
        if (strncmp(hex, expected, 2) != 0)
            return false;
    }
    return !*expected;
}

/* Among the names of one address, the one that programs call it by comes last. */
static int compare_functions(const void *first, const void *second) {
    const function *a = first;
    const function *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    int by_underscores = (int)strspn(b->symbol, "_") - (int)strspn(a->symbol, "_");
    int by_length = (int)strcspn(b->symbol, "@") - (int)strcspn(a->symbol, "@");
    return by_underscores ? by_underscores : by_length ? by_length : strcmp(b->symbol, a->symbol);
}

/* libdw's own search goes through the whole table for each address. */
static bool index_functions(symbol_file *file) {
    int size = file->dw->dwfl_module_getsymtab(file->module);
    if (size <= 0)
        return true;
    if (!(file->functions = malloc((size_t)size * sizeof *file->functions)))
        return false;
    for (int at = 0; at < size; at++) {
        Elf64_Sym entry;
        uint64_t start;
        const char *symbol =
            file->dw->dwfl_module_getsym_info(file->module, at, &entry, &start, NULL, NULL, NULL);
        if (symbol && *symbol && ELF64_ST_TYPE(entry.st_info) == STT_FUNC &&
            entry.st_shndx != SHN_UNDEF)
            file->functions[file->count++] =
                (function){start, start + (entry.st_size ? entry.st_size : 1), symbol, NULL};
    }
    qsort(file->functions, file->count, sizeof *file->functions, compare_functions);
    return true;
}

/* NULL without memory. */
static symbol_file *read_file_of(talp_symbols *symbols, const talp_sample_step *step) {
    static talp_dwfl_callbacks callbacks;
    symbol_file *file = file_of(symbols, step);
    if (!file || file->is_read)
        return file;
    file->is_read = true;
    const talp_sample_module *module = step->owner;
    const char *source = module && !*module->name ? program : file->path;
    if (!strchr(source, '/') || !(file->dw = talp_libdw_get()))
        return file;
    callbacks.find_debuginfo = file->dw->dwfl_build_id_find_debuginfo;
    if (!(file->session = file->dw->dwfl_begin(&callbacks)))
        return NULL;
    file->module = file->dw->dwfl_report_elf(file->session, file->path, source, -1, 0, true);
    file->dw->dwfl_report_end(file->session, NULL, NULL);
    if (file->module && is_what_was_loaded(file))
        return index_functions(file) ? file : NULL;
    file->module = NULL;
    talp_warn_job("samples show offsets in place of names for %.300s, which was replaced or cannot "
                  "be read",
                  file->path);
    return file;
}

static function *function_at(const symbol_file *file, uint64_t offset) {
    size_t low = 0;
    for (size_t high = file->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (file->functions[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low && offset < file->functions[low - 1].end ? &file->functions[low - 1] : NULL;
}

static const char generated[] = "[generated code]";

const char *talp_symbols_module(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = file_of(symbols, step);
    return !file ? NULL : *file->path ? file->path : generated;
}

const char *talp_symbols_function(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = read_file_of(symbols, step);
    if (!file || !*file->path)
        return file ? generated : NULL;
    if (strncmp(file->path, "linux-vdso.", strlen("linux-vdso.")) == 0)
        return "[vdso]";
    uint64_t offset = step->address - file->load_bias;
    function *found = function_at(file, offset);
    if (found && !found->name)
        found->name = talp_demangle(&symbols->texts, found->symbol);
    if (found)
        return found->name;
    char text[NAME_MAX + 32];
    snprintf(text, sizeof text, "%.*s+0x%" PRIx64, NAME_MAX, basename(file->path), offset);
    return talp_string_pool_add(&symbols->texts, text);
}

static void *line_at(const symbol_file *file, uint64_t offset) {
    uint64_t bias = 0;
    void *unit = file->dw->dwfl_module_addrdie(file->module, offset, &bias);
    /* Clang leaves out the index of addresses. */
    if (!unit || file->dw->dwarf_haspc(unit, offset - bias) <= 0)
        for (unit = NULL; (unit = file->dw->dwfl_module_nextcu(file->module, unit, &bias));)
            if (file->dw->dwarf_haspc(unit, offset - bias) > 0)
                break;
    return unit ? file->dw->dwarf_getsrc_die(unit, offset - bias) : NULL;
}

const char *talp_symbols_line(talp_symbols *symbols, const talp_sample_step *step) {
    const symbol_file *file = read_file_of(symbols, step);
    if (!file)
        return NULL;
    void *line = file->module ? line_at(file, step->address - file->load_bias) : NULL;
    const char *source = line ? file->dw->dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (source)
        file->dw->dwarf_lineno(line, &number);
    char text[PATH_MAX + 16];
    snprintf(text, sizeof text, "%.*s:%d", PATH_MAX, source ? source : "UNKNOWN", number);
    return talp_string_pool_add(&symbols->texts, text);
}

void talp_symbols_free(talp_symbols *symbols) {
    while (symbols->files) {
        symbol_file *file = symbols->files;
        symbols->files = file->next;
        if (file->session)
            file->dw->dwfl_end(file->session);
        free(file->functions);
        free(file);
    }
    talp_string_pool_free(&symbols->texts);
}
