/* Aggregates records as they come, in memory proportional to the groups. */
#ifndef TALP_QUERY_GROUPS_H
#define TALP_QUERY_GROUPS_H

#include "src/report/query/calql.h"

typedef struct talp_aggregate talp_aggregate;
typedef struct talp_group_figure talp_group_figure;

typedef struct {
    talp_catalog *catalog;
    const talp_calql *query;
    talp_aggregate *aggregates;
    size_t aggregate_count;
    talp_trie keys;
    uint32_t *group_of_key; /* from 1, by the key's node; 0 where no key ends */
    size_t key_count;
    uint32_t *key_of_group;
    talp_group_figure *figures; /* one for each aggregate of each group */
    size_t count;
    talp_entry_list scratch;
} talp_groups;

void talp_groups_open(talp_groups *groups, talp_catalog *catalog, const talp_calql *query);
void talp_groups_close(talp_groups *groups);

/* False if a function meets a text. */
bool talp_groups_add(talp_groups *groups, talp_record record, talp_calql_error *error);

/* Call after the last record. */
void talp_groups_finish(talp_groups *groups);

/* A group's key and results, valid until the next call. Groups are in the order of their first
 * records. */
talp_record talp_groups_record(talp_groups *groups, size_t group);

/* Whether the groups keep an attribute's values apart. */
bool talp_groups_have(const talp_groups *groups, uint32_t attribute);

#endif
