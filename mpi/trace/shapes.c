#include "mpi/trace/shapes.h"

#include <strings.h>

#include "mpi/trace/file_shapes.h"

typedef struct {
    char name[sizeof "Intercomm_create_from_groups"];
    bool has_twins;
    talp_mpi_shape shape;
} named_shape;

static const named_shape rows[] = {
#define FAMILY(name, ...) {#name, true, {.row = TALP_ROW_##name, __VA_ARGS__}},
#define SINGLE(name, ...) {#name, false, {.row = TALP_ROW_##name, __VA_ARGS__}},
#include "mpi/trace/shapes.def"
};

static bool find_in_row(const named_shape *row, const char *name, talp_mpi_shape *shape) {
    size_t length = strlen(row->name);
    bool is_prefix = strncmp(name, row->name, length) == 0;
    if (is_prefix && !name[length])
        *shape = row->shape;
    else if (row->has_twins && name[0] == 'I' && strcasecmp(name + 1, row->name) == 0)
        *shape = talp_mpi_twin_of(row->shape, TALP_TRACE_REQUEST);
    else if (row->has_twins && is_prefix && strcmp(name + length, "_init") == 0)
        *shape = talp_mpi_twin_of(row->shape, TALP_TRACE_PERSISTENT);
    else
        return false;
    return true;
}

talp_mpi_shape talp_mpi_shape_of(const char *name, const char *category) {
    talp_mpi_shape shape;
    name = talp_mpi_file_row_name(name + strlen("MPI_"));
    for (size_t at = 0; at < sizeof rows / sizeof *rows; at++)
        if (find_in_row(&rows[at], name, &shape))
            return shape;
    return (talp_mpi_shape){.meaning = strcmp(category, "management") == 0 ? TALP_SHAPE_LOCAL
                                       : strcmp(category, "polling") == 0  ? TALP_SHAPE_KEPT_POLL
                                                                           : TALP_SHAPE_KEPT};
}
