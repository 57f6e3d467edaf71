/* talp-symbols: names the addresses of samples. src/sources/sampling/symbols.h has the protocol. */
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/code/functions.h"
#include "src/sources/sampling/symbols.h"

typedef struct {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be used */
    talp_spans functions;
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

/* libdw's own search goes through the whole table for each address. */
static void index_functions(binary *file) {
    int size = dwfl_module_getsymtab(file->module);
    for (int at = 0; at < size; at++) {
        GElf_Sym entry;
        GElf_Addr start = 0;
        const char *symbol =
            dwfl_module_getsym_info(file->module, at, &entry, &start, NULL, NULL, NULL);
        talp_functions_add(&file->functions, &entry, start, symbol);
    }
    talp_functions_sort(&file->functions);
}

static void close_binary(binary *file) {
    dwfl_end(file->session);
    free(file->functions.items);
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

static void print_function(const binary *file, uint64_t offset) {
    const char *symbol = talp_symbol_at(&file->functions, offset);
    char *name = talp_function_name(symbol ? symbol : "", TALP_NAME_FULL);
    fputs(name, stdout);
    free(name);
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
