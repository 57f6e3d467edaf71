#include "metrics/profile.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/bill.h"
#include "metrics/field_block.h"
#include "metrics/gpus.h"
#include "metrics/hash_map.h"
#include "metrics/hosts.h"
#include "metrics/job.h"
#include "metrics/packed.h"
#include "metrics/placement.h"
#include "metrics/pop.h"
#include "metrics/programs.h"
#include "metrics/rank_history.h"
#include "metrics/samples.h"
#include "metrics/string_pool.h"

/* A row's head is an array of cells: number, origin, then the table's texts. */
typedef union {
    int64_t integer;
    const char *text; /* pooled, so compared by address */
} cell;

enum { NUMBER_CELL, ORIGIN_CELL, FIRST_TEXT_CELL };
enum { RULES = TALP_MERGE_DERIVED + 1 };

/* TALP_BLOCK_ROWS rows. */
typedef struct {
    cell *heads;
    talp_field_block *columns;
} block;

typedef struct {
    talp_hash_map index; /* of row + 1; first, so that its address is the store's */
    int key_count;
    int text_count;
    talp_field_list fields; /* one for each column */
    uint8_t field_column[TALP_FIELD_COUNT];
    uint8_t columns_by_rule[TALP_FIELD_COUNT];
    uint8_t rule_begins[RULES + 1]; /* in that list */

    block *blocks; /* all zero until they are needed */
    size_t count;
    size_t capacity;
} table_store;

typedef struct {
    talp_field_list unmeasured; /* the fields that need a source in the table UNMEASURED */
    talp_string_pool strings;
    table_store tables[TALP_WIRE_TABLE_COUNT];
} contents;

struct talp_profile {
    talp_profile_kind kind;
    unsigned unmeasured_sources;
    talp_spool *process_regions;
    contents *open;      /* NULL while it is packed */
    talp_packed *packed; /* it outlasts unpacking, since its texts may be in use */
};

static void index_columns(table_store *store) {
    for (uint8_t column = 0; column < store->fields.count; column++)
        store->field_column[store->fields.field[column]] = column;
    uint8_t listed = 0;
    for (unsigned rule = 0; rule < RULES; rule++) {
        for (uint8_t column = 0; column < store->fields.count; column++)
            if (talp_fields[store->fields.field[column]].merge == rule)
                store->columns_by_rule[listed++] = column;
        store->rule_begins[rule + 1] = listed;
    }
}

static contents *new_contents(talp_profile_kind kind) {
    contents *open = calloc(1, sizeof *open);
    for (talp_table_id table = 0; open && table < TALP_WIRE_TABLE_COUNT; table++) {
        table_store *store = &open->tables[table];
        store->key_count = talp_tables[table].key_count;
        store->text_count = talp_table_text_count(table);
        store->fields = kind == TALP_PROFILE_MERGED ? talp_table_measured_fields(table)
                                                    : talp_table_fields(table);
        index_columns(store);
    }
    return open;
}

talp_profile *talp_profile_new(talp_profile_kind kind) {
    talp_profile *profile = malloc(sizeof *profile);
    if (!profile)
        return NULL;
    *profile = (talp_profile){.kind = kind, .open = new_contents(kind)};
    if (profile->open)
        return profile;
    free(profile);
    return NULL;
}

static void clear_store(table_store *store) {
    for (size_t at = 0; at < store->capacity / TALP_BLOCK_ROWS; at++) {
        block *rows = &store->blocks[at];
        for (int column = 0; rows->columns && column < store->fields.count; column++)
            free(rows->columns[column].values);
        free(rows->columns);
        free(rows->heads);
    }
    free(store->blocks);
    free(store->index.slots);
    store->blocks = NULL;
    store->index = (talp_hash_map){0};
    store->count = store->capacity = 0;
}

static void free_contents(talp_profile *profile) {
    if (!profile->open)
        return;
    for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
        clear_store(&profile->open->tables[table]);
    talp_string_pool_free(&profile->open->strings);
    free(profile->open);
    profile->open = NULL;
}

