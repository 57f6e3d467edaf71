#include "output/caliper/stream.h"

#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "output/number.h"

enum { NAME_ATTRIBUTE = 8, PROPERTIES_ATTRIBUTE = 10, FIRST_FREE_ID = 12, SKIP_EVENTS = 64 };

static void put_id(FILE *out, const char *before, talp_cali_id id) {
    fputs(before, out);
    fputs(talp_format_integer((double)id).text, out);
}

talp_cali_id talp_cali_stream_node(talp_cali_stream *stream, talp_cali_id attribute,
                                   const char *text, talp_cali_id parent) {
    put_id(stream->out, "__rec=node,id=", stream->next_id);
    put_id(stream->out, ",attr=", attribute);
    fputs(",data=", stream->out);
    talp_put_cali(stream->out, text);
    if (parent)
        put_id(stream->out, ",parent=", parent);
    fputc('\n', stream->out);
    return stream->next_id++;
}

/* The name under which no attribute has been declared yet; NULL without memory. */
static const char *claim_name(talp_cali_stream *stream, const char *prefix, const char *name) {
    char *whole;
    if (asprintf(&whole, "%s%s", prefix, name) < 0)
        return NULL;
    while (talp_string_pool_find(&stream->names, whole)) {
        char *taken = whole;
        int length = asprintf(&whole, TALP_CALI_CLASH_PREFIX "%s", taken);
        free(taken);
        if (length < 0)
            return NULL;
    }
    const char *kept = talp_string_pool_add(&stream->names, whole);
    free(whole);
    return kept;
}

talp_cali_id talp_cali_stream_attribute(talp_cali_stream *stream, talp_cali_declaration attribute) {
    const char *name = claim_name(stream, attribute.prefix ? attribute.prefix : "", attribute.name);
    stream->failed |= !name;
    talp_cali_id chain = attribute.type;
    if (attribute.unit)
        chain = talp_cali_stream_node(stream, stream->unit, attribute.unit, chain);
    if (attribute.alias)
        chain = talp_cali_stream_node(stream, stream->alias, attribute.alias, chain);
    chain = talp_cali_stream_node(stream, PROPERTIES_ATTRIBUTE,
                                  talp_format_integer(attribute.properties).text, chain);
    return talp_cali_stream_node(stream, NAME_ATTRIBUTE, name ? name : "", chain);
}

talp_cali_id talp_cali_stream_rank(talp_cali_stream *stream) {
    enum { VALUE_OF_THE_PROCESS = 77 };
    return talp_cali_stream_attribute(stream,
                                      (talp_cali_declaration){.name = TALP_CALI_RANK,
                                                              .type = TALP_CALI_INT_NODE,
                                                              .properties = VALUE_OF_THE_PROCESS});
}

struct talp_cali_kind {
    const char *name;
    talp_cali_id attribute;
};

talp_cali_id talp_cali_stream_kind(talp_cali_stream *stream, talp_cali_kinds *kinds,
                                   const char *name) {
    for (size_t at = 0; at < kinds->count; at++)
        if (strcmp(kinds->items[at].name, name) == 0)
            return kinds->items[at].attribute;
    struct talp_cali_kind *items = realloc(kinds->items, (kinds->count + 1) * sizeof *items);
    stream->failed |= !items;
    if (!items)
        return 0;
    talp_cali_declaration nested = {
        .name = name, .type = TALP_CALI_STRING_NODE, .properties = TALP_CALI_AS_PATH};
    items[kinds->count] = (struct talp_cali_kind){name, talp_cali_stream_attribute(stream, nested)};
    kinds->items = items;
    return items[kinds->count++].attribute;
}

void talp_cali_stream_begin(talp_cali_stream *stream, FILE *out) {
    /* Readers have the first three built in, and make the last out of the nested attributes. */
    static const char *const reserved[] = {"cali.attribute.name", "cali.attribute.type",
                                           "cali.attribute.prop", "path"};
    *stream = (talp_cali_stream){.out = out, .next_id = FIRST_FREE_ID};
    for (size_t at = 0; at < sizeof reserved / sizeof *reserved; at++)
        stream->failed |= !talp_string_pool_add(&stream->names, reserved[at]);
    talp_cali_declaration about = {.type = TALP_CALI_STRING_NODE, .properties = SKIP_EVENTS};
    about.name = "attribute.alias";
    stream->alias = talp_cali_stream_attribute(stream, about);
    about.name = "attribute.unit";
    stream->unit = talp_cali_stream_attribute(stream, about);
}

void talp_cali_stream_record(talp_cali_stream *stream, talp_cali_id node, talp_cali_id other_node,
                             const talp_cali_entry *entries, size_t count) {
    FILE *out = stream->out;
    fputs("__rec=ctx", out);
    if (node || other_node)
        fputs(",ref", out);
    if (node)
        put_id(out, "=", node);
    if (other_node)
        put_id(out, "=", other_node);
    fputs(",attr", out);
    for (size_t at = 0; at < count; at++)
        put_id(out, "=", entries[at].attribute);
    fputs(",data", out);
    for (size_t at = 0; at < count; at++) {
        fputc('=', out);
        talp_put_cali(out, entries[at].text);
    }
    fputc('\n', out);
}

talp_cali_type_node talp_cali_type_node_of(const char *type) {
    static const char *const names[] = {[TALP_CALI_INT_NODE] = "int",
                                        [TALP_CALI_UINT_NODE] = "uint",
                                        [TALP_CALI_DOUBLE_NODE] = "double",
                                        [TALP_CALI_BOOL_NODE] = "bool"};
    for (size_t node = 0; node < sizeof names / sizeof *names; node++)
        if (names[node] && strcmp(names[node], type) == 0)
            return (talp_cali_type_node)node;
    return TALP_CALI_STRING_NODE;
}

bool talp_cali_stream_end(talp_cali_stream *stream, const talp_cali_globals *globals) {
    talp_cali_id chain = 0;
    talp_cali_global global;
    for (size_t index = 0; talp_cali_globals_get(globals, index, &global); index++) {
        talp_cali_id attribute = talp_cali_stream_attribute(
            stream, (talp_cali_declaration){.name = global.name,
                                            .type = talp_cali_type_node_of(global.type),
                                            .properties = TALP_CALI_AS_GLOBAL});
        chain = talp_cali_stream_node(stream, attribute, global.value, chain);
    }
    if (chain) {
        put_id(stream->out, "__rec=globals,ref=", chain);
        fputc('\n', stream->out);
    }
    talp_string_pool_free(&stream->names);
    return !stream->failed;
}
