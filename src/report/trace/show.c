#include "src/report/trace/show.h"

#include <stdlib.h>

#include "metrics/order.h"
#include "output/number.h"
#include "src/report/support.h"

static double sum_of(const talp_profile *profile, talp_table_id table, talp_field_id field) {
    double sum = 0;
    for (size_t at = 0; at < talp_profile_count(profile, table); at++) {
        talp_row row;
        talp_profile_get(profile, table, at, &row);
        sum += row.value[field];
    }
    return sum;
}

/* The rows with the most time, each with its share of the table's time or with its calls. */
static void show_table(talp_view *view, const talp_profile *profile, talp_table_id table,
                       const char *title, const char *heading, size_t limit) {
    bool of_calls = table == TALP_T_KEPT_CALLS;
    talp_field_id time = of_calls ? TALP_F_KEPT_TIME : TALP_F_CRITICAL_TIME;
    size_t count = talp_profile_count(profile, table);
    if (!count)
        return;
    size_t *order = talp_allocated(talp_order_by_field(profile, table, time));
    double whole = sum_of(profile, table, time);
    talp_sheet sheet = {.columns = "lrr"};
    talp_sheet_add_headings(&sheet,
                            (const char *[]){heading, "Time", of_calls ? "Calls" : "Share"});
    for (size_t at = 0; at < count && at < limit; at++) {
        talp_row row;
        talp_profile_get(profile, table, order[at], &row);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN,
                       talp_tables[table].number ? talp_format_integer((double)row.number).text
                                                 : row.texts[0]);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, talp_format_duration(row.value[time]).text);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN,
                       of_calls ? talp_format_count(row.value[TALP_F_KEPT_CALLS]).text
                                : talp_format_percent(row.value[time] / whole).text);
    }
    free(order);
    talp_view_heading(view, "%s", title);
    talp_view_table(view, &sheet);
    if (count > limit)
        talp_view_say(view, TALP_STYLE_DIM, "and %zu more; --top 0 shows all", count - limit);
}

void talp_show_replay(talp_view *view, const talp_run *run, size_t limit) {
    talp_row replay;
    if (!talp_profile_lookup(run->profile, TALP_T_REPLAY, 0, "", &replay))
        return;
    const double *value = replay.value;
    talp_view_heading(view, "Replay on an ideal network");
    if (!isnan(value[TALP_F_IDEAL_TIME]))
        talp_view_say(view, TALP_STYLE_PLAIN,
                      "With no latency and infinite bandwidth, the traced %s would take %s: "
                      "serialization efficiency %s, transfer efficiency %s.",
                      talp_format_duration(value[TALP_F_REPLAYED_TIME]).text,
                      talp_format_duration(value[TALP_F_IDEAL_TIME]).text,
                      talp_format_fixed(value[TALP_F_MPI_SERIALIZATION_EFF], 2).text,
                      talp_format_fixed(value[TALP_F_MPI_TRANSFER_EFF], 2).text);
    talp_view_say(view, value[TALP_F_UNMATCHED] > 0 ? TALP_STYLE_FAIR : TALP_STYLE_DIM,
                  "Events: %s. Messages: %s. Unmatched operations: %s.",
                  talp_format_count(value[TALP_F_EVENTS]).text,
                  talp_format_count(value[TALP_F_MESSAGES]).text,
                  talp_format_count(value[TALP_F_UNMATCHED]).text);
    show_table(view, run->profile, TALP_T_CRITICAL_RANKS, "Ranks on the critical path", "Rank",
               limit);
    show_table(view, run->profile, TALP_T_CRITICAL_REGIONS,
               "Regions on the critical path, each without those inside it", "Region", limit);
    show_table(view, run->profile, TALP_T_KEPT_CALLS,
               "Calls that are not modelled, and keep their measured time", "Function", limit);
    if (value[TALP_F_CRITICAL_KEPT] > 0)
        talp_view_say(view, TALP_STYLE_DIM,
                      "%s of that lies on the critical path, and counts as serialization.",
                      talp_format_duration(value[TALP_F_CRITICAL_KEPT]).text);
}