void talp_profile_pack(talp_profile *profile) {
    talp_packed *packed =
        profile->open && profile->kind == TALP_PROFILE_AS_STORED ? talp_packed_new(profile) : NULL;
    if (!packed)
        return;
    free_contents(profile);
    free(profile->packed);
    profile->packed = packed;
}

static int64_t add_row(talp_profile *profile, talp_table_id table, const talp_row *row, int origin);

/* Call before any change. False without memory, and it is then still packed. */
static bool unpack(talp_profile *profile) {
    if (profile->open)
        return true;
    bool ok = (profile->open = new_contents(profile->kind)) != NULL;
    for (talp_table_id table = 0; ok && table < TALP_WIRE_TABLE_COUNT; table++) {
        size_t count = talp_packed_count(profile->packed, table);
        for (size_t index = 0; ok && index < count; index++) {
            talp_row row;
            int origin = talp_packed_get(profile->packed, table, index, &row);
            ok = add_row(profile, table, &row, origin) >= 0;
        }
    }
    if (!ok)
        free_contents(profile);
    return ok;
}

void talp_profile_clear(talp_profile *profile, talp_table_id table) {
    if (unpack(profile))
        clear_store(&profile->open->tables[table]);
}

void talp_profile_free(talp_profile *profile) {
    if (!profile)
        return;
    free_contents(profile);
    if (profile->process_regions)
        profile->process_regions->free(profile->process_regions);
    free(profile->packed);
    free(profile);
}

static size_t head_cells(const table_store *store) {
    return FIRST_TEXT_CELL + (size_t)store->text_count;
}

static cell *head_of(const table_store *store, size_t index) {
    return store->blocks[index / TALP_BLOCK_ROWS].heads +
           index % TALP_BLOCK_ROWS * head_cells(store);
}

static talp_field_block *columns_of(const table_store *store, size_t index) {
    return store->blocks[index / TALP_BLOCK_ROWS].columns;
}

static uint64_t hash_key(const table_store *store, const cell *key) {
    uint64_t hash = talp_hash_word(0, (uint64_t)key[NUMBER_CELL].integer);
    for (int text = 0; text < store->key_count; text++)
        hash = talp_hash_word(hash, (uintptr_t)key[FIRST_TEXT_CELL + text].text);
    return hash;
}

static uint64_t hash_row(const talp_hash_map *index, const void *item) {
    const table_store *store = (const table_store *)index;
    return hash_key(store, head_of(store, *(const uint32_t *)item - 1));
}

static inline bool row_has_key(const talp_hash_map *index, const void *item, const void *key) {
    const table_store *store = (const table_store *)index;
    const cell *a = head_of(store, *(const uint32_t *)item - 1);
    const cell *b = key;
    for (int text = FIRST_TEXT_CELL; text < FIRST_TEXT_CELL + store->key_count; text++)
        if (a[text].text != b[text].text)
            return false;
    return a[NUMBER_CELL].integer == b[NUMBER_CELL].integer;
}

static const talp_hash_type row_numbers = {sizeof(uint32_t), hash_row, row_has_key};

static bool grow(table_store *store) {
    size_t capacity = store->capacity ? 2 * store->capacity : TALP_BLOCK_ROWS;
    block *blocks = capacity < UINT32_MAX
                        ? realloc(store->blocks, capacity / TALP_BLOCK_ROWS * sizeof *blocks)
                        : NULL;
    if (!blocks)
        return false;
    for (size_t at = store->capacity / TALP_BLOCK_ROWS; at < capacity / TALP_BLOCK_ROWS; at++)
        blocks[at] = (block){0};
    store->blocks = blocks;
    store->capacity = capacity;
    return true;
}

static bool make_room_for_row(table_store *store) {
    if (store->count == store->capacity && !grow(store))
        return false;
    block *last = &store->blocks[store->count / TALP_BLOCK_ROWS];
    if (!last->heads)
        last->heads = malloc(TALP_BLOCK_ROWS * head_cells(store) * sizeof *last->heads);
    if (!last->columns)
        last->columns = calloc(store->fields.count + 1U, sizeof *last->columns);
    return last->heads && last->columns;
}

