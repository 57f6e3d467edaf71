#include "metrics/wire.h"

#include <limits.h>
#include <string.h>

#include "metrics/attachments.h"
#include "metrics/wire_layout.h"

enum { UNKNOWN = -1 };

static bool damaged(talp_decoder *in) {
    in->status = TALP_WIRE_DAMAGED;
    return false;
}

/* These move a cursor that the caller can keep in a register. */
static inline uint64_t read_unsigned(talp_decoder *in, const unsigned char **at) {
    if (*at < in->end && **at < 0x80)
        return *(*at)++;
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && *at < in->end; shift += 7) {
        unsigned char byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    damaged(in);
    return 0;
}

static inline double read_value(talp_decoder *in, const unsigned char **at) {
    if (__builtin_expect(*at < in->end && (signed char)**at >= TALP_VALUE_WHOLE, 1))
        return *(*at)++ - TALP_VALUE_WHOLE;
    uint64_t tag = read_unsigned(in, at);
    if (tag >= TALP_VALUE_WHOLE)
        return (double)(int64_t)(tag - TALP_VALUE_WHOLE);
    if (tag != TALP_VALUE_BITS)
        return tag == TALP_VALUE_NAN ? NAN : INFINITY;
    uint64_t bits = read_unsigned(in, at);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t take_unsigned(talp_decoder *in) {
    return read_unsigned(in, &in->at);
}

static const char *take_text(talp_decoder *in) {
    const unsigned char *start = in->at;
    const unsigned char *stop = memchr(start, 0, (size_t)(in->end - start));
    if (!stop) {
        damaged(in);
        return "";
    }
    in->at = stop + 1;
    return (const char *)start;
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

static bool take_table(talp_decoder *in) {
    uint64_t id = take_unsigned(in);
    if (id >= TALP_WIRE_MAX_TABLES)
        return damaged(in);
    talp_wire_table *declared = &in->tables[id];
    *declared = (talp_wire_table){.declared = true, .table = talp_table_find(take_text(in))};
    in->row_table = NULL;
    for (const char *name; *(name = take_text(in));) {
        if (declared->text_count == TALP_WIRE_MAX_TEXTS)
            return damaged(in);
        declared->text[declared->text_count++] = (short)find_text(declared->table, name);
    }
    for (const char *key; *(key = take_text(in));) {
        if (declared->column_count == TALP_WIRE_MAX_COLUMNS)
            return damaged(in);
        declared->field[declared->column_count++] = (short)talp_field_find(key);
    }
    return true;
}

static bool take_row(talp_decoder *in, const talp_wire_table *declared) {
    talp_row *row = &in->row;
    if (declared != in->row_table)
        talp_row_clear(row);
    in->row_table = declared;
    uint64_t origin = take_unsigned(in);
    row->number = (int64_t)(take_unsigned(in) - 1);
    for (int text = 0; text < declared->text_count; text++) {
        const char *value = take_text(in);
        if (declared->text[text] != UNKNOWN)
            row->texts[declared->text[text]] = value;
    }
    const unsigned char *at = in->at;
    for (const short *field = declared->field, *end = field + declared->column_count; field < end;
         field++) {
        double value = read_value(in, &at);
        if (__builtin_expect(*field != UNKNOWN, 1))
            row->value[*field] = value;
    }
    in->at = at;
    bool orphan = number_is_path(declared->table) && row->number >= in->tree_rows;
    if (!declared->declared || origin > INT_MAX || row->number < -1 || orphan)
        return damaged(in);
    in->origin = (int)origin;
    in->tree_rows += declared->table == TALP_T_TREE;
    return in->status == TALP_WIRE_OK;
}

void talp_decoder_begin(talp_decoder *decoder, const void *bytes, size_t size) {
    *decoder = (talp_decoder){.status = TALP_WIRE_FOREIGN};
    if (size < sizeof TALP_WIRE_MAGIC ||
        memcmp(bytes, TALP_WIRE_MAGIC, sizeof TALP_WIRE_MAGIC) != 0)
        return;
    decoder->status = TALP_WIRE_OK;
    decoder->at = (const unsigned char *)bytes + sizeof TALP_WIRE_MAGIC;
    decoder->end = (const unsigned char *)bytes + size;
    if (take_unsigned(decoder) > TALP_FORMAT_VERSION)
        decoder->status = TALP_WIRE_NEWER;
}

bool talp_decoder_next(talp_decoder *decoder, talp_table_set tables) {
    while (decoder->status == TALP_WIRE_OK) {
        decoder->row_start = decoder->at;
        uint64_t record = take_unsigned(decoder);
        if (record >= TALP_RECORD_ROW + TALP_WIRE_MAX_TABLES ||
            (record == TALP_RECORD_END && decoder->at != decoder->end))
            return damaged(decoder);
        if (record == TALP_RECORD_END)
            return false;
        if (record == TALP_RECORD_TABLE) {
            take_table(decoder);
            continue;
        }
        const talp_wire_table *declared = &decoder->tables[record - TALP_RECORD_ROW];
        if (!take_row(decoder, declared))
            continue;
        if (record == TALP_RECORD_ROW + TALP_ATTACHMENTS && declared->text_count == 1 &&
            tables == TALP_TABLE_BIT(TALP_ATTACHMENTS))
            return true;
        if (declared->table != UNKNOWN && (tables & TALP_TABLE_BIT(declared->table))) {
            decoder->table = declared->table;
            return true;
        }
    }
    return false;
}

const char *talp_decoder_next_attachment(talp_decoder *decoder) {
    if (!talp_decoder_next(decoder, TALP_TABLE_BIT(TALP_ATTACHMENTS)))
        return NULL;
    const unsigned char *at = decoder->row_start;
    for (int numbers = 0; numbers < 3; numbers++)
        read_unsigned(decoder, &at);
    return (const char *)at;
}

void talp_decoder_return_to(talp_decoder *decoder, const unsigned char *row_start) {
    decoder->at = row_start;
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
