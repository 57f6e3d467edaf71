/* The attributes that the files declare or the query names. A name is one attribute in all files.
 */
#ifndef TALP_QUERY_CATALOG_H
#define TALP_QUERY_CATALOG_H

#include "output/caliper/cali.h"
#include "src/report/query/trie.h"

/* The indexes that every catalog begins with. */
enum {
    TALP_ATTRIBUTE_PATH, /* stands for all nested attributes together */
    TALP_ATTRIBUTE_NAME,
    TALP_ATTRIBUTE_TYPE,
    TALP_ATTRIBUTE_PROPERTIES,
    TALP_ATTRIBUTE_ALIAS,
    TALP_ATTRIBUTE_UNIT,
    TALP_ATTRIBUTE_FIXED_COUNT,
};

/* As it was first declared. */
typedef struct {
    const char *name;
    bool declared; /* by a file */
    uint8_t type;
    uint32_t properties;
    talp_entry_list metadata; /* such as its alias and unit */
} talp_attribute;

typedef struct {
    talp_attribute *attributes;
    uint32_t count;
    talp_trie names;
    talp_string_pool texts;
    uint32_t *declared; /* their indexes, in the order of their declarations */
    size_t declared_count;
} talp_catalog;

void talp_catalog_open(talp_catalog *catalog);
void talp_catalog_close(talp_catalog *catalog);

/* The index for a name, which is added if need be. This moves the attributes. */
uint32_t talp_catalog_index(talp_catalog *catalog, const char *name);

/* An entry whose text is in the pool. */
talp_entry talp_catalog_text(talp_catalog *catalog, uint32_t attribute, const char *text);

/* The entry in a form that outlasts the reader's line. */
talp_entry talp_catalog_keep(talp_catalog *catalog, talp_entry entry);

/* An attribute's TALP_ATTRIBUTE_ALIAS or TALP_ATTRIBUTE_UNIT, or NULL. */
const char *talp_catalog_label(const talp_catalog *catalog, uint32_t attribute, uint32_t label);

static inline bool talp_catalog_has(const talp_catalog *catalog, uint32_t attribute,
                                    uint32_t properties) {
    return catalog->attributes[attribute].properties & properties;
}

/* Whether an entry is a value of the attribute, which may be the path. */
static inline bool talp_catalog_matches(const talp_catalog *catalog, const talp_entry *entry,
                                        uint32_t attribute) {
    return entry->attribute == attribute ||
           (attribute == TALP_ATTRIBUTE_PATH &&
            talp_catalog_has(catalog, entry->attribute, TALP_PROPERTY_NESTED));
}

#endif
