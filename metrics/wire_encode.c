#include "metrics/wire.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/attachments.h"
#include "metrics/wire_layout.h"

static void flush(talp_encoder *encoder) {
    if (!encoder->failed && !encoder->sink(encoder->context, encoder->pending, encoder->used))
        encoder->failed = true;
    encoder->used = 0;
}

/* Where the next bytes go, with room for that many. */
static unsigned char *room_for(talp_encoder *encoder, size_t size) {
    if (sizeof encoder->pending - encoder->used < size)
        flush(encoder);
    return encoder->pending + encoder->used;
}

/* The write_ functions return the end of what they wrote. */
static unsigned char *write_unsigned(unsigned char *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (unsigned char)(number | 0x80);
    *at++ = (unsigned char)number;
    return at;
}

/* Most are small whole numbers, for which no branch is taken. */
static unsigned char *write_value(unsigned char *at, double value) {
    const uint64_t bits_of_2_to_62 = (uint64_t)(1023 + 62) << 52;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (__builtin_expect(bits < bits_of_2_to_62 && value <= (double)(int64_t)value, 1)) {
        uint64_t tag = TALP_VALUE_WHOLE + (uint64_t)(int64_t)value;
        if (__builtin_expect(tag >= 0x80, 0))
            return write_unsigned(at, tag);
        *at = (unsigned char)tag;
        return at + 1;
    }
    if (isnan(value))
        return write_unsigned(at, TALP_VALUE_NAN);
    if (value == INFINITY || value == 0)
        return write_unsigned(at, value == 0 ? TALP_VALUE_WHOLE : TALP_VALUE_INFINITY);
    return write_unsigned(write_unsigned(at, TALP_VALUE_BITS), bits);
}

static void put_unsigned(talp_encoder *encoder, uint64_t number) {
    unsigned char *end = write_unsigned(room_for(encoder, TALP_WIRE_VALUE_BYTES), number);
    encoder->used = (size_t)(end - encoder->pending);
}

static void put_text(talp_encoder *encoder, const char *text) {
    for (size_t left = strlen(text) + 1; left > 0;) {
        size_t size = left < sizeof encoder->pending ? left : sizeof encoder->pending;
        memcpy(room_for(encoder, size), text, size);
        encoder->used += size;
        text += size;
        left -= size;
    }
}

static void put_values(talp_encoder *encoder, const talp_field_list *fields, const double *values) {
    unsigned char *at = room_for(encoder, (size_t)fields->count * TALP_WIRE_VALUE_BYTES);
    for (int column = 0, count = fields->count; column < count; column++)
        at = write_value(at, values[fields->field[column]]);
    encoder->used = (size_t)(at - encoder->pending);
}

static void declare(talp_encoder *encoder, talp_table_id table) {
    encoder->declared |= TALP_TABLE_BIT(table);
    put_unsigned(encoder, TALP_RECORD_TABLE);
    put_unsigned(encoder, table);
    put_text(encoder, talp_tables[table].name);
    for (int text = 0; text < talp_table_text_count(table); text++)
        put_text(encoder, talp_tables[table].texts[text]);
    put_text(encoder, "");
    encoder->sent[table] = talp_table_measured_fields(table);
    for (int column = 0; column < encoder->sent[table].count; column++)
        put_text(encoder, talp_fields[encoder->sent[table].field[column]].key);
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
    for (int text = 0, count = talp_table_text_count(table); text < count; text++)
        put_text(encoder, row->texts[text]);
    put_values(encoder, &encoder->sent[table], row->value);
    encoder->tree_rows += table == TALP_T_TREE;
}

void talp_encoder_attach(talp_encoder *encoder, int part, const char *text) {
    if (!(encoder->declared & TALP_TABLE_BIT(TALP_ATTACHMENTS))) {
        encoder->declared |= TALP_TABLE_BIT(TALP_ATTACHMENTS);
        put_unsigned(encoder, TALP_RECORD_TABLE);
        put_unsigned(encoder, TALP_ATTACHMENTS);
        put_text(encoder, "attachments");
        put_text(encoder, "text");
        put_text(encoder, "");
        put_text(encoder, "");
    }
    put_unsigned(encoder, TALP_RECORD_ROW + TALP_ATTACHMENTS);
    put_unsigned(encoder, (uint64_t)encoder->origin);
    put_unsigned(encoder, (uint64_t)part + 1);
    put_text(encoder, text);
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

bool talp_bytes_reserve(talp_bytes *buffer, size_t size) {
    if (buffer->data && buffer->capacity - buffer->size >= size)
        return true;
    size_t capacity = 2 * buffer->size + size + 1;
    unsigned char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool talp_bytes_append(void *context, const void *bytes, size_t size) {
    talp_bytes *buffer = context;
    if (!talp_bytes_reserve(buffer, size))
        return false;
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}
