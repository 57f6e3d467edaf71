#include "mpi/trace/file_shapes.h"

#include <stdbool.h>
#include <string.h>

static bool skip(const char **name, const char *prefix) {
    bool matches = strncmp(*name, prefix, strlen(prefix)) == 0;
    *name += matches ? strlen(prefix) : 0;
    return matches;
}

const char *talp_mpi_file_row_name(const char *name) {
    const char *rest = name;
    if (!skip(&rest, "File_"))
        return name;
    skip(&rest, "i");
    bool reads = skip(&rest, "read");
    /* A split collective has its count in the call that begins it. */
    if ((!reads && !skip(&rest, "write")) || strstr(rest, "_end"))
        return name;
    if (skip(&rest, "_at"))
        return reads ? "File_read_at" : "File_write_at";
    return reads ? "File_read" : "File_write";
}
