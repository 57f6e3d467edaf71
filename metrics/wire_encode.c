#include "metrics/wire.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/wire_layout.h"

static void flush(talp_encoder *encoder) {
    if (!encoder->failed && !encoder->sink(encoder->context, encoder->pending, encoder->used))
        encoder->failed = true;
    encoder->used = 0;
}

static void put_byte(talp_encoder *encoder, unsigned char byte) {
    if (encoder->used == sizeof encoder->pending)
        flush(encoder);
    encoder->pending[encoder->used++] = byte;
}

static void put_unsigned(talp_encoder *encoder, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        put_byte(encoder, (unsigned char)(number | 0x80));
    put_byte(encoder, (unsigned char)number);
}

static void put_text(talp_encoder *encoder, const char *text) {
    do
        put_byte(encoder, (unsigned char)*text);
    while (*text++);
}

static void put_value(talp_encoder *encoder, double value) {
    if (isnan(value)) {
        put_unsigned(encoder, TALP_VALUE_NAN);
    } else if (value == INFINITY) {
        put_unsigned(encoder, TALP_VALUE_INFINITY);
    } else if (value >= 0 && value < 0x1p62 && value == (double)(int64_t)value) {
        put_unsigned(encoder, TALP_VALUE_WHOLE + (uint64_t)value);
    } else {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        put_unsigned(encoder, TALP_VALUE_BITS);
        put_unsigned(encoder, bits);
    }
}

static bool is_sent(talp_table_id table, talp_field_id field) {
    return talp_table_has(table, field) && talp_fields[field].merge != TALP_MERGE_DERIVED;
}

static void declare(talp_encoder *encoder, talp_table_id table) {
    encoder->declared |= TALP_TABLE_BIT(table);
    put_unsigned(encoder, TALP_RECORD_TABLE);
    put_unsigned(encoder, table);
    put_text(encoder, talp_tables[table].name);
    for (int text = 0; text < talp_table_text_count(table); text++)
        put_text(encoder, talp_tables[table].texts[text]);
    put_text(encoder, "");
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (is_sent(table, field))
            put_text(encoder, talp_fields[field].key);
    put_text(encoder, "");
}

void talp_encoder_begin(talp_encoder *encoder, talp_wire_sink *sink, void *context,
                        talp_table_set tables, int origin) {
    *encoder = (talp_encoder){.sink = sink, .context = context, .tables = tables, .origin = origin};
    put_text(encoder, TALP_WIRE_MAGIC);
    put_unsigned(encoder, TALP_FORMAT_VERSION);
}

void talp_encoder_row(talp_encoder *encoder, talp_table_id table, const talp_row *row) {
    if (!(encoder->tables & TALP_TABLE_BIT(table)))
        return;
    if (!(encoder->declared & TALP_TABLE_BIT(table)))
        declare(encoder, table);
    put_unsigned(encoder, TALP_RECORD_ROW + table);
    put_unsigned(encoder, (uint64_t)encoder->origin);
    put_unsigned(encoder, (uint64_t)row->number + 1);
    for (int text = 0; text < talp_table_text_count(table); text++)
        put_text(encoder, row->texts[text]);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (is_sent(table, field))
            put_value(encoder, row->value[field]);
}

void talp_encoder_profile(talp_encoder *encoder, const talp_profile *profile) {
    for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++) {
        if (!(encoder->tables & TALP_TABLE_BIT(table)))
            continue;
        for (size_t index = 0; index < talp_profile_count(profile, table); index++) {
            talp_row row;
            encoder->origin = talp_profile_get_raw(profile, table, index, &row);
            talp_encoder_row(encoder, table, &row);
        }
    }
}

bool talp_encoder_end(talp_encoder *encoder) {
    put_unsigned(encoder, TALP_RECORD_END);
    flush(encoder);
    return !encoder->failed;
}

bool talp_bytes_append(void *context, const void *bytes, size_t size) {
    talp_bytes *buffer = context;
    if (!buffer->data || buffer->capacity - buffer->size < size) {
        size_t capacity = 2 * (buffer->size + size) + 1;
        unsigned char *data = realloc(buffer->data, capacity);
        if (!data)
            return false;
        buffer->data = data;
        buffer->capacity = capacity;
    }
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}
