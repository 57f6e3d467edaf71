#include "src/report/code/functions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/support.h"

/* From the Itanium C++ ABI, whose header is for C++ alone. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

void talp_functions_add(talp_spans *functions, const GElf_Sym *entry, uint64_t start,
                        const char *name) {
    uint64_t size = entry->st_size ? entry->st_size : 1;
    if (name && *name && GELF_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_shndx != SHN_UNDEF)
        talp_spans_add(functions,
                       (talp_address_span){.start = start, .end = start + size, .symbol = name});
}

/* Among the symbols of one address, the one that programs call it by comes last. */
static int compare_functions(const void *left, const void *right) {
    const talp_address_span *a = left;
    const talp_address_span *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    int by_underscores = (int)strspn(b->symbol, "_") - (int)strspn(a->symbol, "_");
    int by_length = (int)strcspn(b->symbol, "@") - (int)strcspn(a->symbol, "@");
    return by_underscores ? by_underscores : by_length ? by_length : strcmp(b->symbol, a->symbol);
}

void talp_functions_sort(talp_spans *functions) {
    talp_address_span *items = functions->items;
    if (functions->count)
        qsort(items, functions->count, sizeof *items, compare_functions);
    /* Each ends where the next starts, at the latest, which leaves the aliases empty. */
    for (size_t at = 1; at < functions->count; at++)
        if (items[at - 1].end > items[at].start)
            items[at - 1].end = items[at].start;
}

const char *talp_symbol_at(const talp_spans *functions, uint64_t address) {
    const talp_address_span *function = talp_spans_find(functions, address);
    return function ? function->symbol : NULL;
}

/* Whether the signature of an operator goes on at `rest`, after the `length` bytes of `name`. */
static bool is_operator(const char *name, size_t length, const char *rest) {
    size_t word = strlen("operator");
    return length >= word && memcmp(name + length - word, "operator", word) == 0 &&
           (length == word || name[length - word - 1] == ':') && !isalnum((unsigned char)*rest) &&
           *rest != '_';
}

/* The length of the bracketed group that `text` begins with. */
static size_t group_length(const char *text) {
    size_t length = 0;
    int depth = 0;
    do {
        depth += (strchr("<({[", text[length]) != NULL) - (strchr(">)}]", text[length]) != NULL);
    } while (text[++length] && depth > 0);
    return length;
}

/* Drops the return type, the template arguments and the parameters, which can fill a page. */
static char *bare_name(const char *signature) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *name = talp_array(strlen(signature) + 1, 1);
    size_t length = 0;
    for (const char *at = signature; *at;) {
        size_t kept = 1;
        if (is_operator(name, length, at)) {
            kept = 1 + strcspn(at + 1, "(");
        } else if (strncmp(at, anonymous, strlen(anonymous)) == 0) {
            at += strlen(anonymous);
            continue;
        } else if (strchr("<([", *at)) {
            bool parameters = *at == '(';
            at += group_length(at);
            /* After them come qualifiers, and then perhaps something local to the function. */
            if (parameters && !(at = strstr(at, "::")))
                break;
            continue;
        } else if (*at == ' ') {
            at++;
            length = 0;
            continue;
        } else if (*at == '{') {
            kept = group_length(at);
        }
        memcpy(name + length, at, kept);
        length += kept;
        at += kept;
    }
    name[length] = '\0';
    return name;
}

char *talp_function_name(const char *symbol, talp_name_form form) {
    /* A version follows an @. Copies and outlined parts are solve.constprop.0, solve._omp_fn.1. */
    size_t length = strcspn(symbol, form == TALP_NAME_SHORT ? "@." : "@");
    char *name = talp_allocated(length ? strndup(symbol, length) : strdup(symbol));
    /* gfortran's symbols are __module_MOD_procedure. */
    const char *fortran = strncmp(name, "__", 2) == 0 ? strstr(name + 2, "_MOD_") : NULL;
    char *signature = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (!signature && !fortran)
        return name;
    char *readable = fortran ? talp_printed("%.*s::%s", (int)(fortran - name - 2), name + 2,
                                            fortran + strlen("_MOD_"))
                     : form == TALP_NAME_SHORT ? bare_name(signature)
                                               : talp_allocated(strdup(signature));
    free(signature);
    free(name);
    return readable;
}
