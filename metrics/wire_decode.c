#include "metrics/wire.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/wire_layout.h"

enum { MAX_TABLES = 32, MAX_TEXTS = 16, MAX_COLUMNS = 255, UNKNOWN = -1 };

/* One of the stream's tables, with its columns mapped to ours. */
typedef struct {
    bool declared;
    int table;
    int text_count;
    int column_count;
    short text[MAX_TEXTS];
    short field[MAX_COLUMNS];
} stream_table;

typedef struct {
    const unsigned char *at;
    const unsigned char *end;
    bool damaged;
    stream_table tables[MAX_TABLES];
    int64_t tree_rows;   /* read so far */
    int64_t *tree_index; /* their indexes in the profile */
} decoder;

static uint64_t take_unsigned(decoder *in) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        unsigned char byte = *in->at++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    in->damaged = true;
    return 0;
}

static const char *take_text(decoder *in) {
    const unsigned char *start = in->at;
    const unsigned char *stop = memchr(start, 0, (size_t)(in->end - start));
    if (!stop) {
        in->damaged = true;
        return "";
    }
    in->at = stop + 1;
    return (const char *)start;
}

static double take_value(decoder *in) {
    uint64_t tag = take_unsigned(in);
    if (tag >= TALP_VALUE_WHOLE)
        return (double)(tag - TALP_VALUE_WHOLE);
    if (tag != TALP_VALUE_BITS)
        return tag == TALP_VALUE_NAN ? NAN : INFINITY;
    uint64_t bits = take_unsigned(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int find_table(const char *name) {
    for (int table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
        if (strcmp(talp_tables[table].name, name) == 0)
            return table;
    return UNKNOWN;
}

static bool number_is_path(int table) {
    return table != UNKNOWN && talp_tables[table].number_is_path;
}

static int find_text(int table, const char *name) {
    for (int text = 0; table != UNKNOWN && text < talp_table_text_count(table); text++)
        if (strcmp(talp_tables[table].texts[text], name) == 0)
            return text;
    return UNKNOWN;
}

static bool take_table(decoder *in) {
    uint64_t id = take_unsigned(in);
    if (id >= MAX_TABLES)
        return false;
    stream_table *declared = &in->tables[id];
    *declared = (stream_table){.declared = true, .table = find_table(take_text(in))};
    for (const char *name; *(name = take_text(in));) {
        if (declared->text_count == MAX_TEXTS)
            return false;
        declared->text[declared->text_count++] = (short)find_text(declared->table, name);
    }
    for (const char *key; *(key = take_text(in));) {
        if (declared->column_count == MAX_COLUMNS)
            return false;
        declared->field[declared->column_count++] = (short)talp_field_find(key);
    }
    return true;
}

/* Returns the row's origin, or -1 if the row is impossible. */
static int take_row(decoder *in, const stream_table *declared, talp_row *row) {
    talp_row_clear(row);
    uint64_t origin = take_unsigned(in);
    row->number = (int64_t)(take_unsigned(in) - 1);
    for (int text = 0; text < declared->text_count; text++) {
        const char *value = take_text(in);
        if (declared->text[text] != UNKNOWN)
            row->texts[declared->text[text]] = value;
    }
    for (int column = 0; column < declared->column_count; column++) {
        double value = take_value(in);
        if (declared->field[column] != UNKNOWN)
            row->value[declared->field[column]] = value;
    }
    bool orphan = number_is_path(declared->table) && row->number >= in->tree_rows;
    return origin > INT_MAX || row->number < -1 || orphan ? -1 : (int)origin;
}

/* Without a profile, only checks the records. */
static talp_wire_status take_records(decoder *in, talp_profile *profile, talp_table_set tables) {
    in->tree_rows = 0;
    for (;;) {
        uint64_t record = take_unsigned(in);
        if (in->damaged || record >= TALP_RECORD_ROW + MAX_TABLES)
            return TALP_WIRE_DAMAGED;
        if (record == TALP_RECORD_END)
            return in->at == in->end ? TALP_WIRE_OK : TALP_WIRE_DAMAGED;
        if (record == TALP_RECORD_TABLE) {
            in->damaged |= !take_table(in);
            continue;
        }
        const stream_table *declared = &in->tables[record - TALP_RECORD_ROW];
        talp_row row;
        int origin = declared->declared ? take_row(in, declared, &row) : -1;
        if (origin < 0)
            return TALP_WIRE_DAMAGED;
        bool in_tree = declared->table == TALP_T_TREE;
        in->tree_rows += in_tree;
        if (!profile || declared->table == UNKNOWN || !(tables & TALP_TABLE_BIT(declared->table)))
            continue;
        if (number_is_path(declared->table) && row.number >= 0)
            row.number = in->tree_index[row.number];
        int64_t index = talp_profile_add(profile, declared->table, &row, origin);
        if (index < 0)
            return TALP_WIRE_NO_MEMORY;
        if (in_tree)
            in->tree_index[in->tree_rows - 1] = index;
    }
}

talp_wire_status talp_wire_merge(talp_profile *profile, const void *bytes, size_t size,
                                 talp_table_set tables) {
    if (size < sizeof TALP_WIRE_MAGIC ||
        memcmp(bytes, TALP_WIRE_MAGIC, sizeof TALP_WIRE_MAGIC) != 0)
        return TALP_WIRE_FOREIGN;
    const unsigned char *start = bytes;
    decoder in = {.at = start + sizeof TALP_WIRE_MAGIC, .end = start + size};
    if (take_unsigned(&in) > TALP_FORMAT_VERSION)
        return TALP_WIRE_NEWER;

    const unsigned char *records = in.at;
    talp_wire_status status = take_records(&in, NULL, 0);
    if (status != TALP_WIRE_OK)
        return status;
    in.at = records;
    in.tree_index = calloc((size_t)in.tree_rows + 1, sizeof *in.tree_index);
    status = in.tree_index ? take_records(&in, profile, tables) : TALP_WIRE_NO_MEMORY;
    free(in.tree_index);
    return status;
}

const char *talp_wire_status_text(talp_wire_status status) {
    static const char *const texts[] = {
        [TALP_WIRE_OK] = "no error",
        [TALP_WIRE_FOREIGN] = "not talp's saved measurements",
        [TALP_WIRE_NEWER] = "saved by a newer version of talp",
        [TALP_WIRE_DAMAGED] = "cut short or damaged",
        [TALP_WIRE_NO_MEMORY] = "out of memory",
    };
    return texts[status];
}