/* NaN if either side is. */
static double merged(talp_merge_rule rule, double kept, double added) {
    if (rule == TALP_MERGE_SUM || isunordered(kept, added))
        return kept + added;
    if (rule == TALP_MERGE_MAX)
        return added > kept ? added : kept;
    return added < kept ? added : kept;
}

/* Compiled for each rule, which takes the choice out of the loop. */
__attribute__((always_inline)) static inline bool
merge_by_rule(const table_store *store, size_t index, const talp_row *row, talp_merge_rule rule) {
    talp_field_block *columns = columns_of(store, index);
    size_t at = index % TALP_BLOCK_ROWS;
    const uint8_t *end = &store->columns_by_rule[store->rule_begins[rule + 1]];
    for (const uint8_t *next = &store->columns_by_rule[store->rule_begins[rule]]; next < end;
         next++) {
        talp_field_block *column = &columns[*next];
        talp_field_id field = store->fields.field[*next];
        double kept = talp_field_block_get(column, at);
        double added = row->value[field];
        double value = merged(rule, kept, added);
        if (rule == TALP_MERGE_FOLLOWS) {
            talp_field_id leader = talp_fields[field].leader;
            double kept_leader = talp_field_block_get(&columns[store->field_column[leader]], at);
            double added_leader = row->value[leader];
            value = added_leader > kept_leader ? added : added_leader < kept_leader ? kept : value;
        }
        if (!talp_field_block_set(column, at, value))
            return false;
    }
    return true;
}

/* Followers go first, to see their leaders unmerged. */
static bool merge_columns(const table_store *store, size_t index, const talp_row *row) {
    return merge_by_rule(store, index, row, TALP_MERGE_FOLLOWS) &&
           merge_by_rule(store, index, row, TALP_MERGE_SUM) &&
           merge_by_rule(store, index, row, TALP_MERGE_MAX) &&
           merge_by_rule(store, index, row, TALP_MERGE_MIN) &&
           merge_by_rule(store, index, row, TALP_MERGE_DERIVED);
}

static bool set_columns(const table_store *store, size_t index, const talp_row *row) {
    talp_field_block *columns = columns_of(store, index);
    size_t at = index % TALP_BLOCK_ROWS;
    int count = store->fields.count;
    bool is_alone = at == 0 && index + 1 >= store->count;
    for (int column = 0; is_alone && column < count; column++)
        columns[column].common = row->value[store->fields.field[column]];
    bool whole = true;
    for (int column = 0; column < count; column++)
        whole &=
            talp_field_block_set(&columns[column], at, row->value[store->fields.field[column]]);
    return whole;
}

static bool pool_texts(talp_profile *profile, cell *cells, const talp_row *row, int from, int to) {
    for (int text = from; text < to; text++) {
        const char *pooled = talp_string_pool_add(&profile->open->strings, row->texts[text]);
        if (!pooled)
            return false;
        cells[FIRST_TEXT_CELL + text].text = pooled;
    }
    return true;
}

static talp_field_list fields_that_need(unsigned sources) {
    talp_field_list fields = {0};
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (talp_fields[field].needs & sources)
            fields.field[fields.count++] = (uint8_t)field;
    return fields;
}

static void list_unmeasured_fields(talp_profile *profile) {
    for (talp_source source = 0; source < TALP_SOURCE_COUNT; source++)
        if (talp_profile_unmeasured(profile, source))
            profile->unmeasured_sources |= 1U << source;
    profile->open->unmeasured = fields_that_need(profile->unmeasured_sources);
}

/* Two texts that are merged. NULL without memory. */
static const char *hosts_of_both(talp_profile *profile, const cell *kept, const talp_row *row) {
    const char *hosts = kept[FIRST_TEXT_CELL + TALP_JOB_HOSTS].text;
    char joined[TALP_HOST_LIST_SIZE];
    if (strcmp(hosts, row->texts[TALP_JOB_HOSTS]) == 0)
        return hosts;
    return talp_hosts_join(hosts, row->texts[TALP_JOB_HOSTS], joined)
               ? talp_string_pool_add(&profile->open->strings, joined)
               : NULL;
}

