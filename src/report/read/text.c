#include "src/report/read/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "metrics/packed.h"
#include "output/unicode.h"
#include "src/report/read/finish.h"
#include "src/report/read/records.h"

static char first_character(const talp_input *input) {
    return input->text[strspn(input->text, " \t\r\n")];
}

bool talp_read_text(talp_input *input, talp_runs *runs) {
    enum { MARK_SIZE = 3 };
    size_t start = 0;
    while (input->size < MARK_SIZE && talp_input_extend(input, &start))
        continue;
    const char *text = talp_skip_byte_order_mark(input->text);
    input->size -= (size_t)(text - input->text);
    input->text = text;
    while (!first_character(input) && talp_input_extend(input, &start))
        continue;
    char first = first_character(input);
    if (!first)
        return talp_fail_at(input->problem, input->path, 1, "the file is empty");
    return first == '{' || first == '[' ? talp_read_json(input, runs) : talp_read_csv(input, runs);
}

bool talp_keep_runs(talp_runs *found, const char *path, talp_runs *runs, talp_problem *problem) {
    if (!found->count)
        return talp_fail_at(problem, path, 1, "the file has no records");
    for (size_t at = 0; at < found->count; at++) {
        talp_run *run = &found->items[at];
        if (found->count > 1) {
            char *numbered = talp_printed("%s#%zu", run->label, at + 1);
            free(run->label);
            run->label = numbered;
        }
        if (!talp_finish_run(run, problem))
            return false;
        talp_profile_pack(run->profile);
        talp_runs_take(runs, run);
    }
    return true;
}

bool talp_load_text(talp_input *input, talp_runs *runs) {
    talp_runs found = {0};
    bool ok =
        talp_read_text(input, &found) && talp_keep_runs(&found, input->path, runs, input->problem);
    talp_runs_free(&found);
    return ok;
}

void talp_runs_take_saved(talp_runs *runs, talp_profile *merged, const char *label) {
    talp_run run = {
        .profile = merged, .records = TALP_RECORDS_ALL, .label = talp_printed("%s", label)};
    talp_row row;
    struct tm end;
    if (talp_profile_lookup(run.profile, TALP_T_RUN, 0, "", &row) &&
        talp_is_index(row.value[TALP_F_END_TIME]) &&
        localtime_r(&(time_t){(time_t)row.value[TALP_F_END_TIME]}, &end))
        strftime(run.timestamp, sizeof run.timestamp, "%Y-%m-%dT%H:%M:%S", &end);
    talp_runs_take(runs, &run);
}
