/* The costliest call sites and constructs. */
#include <stdlib.h>

#include "metrics/order.h"
#include "output/number.h"
#include "output/summary.h"
#include "src/report/code/place.h"
#include "src/report/view/findings.h"

/* Unless all are asked for, a row below this share of the run is left out. */
#define NEGLIGIBLE 0.005

static void add(talp_sheet *sheet, talp_number number) {
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, number.text);
}

static void add_site(talp_sheet *sheet, const talp_row *row, const char *place) {
    const double *value = row->value;
    talp_sheet_addf(sheet, TALP_STYLE_PLAIN, "%s at %s", row->texts[0], place);
    add(sheet, talp_format_count(value[TALP_F_RANKS]));
    add(sheet, talp_format_count(value[TALP_F_MPI_CALLS]));
    add(sheet, talp_format_duration(value[TALP_F_CALL_TIME]));
    add(sheet, talp_format_duration(value[TALP_F_MIN_CALL_TIME]));
    add(sheet, talp_format_duration(value[TALP_F_MAX_CALL_TIME]));
    add(sheet, talp_format_integer(value[TALP_F_MAX_CALL_TIME_RANK]));
    add(sheet, talp_format_duration(value[TALP_F_COMPUTE]));
}

static void add_construct(talp_sheet *sheet, const talp_row *row, const char *place) {
    const double *value = row->value;
    double cpu_time = talp_construct_cpu_time(row);
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, place);
    add(sheet, talp_format_count(value[TALP_F_OMP_PARALLELS]));
    add(sheet, talp_format_count(value[TALP_F_TEAM_SIZE]));
    add(sheet, talp_format_duration(value[TALP_F_ELAPSED]));
    add(sheet, talp_format_percent(value[TALP_F_USEFUL] / cpu_time));
    add(sheet,
        talp_format_percent((value[TALP_F_OMP_IMBALANCE] - value[TALP_F_OMP_LOCK]) / cpu_time));
    add(sheet, talp_format_percent(value[TALP_F_OMP_LOCK] / cpu_time));
    add(sheet, talp_format_percent(value[TALP_F_OMP_SCHEDULING] / cpu_time));
}

static const struct listing {
    talp_table_id table;
    talp_field_id cost;
    const char *title;
    const char *headings[8];
    void (*add)(talp_sheet *sheet, const talp_row *row, const char *place);
} listings[] = {
    {TALP_T_CALL_SITES,
     TALP_F_CALL_TIME,
     "MPI call sites",
     {"Call site", "Ranks", "Calls", "Time", "Rank min", "Rank max", "Max on", "Work before"},
     add_site},
    {TALP_T_CONSTRUCTS,
     TALP_F_ELAPSED,
     "OpenMP constructs",
     {"Construct", "Calls", "Threads", "Time", "Useful", "Waiting", "Locks", "Runtime"},
     add_construct},
};

typedef struct {
    talp_string_pool seen;
    const char **texts;
    size_t count;
} note_list;

static void add_note(note_list *notes, const char *text) {
    if (!text || !talp_remember(&notes->seen, text))
        return;
    notes->texts = talp_grown(notes->texts, notes->count, sizeof *notes->texts);
    notes->texts[notes->count++] = talp_string_pool_find(&notes->seen, text);
}

static void show_listing(talp_view *view, const talp_run *run, const struct listing *listing,
                         size_t top, note_list *notes) {
    size_t count = talp_profile_count(run->profile, listing->table);
    if (!count)
        return;
    size_t *order =
        talp_allocated(talp_order_by_field(run->profile, listing->table, listing->cost));
    talp_sheet sheet = {.columns = "lrrrrrrr"};
    talp_sheet_add_headings(&sheet, listing->headings);
    talp_row whole;
    double least =
        top && talp_run_whole(run, &whole) ? NEGLIGIBLE * whole.value[TALP_F_ELAPSED] : 0;
    size_t shown = 0;
    for (; shown < count && (!top || shown < top); shown++) {
        talp_row row;
        talp_profile_get(run->profile, listing->table, order[shown], &row);
        if (row.value[listing->cost] < least)
            break;
        talp_code_place place = talp_place_of(run, listing->table, &row);
        listing->add(&sheet, &row, place.text);
        add_note(notes, place.shortfall);
        talp_code_place_free(&place);
    }
    free(order);
    if (shown)
        talp_view_heading(view, "%s", listing->title);
    talp_view_table(view, &sheet);
    if (shown && shown < count)
        talp_view_say(view, TALP_STYLE_DIM, "... and %zu more; --top 0 shows all.", count - shown);
}

void talp_show_places(talp_view *view, const talp_run *run, const talp_selection *selection) {
    note_list notes = {0};
    for (size_t at = 0; at < sizeof listings / sizeof *listings; at++)
        show_listing(view, run, &listings[at], selection->top, &notes);
    for (size_t at = 0; at < notes.count; at++)
        talp_view_note(view, "%s", notes.texts[at]);
    free(notes.texts);
    talp_string_pool_free(&notes.seen);
}