static const char *ranks_of_both(talp_profile *profile, const cell *kept, const talp_row *row) {
    char joined[TALP_PROGRAM_RANKS_SIZE];
    talp_programs_join(kept[FIRST_TEXT_CELL + TALP_PROGRAM_RANKS].text,
                       row->texts[TALP_PROGRAM_RANKS], joined);
    return talp_string_pool_add(&profile->open->strings, joined);
}

static int read_row(const table_store *store, size_t index, talp_row *row) {
    cell *kept = head_of(store, index);
    talp_row_clear(row);
    row->number = kept[NUMBER_CELL].integer;
    for (int text = 0; text < store->text_count; text++)
        row->texts[text] = kept[FIRST_TEXT_CELL + text].text;
    const talp_field_block *columns = columns_of(store, index);
    for (int column = 0, count = store->fields.count; column < count; column++)
        row->value[store->fields.field[column]] =
            talp_field_block_get(&columns[column], index % TALP_BLOCK_ROWS);
    return (int)kept[ORIGIN_CELL].integer;
}

/* Gives `both` the texts of a row of RANK_HISTORY and another together. False without memory. */
__attribute__((noinline)) static bool join_histories(talp_profile *profile, size_t index,
                                                     const talp_row *row, cell *both) {
    talp_row kept;
    read_row(&profile->open->tables[TALP_T_RANK_HISTORY], index, &kept);
    for (talp_history_series series = 0; series < TALP_HISTORY_SERIES; series++) {
        talp_percentages_text joined;
        talp_rank_history_join(series, &kept, row, &joined);
        if (!(both[FIRST_TEXT_CELL + series].text =
                  talp_string_pool_add(&profile->open->strings, joined.text)))
            return false;
    }
    return true;
}

static int64_t add_row(talp_profile *profile, talp_table_id table, const talp_row *row,
                       int origin) {
    table_store *store = &profile->open->tables[table];
    if (!make_room_for_row(store))
        return -1;
    /* The key is built in the first free row, where it stays if it is new. */
    cell *fresh = head_of(store, store->count);
    fresh[NUMBER_CELL].integer = talp_tables[table].number ? row->number : 0;
    if (!pool_texts(profile, fresh, row, 0, store->key_count))
        return -1;

    uint64_t hash = hash_key(store, fresh);
    const uint32_t *found = talp_hash_map_find(&store->index, &row_numbers, hash, fresh);
    uint32_t number = found ? *found : (uint32_t)store->count + 1;
    cell *kept = found ? head_of(store, number - 1) : fresh;
    const char *hosts = NULL;
    if (found && table == TALP_T_JOB && !(hosts = hosts_of_both(profile, kept, row)))
        return -1;
    const char *ranks = NULL;
    if (found && table == TALP_T_PROGRAMS && !(ranks = ranks_of_both(profile, kept, row)))
        return -1;
    bool joins = found && table == TALP_T_RANK_HISTORY;
    if (joins && !join_histories(profile, number - 1, row, fresh))
        return -1;
    if (!found || origin < kept[ORIGIN_CELL].integer) {
        if (!pool_texts(profile, kept, row, store->key_count, store->text_count))
            return -1;
        kept[ORIGIN_CELL].integer = origin;
    }
    if (joins)
        memcpy(kept + FIRST_TEXT_CELL, fresh + FIRST_TEXT_CELL, TALP_HISTORY_SERIES * sizeof *kept);
    if (hosts)
        kept[FIRST_TEXT_CELL + TALP_JOB_HOSTS].text = hosts;
    if (ranks)
        kept[FIRST_TEXT_CELL + TALP_PROGRAM_RANKS].text = ranks;
    if (found)
        return merge_columns(store, number - 1, row) ? (int64_t)number - 1 : -1;
    if (!set_columns(store, store->count, row) ||
        !talp_hash_map_add(&store->index, &row_numbers, hash, &number))
        return -1;
    store->count++;
    if (table == TALP_T_UNMEASURED)
        list_unmeasured_fields(profile);
    return (int64_t)number - 1;
}

int64_t talp_profile_add(talp_profile *profile, talp_table_id table, const talp_row *row,
                         int origin) {
    return unpack(profile) ? add_row(profile, table, row, origin) : -1;
}

