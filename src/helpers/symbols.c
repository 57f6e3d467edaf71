/* talp-symbols: names the addresses of samples. src/sources/sampling/symbols.h has the protocol. */
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/sources/sampling/symbols.h"

/* From the Itanium C++ ABI, whose header is for C++ alone. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

typedef struct {
    uint64_t start;
    uint64_t end;
    const char *symbol;
} function;

typedef struct {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be used */
    function *functions;
    size_t count;
} binary;

static bool has_build_id(Dwfl_Module *module, const char *expected) {
    const unsigned char *bits;
    GElf_Addr address;
    int size = dwfl_module_build_id(module, &bits, &address);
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
static void index_functions(binary *file) {
    int size = dwfl_module_getsymtab(file->module);
    if (size <= 0)
        return;
    if (!(file->functions = malloc((size_t)size * sizeof *file->functions)))
        exit(EXIT_FAILURE);
    for (int at = 0; at < size; at++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *symbol =
            dwfl_module_getsym_info(file->module, at, &entry, &start, NULL, NULL, NULL);
        if (symbol && *symbol && GELF_ST_TYPE(entry.st_info) == STT_FUNC &&
            entry.st_shndx != SHN_UNDEF)
            file->functions[file->count++] =
                (function){start, start + (entry.st_size ? entry.st_size : 1), symbol};
    }
    qsort(file->functions, file->count, sizeof *file->functions, compare_functions);
}

static void close_binary(binary *file) {
    dwfl_end(file->session);
    free(file->functions);
    *file = (binary){0};
}

static void open_binary(binary *file, const char *path, const char *build_id) {
    /* This looks in /usr/lib/debug only. The standard search would ask debuginfod servers too. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    if (!(file->session = dwfl_begin(&callbacks)))
        exit(EXIT_FAILURE);
    file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    if (file->module && has_build_id(file->module, build_id))
        index_functions(file);
    else
        file->module = NULL;
}

/* As C++ or Fortran source has it. */
static void print_demangled(const char *symbol) {
    static const char separator[] = "_MOD_"; /* gfortran's __module_MOD_procedure */
    char *plain = strndup(symbol, strcspn(symbol, "@"));
    if (!plain)
        exit(EXIT_FAILURE);
    char *cxx = strncmp(plain, "_Z", 2) == 0 ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    const char *in_module = strncmp(plain, "__", 2) == 0 ? strstr(plain + 2, separator) : NULL;
    if (in_module)
        printf("%.*s::%s", (int)(in_module - plain - 2), plain + 2, in_module + strlen(separator));
    else
        fputs(cxx ? cxx : plain, stdout);
    free(cxx);
    free(plain);
}

static void print_function(const binary *file, uint64_t offset) {
    size_t low = 0;
    for (size_t high = file->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (file->functions[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && offset < file->functions[low - 1].end)
        print_demangled(file->functions[low - 1].symbol);
}

static void print_line(Dwfl_Module *module, uint64_t offset) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, offset, &bias);
    /* Clang leaves out the index of addresses. */
    if (!unit || dwarf_haspc(unit, offset - bias) <= 0)
        for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
            if (dwarf_haspc(unit, offset - bias) > 0)
                break;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, offset - bias) : NULL;
    const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (source && dwarf_lineno(line, &number) == 0)
        printf("%s:%d", source, number);
}

int main(void) {
    binary file = {0};
    char *question = NULL;
    size_t capacity = 0;
    while (getdelim(&question, &capacity, '\0', stdin) > 0) {
        char *path = strchr(question, ' ');
        if (*question == TALP_ASK_MODULE && path) {
            /* What is answered so far outlives a crash on the next file. */
            fflush(stdout);
            *path++ = '\0';
            close_binary(&file);
            open_binary(&file, path, question + 1);
            fputs(file.module ? "read" : "", stdout);
        } else if (*question == TALP_ASK_FUNCTION) {
            print_function(&file, strtoull(question + 1, NULL, 16));
        } else if (*question == TALP_ASK_LINE && file.module) {
            print_line(file.module, strtoull(question + 1, NULL, 16));
        }
        putchar('\0');
    }
    close_binary(&file);
    free(question);
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
