#include "src/report/read/split.h"

#include <stdlib.h>
#include <string.h>

#include "src/report/read/records.h"
#include "src/report/support.h"

/* Spreadsheets keep as few as six digits. */
#define SAME_TIME_TOLERANCE 1e-5

static const char *suffix_of(talp_table_id table) {
    static const char *const dlb_suffixes[TALP_TABLE_COUNT] = {[TALP_T_REGIONS] = "pop",
                                                               [TALP_T_PROCESSES] = "node",
                                                               [TALP_T_PROCESS_REGIONS] =
                                                                   "process"};
    return dlb_suffixes[table] ? dlb_suffixes[table] : talp_tables[table].name;
}

char *talp_split_sibling(const char *path, talp_table_id table) {
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".csv") != 0)
        return NULL;
    for (talp_table_id own = 0; own < TALP_TABLE_COUNT; own++) {
        size_t length = strlen(suffix_of(own));
        if ((size_t)(extension - path) <= length)
            continue;
        const char *suffix = extension - length;
        if (suffix[-1] == '-' && strncmp(suffix, suffix_of(own), length) == 0)
            return talp_printed("%.*s%s%s", (int)(suffix - path), path, suffix_of(table),
                                extension);
    }
    return NULL;
}

/* Jobs that append at once may reach the files of a set in different orders. */
static bool could_be_one_run(const talp_run *run, const talp_run *other) {
    talp_row whole;
    if (!(other->records & TALP_RECORDS_PROCESS) || !talp_run_whole(run, &whole))
        return true;
    double longest = 0;
    for (size_t at = 0; at < talp_profile_count(other->profile, TALP_T_PROCESSES); at++) {
        talp_row row;
        talp_profile_get_raw(other->profile, TALP_T_PROCESSES, at, &row);
        if (talp_profile_lookup(other->profile, TALP_T_PROCESS_REGIONS, row.number, whole.texts[0],
                                &row))
            longest = fmax(longest, row.value[TALP_F_ELAPSED]);
    }
    return fabs(longest - whole.value[TALP_F_ELAPSED]) <= SAME_TIME_TOLERANCE * longest;
}

static void join(talp_run *run, const talp_run *other) {
    if (other->records == TALP_RECORDS_NODE)
        talp_join_node_records(run, other);
    else
        talp_run_absorb(run, other);
}

void talp_split_join(talp_runs *runs, const talp_runs *sibling) {
    for (size_t at = 0; sibling->count && at < runs->count; at++) {
        talp_run *run = &runs->items[at];
        if (runs->count == sibling->count && could_be_one_run(run, &sibling->items[at])) {
            join(run, &sibling->items[at]);
            continue;
        }
        char *remark = talp_printed("%s is not used, because it does not hold the same runs.",
                                    sibling->items->label);
        talp_run_warn(run, remark);
        free(remark);
    }
}