bool talp_profile_set(talp_profile *profile, talp_table_id table, size_t index,
                      const talp_row *row) {
    return unpack(profile) && set_columns(&profile->open->tables[table], index, row);
}

bool talp_profile_set_text(talp_profile *profile, talp_table_id table, size_t index, int text,
                           const char *value) {
    const char *pooled =
        unpack(profile) ? talp_string_pool_add(&profile->open->strings, value) : NULL;
    if (pooled)
        head_of(&profile->open->tables[table], index)[FIRST_TEXT_CELL + text].text = pooled;
    return pooled != NULL;
}

int64_t talp_profile_find(const talp_profile *profile, talp_table_id table, const talp_row *key) {
    if (!profile->open)
        return talp_packed_find(profile->packed, table, key);
    const table_store *store = &profile->open->tables[table];
    if (!store->count)
        return -1;
    cell cells[FIRST_TEXT_CELL + TALP_MAX_TEXTS];
    cells[NUMBER_CELL].integer = talp_tables[table].number ? key->number : 0;
    for (int text = 0; text < store->key_count; text++)
        cells[FIRST_TEXT_CELL + text].text =
            talp_string_pool_find(&profile->open->strings, key->texts[text]);
    const uint32_t *found =
        talp_hash_map_find(&store->index, &row_numbers, hash_key(store, cells), cells);
    return found ? (int64_t)*found - 1 : -1;
}

size_t talp_profile_count(const talp_profile *profile, talp_table_id table) {
    return profile->open ? profile->open->tables[table].count
                         : talp_packed_count(profile->packed, table);
}

int talp_profile_get_raw(const talp_profile *profile, talp_table_id table, size_t index,
                         talp_row *row) {
    return profile->open ? read_row(&profile->open->tables[table], index, row)
                         : talp_packed_get(profile->packed, table, index, row);
}

bool talp_profile_keep(talp_profile *profile, talp_table_id table, const bool *kept) {
    if (!unpack(profile))
        return false;
    table_store *store = &profile->open->tables[table];
    table_store old = *store;
    store->blocks = NULL;
    store->index = (talp_hash_map){0};
    store->count = store->capacity = 0;
    bool whole = true;
    for (size_t index = 0; whole && index < old.count; index++) {
        if (!kept[index])
            continue;
        talp_row row;
        int origin = read_row(&old, index, &row);
        whole = talp_profile_add(profile, table, &row, origin) >= 0;
    }
    clear_store(&old);
    return whole;
}

/* NaN without the row. */
static double value_of_run(const talp_profile *profile, talp_field_id field) {
    if (!profile->open) {
        talp_row row;
        talp_packed_get(profile->packed, TALP_T_RUN, 0, &row);
        return row.value[field];
    }
    const table_store *run = &profile->open->tables[TALP_T_RUN];
    return run->count ? talp_field_block_get(&columns_of(run, 0)[run->field_column[field]], 0)
                      : NAN;
}

/* A process without a row of samples spent no time there. */
static void count_absent_processes(const talp_profile *profile, talp_row *row) {
    if (row->value[TALP_F_PROCESSES] < value_of_run(profile, TALP_F_PROCESSES))
        row->value[TALP_F_MIN_CALL_TIME] = row->value[TALP_F_MIN_INCLUSIVE] = 0;
}

/* As in Global, the CPUs of a process that has ended count until the last one has. */
static void count_ended_processes(const talp_profile *profile, talp_row *row) {
    if (talp_profile_count(profile, TALP_T_RUN))
        row->value[TALP_F_CPUS] =
            merged(TALP_MERGE_MAX, row->value[TALP_F_CPUS], value_of_run(profile, TALP_F_CPUS));
}

static bool is_pop_table(talp_table_id table) {
    return talp_table_has(table, TALP_F_PARALLEL_EFF);
}

static void hide_values(talp_row *row, const talp_field_list *kept,
                        const talp_field_list *unmeasured) {
    for (int column = 0; column < kept->count; column++) {
        talp_field_id field = kept->field[column];
        /* Infinity is what remains of a minimum or a follower over no process at all. */
        if (isinf(row->value[field]))
            row->value[field] = talp_fields[field].unit == TALP_UNIT_ID ? NAN : 0;
    }
    for (int at = 0; at < unmeasured->count; at++)
        row->value[unmeasured->field[at]] = NAN;
}

