/* Symbols as people know their functions. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/code/binary.h"
#include "src/report/support.h"

/* From the Itanium C++ ABI, whose header is for C++ alone. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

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

char *talp_function_name(const char *symbol) {
    /* Copies and outlined parts are called solve.constprop.0 and solve._omp_fn.1. */
    size_t length = strcspn(symbol, ".");
    char *name = talp_allocated(length ? strndup(symbol, length) : strdup(symbol));
    const char *fortran = strncmp(name, "__", 2) == 0 ? strstr(name + 2, "_MOD_") : NULL;
    char *signature = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (!signature && !fortran)
        return name;
    char *readable = signature ? bare_name(signature)
                               : talp_printed("%.*s::%s", (int)(fortran - name - 2), name + 2,
                                              fortran + strlen("_MOD_"));
    free(signature);
    free(name);
    return readable;
}
