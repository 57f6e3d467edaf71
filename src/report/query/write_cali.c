#include <string.h>

#include "src/report/query/write.h"

/* In the writer's trie, an entry's attribute is that attribute's id in the file. The built-in type
 * nodes are roots there, but are never written. */
static uint32_t id_of(const talp_query_writer *writer, uint32_t node) {
    const talp_entry *entry = &writer->cali_nodes.nodes[node].entry;
    return entry->attribute == TALP_CALI_TYPE_NODE ? (uint32_t)entry->integer
                                                   : node - 1 + TALP_CALI_FIRST_FREE_ID;
}

static uint32_t define(talp_query_writer *writer, uint32_t parent, uint32_t attribute_id,
                       talp_entry entry) {
    uint32_t known = writer->cali_nodes.count;
    entry = talp_catalog_keep(writer->columns.catalog, entry);
    entry.attribute = attribute_id;
    uint32_t node = talp_trie_child(&writer->cali_nodes, parent, &entry);
    if (node <= known || attribute_id == TALP_CALI_TYPE_NODE)
        return node;
    talp_number digits;
    talp_cali_put_node(writer->out, id_of(writer, node), attribute_id,
                       talp_entry_text(&entry, &digits),
                       parent ? (talp_cali_id)id_of(writer, parent) : TALP_CALI_NO_PARENT);
    return node;
}

/* The attribute's own type, unless files disagree on it and this value does not fit. */
static uint8_t type_for(const talp_attribute *attribute, const talp_entry *entry) {
    uint8_t type = attribute->type;
    switch (entry->kind) {
    case TALP_ENTRY_TEXT:
        return type == TALP_CALI_INT_NODE || type == TALP_CALI_UINT_NODE ||
                       type == TALP_CALI_DOUBLE_NODE
                   ? TALP_CALI_STRING_NODE
                   : type;
    case TALP_ENTRY_INTEGER:
        return type == TALP_CALI_UINT_NODE && entry->integer >= 0 ? type : TALP_CALI_INT_NODE;
    case TALP_ENTRY_LARGE:
        return TALP_CALI_UINT_NODE;
    default:
        return TALP_CALI_DOUBLE_NODE;
    }
}

static const char *label_in_query(const talp_query_writer *writer, uint32_t attribute,
                                  uint32_t label) {
    for (TALP_EACH_TERM(term, writer->columns.query, TALP_CALQL_SELECT)) {
        const char *text = label == TALP_ATTRIBUTE_ALIAS  ? term->alias
                           : label == TALP_ATTRIBUTE_UNIT ? term->unit
                                                          : NULL;
        if (text && term->result == attribute)
            return text;
    }
    return NULL;
}

static uint32_t declare(talp_query_writer *writer, const talp_entry *entry, bool with_metadata);

static uint32_t define_metadata(talp_query_writer *writer, uint32_t node, uint32_t attribute) {
    talp_catalog *catalog = writer->columns.catalog;
    const talp_entry_list *metadata = &catalog->attributes[attribute].metadata;
    for (size_t at = 0; at < metadata->count; at++) {
        const talp_entry *entry = &metadata->entries[at];
        /* Those of events hold ids, which mean nothing in the new file. */
        if (!label_in_query(writer, attribute, entry->attribute) &&
            !strstr(catalog->attributes[entry->attribute].name, "cali.event."))
            node = define(writer, node, declare(writer, entry, false), *entry);
    }
    for (uint32_t label = TALP_ATTRIBUTE_ALIAS; label <= TALP_ATTRIBUTE_UNIT; label++) {
        talp_entry entry = {.attribute = label, .text = label_in_query(writer, attribute, label)};
        if (entry.text)
            node = define(writer, node, declare(writer, &entry, false), entry);
    }
    return node;
}

/* The id of the entry's attribute. */
static uint32_t declare(talp_query_writer *writer, const talp_entry *entry, bool with_metadata) {
    const talp_attribute *attribute = &writer->columns.catalog->attributes[entry->attribute];
    uint8_t type = type_for(attribute, entry);
    for (size_t *count = &writer->cali_declaration_count; *count <= entry->attribute; ++*count) {
        writer->cali_declarations =
            talp_array_grow(writer->cali_declarations, *count, sizeof *writer->cali_declarations);
        writer->cali_declarations[*count] = (talp_written_attribute){0};
    }
    talp_written_attribute known = writer->cali_declarations[entry->attribute];
    if (known.id && known.type == type)
        return known.id;
    uint32_t node = define(writer, 0, TALP_CALI_TYPE_NODE, talp_entry_of_number(0, type, true));
    if (with_metadata)
        node = define_metadata(writer, node, entry->attribute);
    node = define(writer, node, TALP_CALI_PROPERTIES_NODE,
                  talp_entry_of_number(0, attribute->properties, true));
    node = define(writer, node, TALP_CALI_NAME_NODE, (talp_entry){.text = attribute->name});
    writer->cali_declarations[entry->attribute] =
        (talp_written_attribute){id_of(writer, node), type};
    return id_of(writer, node);
}

static void add_immediate(talp_query_writer *writer, size_t count, uint32_t id,
                          const talp_entry *entry) {
    if (count == writer->immediate_room)
        writer->immediates = talp_array_grow(writer->immediates, writer->immediate_room++,
                                             sizeof *writer->immediates);
    talp_cali_immediate *added = &writer->immediates[count];
    const char *text = talp_entry_text(entry, &added->value.number);
    added->attribute = id;
    added->value.text = entry->kind == TALP_ENTRY_TEXT ? text : NULL;
}

void talp_query_write_cali(talp_query_writer *writer, const char *kind, talp_record record) {
    const talp_catalog *catalog = writer->columns.catalog;
    size_t count = 0;
    uint32_t path = 0;
    uint32_t others = 0;
    for (size_t at = 0; at < record.count; at++) {
        talp_entry entry = record.entries[at];
        if (entry.derived || (entry.attribute >= TALP_ATTRIBUTE_NAME &&
                              entry.attribute <= TALP_ATTRIBUTE_PROPERTIES))
            continue;
        uint32_t id = declare(writer, &entry, true);
        if (talp_catalog_has(catalog, entry.attribute, TALP_PROPERTY_NESTED))
            path = define(writer, path, id, entry);
        else if (talp_catalog_has(catalog, entry.attribute, TALP_PROPERTY_AS_VALUE))
            add_immediate(writer, count++, id, &entry);
        else
            others = define(writer, others, id, entry);
    }
    talp_cali_put_record(writer->out, kind, path ? id_of(writer, path) : 0,
                         others ? id_of(writer, others) : 0, writer->immediates, count);
}
