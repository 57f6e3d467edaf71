#include "src/report/query/catalog.h"

#include <stdlib.h>

#include "src/report/support.h"

void talp_catalog_open(talp_catalog *catalog) {
    static const char *const fixed[TALP_ATTRIBUTE_FIXED_COUNT] = {
        [TALP_ATTRIBUTE_PATH] = "path",
        [TALP_ATTRIBUTE_NAME] = "cali.attribute.name",
        [TALP_ATTRIBUTE_TYPE] = "cali.attribute.type",
        [TALP_ATTRIBUTE_PROPERTIES] = "cali.attribute.prop",
        [TALP_ATTRIBUTE_ALIAS] = "attribute.alias",
        [TALP_ATTRIBUTE_UNIT] = "attribute.unit",
    };
    *catalog = (talp_catalog){0};
    for (int at = 0; at < TALP_ATTRIBUTE_FIXED_COUNT; at++)
        talp_catalog_index(catalog, fixed[at]);
}

void talp_catalog_close(talp_catalog *catalog) {
    for (uint32_t at = 0; at < catalog->count; at++)
        free(catalog->attributes[at].metadata.entries);
    free(catalog->attributes);
    free(catalog->declared);
    talp_trie_free(&catalog->names);
    talp_string_pool_free(&catalog->texts);
}

uint32_t talp_catalog_index(talp_catalog *catalog, const char *name) {
    talp_entry key = talp_catalog_text(catalog, 0, name);
    uint32_t index = talp_trie_child(&catalog->names, 0, &key) - 1;
    if (index == catalog->count) {
        catalog->attributes =
            talp_array_grow(catalog->attributes, index, sizeof *catalog->attributes);
        catalog->attributes[catalog->count++] =
            (talp_attribute){.name = key.text,
                             .type = TALP_CALI_STRING_NODE,
                             .properties = TALP_PROPERTY_SKIP_EVENTS};
    }
    return index;
}

talp_entry talp_catalog_text(talp_catalog *catalog, uint32_t attribute, const char *text) {
    const char *kept = talp_string_pool_add(&catalog->texts, text);
    if (!kept)
        talp_out_of_memory();
    return (talp_entry){.attribute = attribute, .kind = TALP_ENTRY_TEXT, .text = kept};
}

talp_entry talp_catalog_keep(talp_catalog *catalog, talp_entry entry) {
    if (entry.borrowed)
        entry.text = talp_catalog_text(catalog, 0, entry.text).text;
    entry.borrowed = false;
    return entry;
}

const char *talp_catalog_label(const talp_catalog *catalog, uint32_t attribute, uint32_t label) {
    const talp_entry *entry =
        talp_record_find(talp_record_of(&catalog->attributes[attribute].metadata), label);
    return entry && entry->kind == TALP_ENTRY_TEXT ? entry->text : NULL;
}