void talp_profile_show(const talp_profile *profile, talp_table_id table, talp_row *row) {
    if (profile->kind == TALP_PROFILE_MERGED && table == TALP_T_OVER_TIME)
        count_ended_processes(profile, row);
    if (profile->kind == TALP_PROFILE_MERGED && is_pop_table(table))
        talp_pop_derive(row);
    talp_bill bill;
    if (profile->kind == TALP_PROFILE_MERGED && table == TALP_T_JOB && talp_bill_of(profile, &bill))
        row->value[TALP_F_JOB_EFF] = bill.efficiency;
    if (talp_is_table_of_samples(table))
        count_absent_processes(profile, row);
    if (profile->open) {
        hide_values(row, &profile->open->tables[table].fields, &profile->open->unmeasured);
        return;
    }
    talp_field_list kept = talp_table_fields(table);
    talp_field_list unmeasured = fields_that_need(profile->unmeasured_sources);
    hide_values(row, &kept, &unmeasured);
}

void talp_profile_get(const talp_profile *profile, talp_table_id table, size_t index,
                      talp_row *row) {
    talp_profile_get_raw(profile, table, index, row);
    talp_profile_show(profile, table, row);
}

bool talp_profile_lookup(const talp_profile *profile, talp_table_id table, int64_t number,
                         const char *text, talp_row *row) {
    talp_row_clear(row);
    row->number = number;
    row->texts[0] = text;
    int64_t index = talp_profile_find(profile, table, row);
    if (index >= 0)
        talp_profile_get(profile, table, (size_t)index, row);
    return index >= 0;
}

talp_row talp_profile_at(const talp_profile *profile, talp_table_id table, size_t index) {
    talp_row row;
    talp_profile_get(profile, table, index, &row);
    return row;
}

talp_row talp_profile_named(const talp_profile *profile, talp_table_id table, const char *text) {
    talp_row row;
    talp_profile_lookup(profile, table, 0, text, &row);
    return row;
}

talp_row talp_profile_only(const talp_profile *profile, talp_table_id table) {
    return talp_profile_named(profile, table, "");
}

talp_row talp_profile_global(const talp_profile *profile) {
    return talp_profile_named(profile, TALP_T_REGIONS, TALP_GLOBAL_NAME);
}

const char *talp_profile_unmeasured(const talp_profile *profile, talp_source source) {
    talp_row row;
    return talp_profile_lookup(profile, TALP_T_UNMEASURED, 0, talp_source_names[source], &row)
               ? row.texts[1]
               : NULL;
}

bool talp_profile_warn(talp_profile *profile, const char *message) {
    return talp_profile_add(profile, TALP_T_WARNINGS, &(talp_row){.texts = {message}}, 0) >= 0;
}

void talp_profile_attach_spool(talp_profile *profile, talp_spool *spool) {
    profile->process_regions = spool;
}

talp_spool *talp_profile_spool(const talp_profile *profile, talp_table_id table) {
    return table == TALP_T_PROCESS_REGIONS ? profile->process_regions : NULL;
}

void talp_profile_close_node(talp_profile *profile, int node) {
    bool whole = talp_job_close_node(profile);
    whole &= talp_gpus_close_node(profile);
    for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++) {
        if (!talp_table_has(table, TALP_F_NODES) && !talp_table_has(table, TALP_F_NODE_ID) &&
            table != TALP_T_OVER_TIME)
            continue;
        for (size_t index = 0; index < talp_profile_count(profile, table); index++) {
            talp_row row;
            talp_profile_get_raw(profile, table, index, &row);
            talp_pop_from_node(&row, node);
            row.value[TALP_F_NODE_ID] = node;
            whole &= talp_profile_set(profile, table, index, &row);
        }
    }
    if (!whole)
        talp_profile_warn(profile, "out of memory: some figures of the nodes are missing");
    talp_placement_judge(profile);
}
