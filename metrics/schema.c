#include "metrics/schema.h"

#include <string.h>

#define IN(table) TALP_TABLE_BIT(TALP_T_##table)
#define NEEDS(source) (1U << TALP_SOURCE_##source)

const talp_field talp_fields[TALP_FIELD_COUNT] = {
#define FIELD(id, name, in_unit, rule, in_tables, ...) \
    {.key = name,                                      \
     .unit = TALP_UNIT_##in_unit,                      \
     .merge = TALP_MERGE_##rule,                       \
     .tables = (in_tables),                            \
     .description = __VA_ARGS__},
#include "metrics/fields.def"
#undef FIELD
};

const talp_table talp_tables[TALP_WIRE_TABLE_COUNT] = {
#define TABLE(id, table_name, ...) {.name = (table_name), .description = __VA_ARGS__},
#include "metrics/tables.def"
#undef TABLE
};

const char *const talp_source_names[TALP_SOURCE_COUNT] = {
    [TALP_SOURCE_MPI] = "mpi",           [TALP_SOURCE_OPENMP] = "openmp",
    [TALP_SOURCE_COUNTERS] = "counters", [TALP_SOURCE_GPU] = "gpu",
    [TALP_SOURCE_SAMPLES] = "samples",   [TALP_SOURCE_IO] = "io",
};

/* Copying a blank row compiles to a string instruction, which takes longer. */
void talp_row_clear(talp_row *row) {
    row->number = 0;
#pragma GCC unroll 16
    for (int text = 0; text < TALP_MAX_TEXTS; text++)
        row->texts[text] = "";
#define FIELD(id, ...) row->value[TALP_F_##id] = NAN;
#include "metrics/fields.def"
#undef FIELD
}

double talp_field_identity(talp_field_id field) {
    talp_merge_rule rule = talp_fields[field].merge;
    return rule == TALP_MERGE_MIN || rule == TALP_MERGE_FOLLOWS ? INFINITY : 0;
}

int talp_table_text_count(talp_table_id table) {
    int count = 0;
    while (count < TALP_MAX_TEXTS && talp_tables[table].texts[count])
        count++;
    return count;
}

static talp_field_list columns_of(talp_table_id table, bool with_derived) {
    talp_field_list columns = {0};
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (talp_table_has(table, field) &&
            (with_derived || talp_fields[field].merge != TALP_MERGE_DERIVED))
            columns.field[columns.count++] = (uint8_t)field;
    return columns;
}

talp_field_list talp_table_fields(talp_table_id table) {
    return columns_of(table, true);
}

talp_field_list talp_table_measured_fields(talp_table_id table) {
    return columns_of(table, false);
}

int talp_field_find(const char *key) {
    for (int field = 0; field < TALP_FIELD_COUNT; field++)
        if (strcmp(talp_fields[field].key, key) == 0)
            return field;
    return -1;
}

int talp_table_find(const char *name) {
    for (int table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
        if (strcmp(talp_tables[table].name, name) == 0)
            return table;
    return -1;
}
