#include "output/caliper/sample_layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

talp_cali_sample_id talp_cali_sample_id_of(int64_t id) {
    talp_cali_sample_id result = {""};
    if (id)
        snprintf(result.text, sizeof result.text, "%" PRIx64, (uint64_t)id);
    return result;
}

bool talp_sample_next(const talp_sample_layout *file, talp_sample_record *into) {
    const talp_profile *profile = file->samples->profile;
    while (into->next_row < talp_profile_count(profile, TALP_T_SAMPLES)) {
        talp_row row;
        talp_profile_get_raw(profile, TALP_T_SAMPLES, into->next_row++, &row);
        if (strcmp(row.texts[0], file->samples->config) != 0)
            continue;
        into->count = row.value[TALP_F_SAMPLE_COUNT];
        into->seconds = row.value[TALP_F_METRIC_SUM] / 1e9;
        into->rank = (double)row.number;
        for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++)
            into->ids[column] = talp_sample_shows(file, column) ? row.texts[1 + column] : "";
        return true;
    }
    return false;
}

static int64_t row_of(const talp_sample_layout *file, const char *id) {
    talp_row key;
    key.number = (int64_t)strtoull(id, NULL, 16);
    return *id ? talp_profile_find(file->samples->profile, TALP_T_SAMPLE_NODES, &key) : -1;
}

size_t talp_sample_node_of(const talp_sample_layout *file, const char *id) {
    int64_t row = row_of(file, id);
    return row < 0 ? 0 : file->places[row];
}

/* Leaves one more than its column in the place of each row that a record has. */
static void mark_used(talp_sample_layout *file) {
    for (talp_sample_record each = {0}; talp_sample_next(file, &each);) {
        for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++) {
            talp_row row;
            for (int64_t at = row_of(file, each.ids[column]); at >= 0 && !file->places[at];
                 at = row_of(file, row.texts[2])) {
                file->places[at] = (size_t)column + 1;
                talp_profile_get_raw(file->samples->profile, TALP_T_SAMPLE_NODES, (size_t)at, &row);
            }
        }
    }
}

static bool lay_out(talp_sample_layout *file) {
    size_t rows = talp_profile_count(file->samples->profile, TALP_T_SAMPLE_NODES);
    file->nodes = calloc(rows + 1, sizeof *file->nodes);
    file->columns = calloc(rows + 1, sizeof *file->columns);
    file->places = calloc(rows + 1, sizeof *file->places);
    if (!file->nodes || !file->columns || !file->places)
        return false;
    mark_used(file);
    file->count = 1;
    for (size_t at = 0; at < rows; at++) {
        if (!file->places[at])
            continue;
        talp_row row;
        talp_profile_get_raw(file->samples->profile, TALP_T_SAMPLE_NODES, at, &row);
        file->columns[file->count] = (talp_cali_sample_column)(file->places[at] - 1);
        file->nodes[file->count] =
            (talp_cali_node){.label = row.texts[0],
                             .kind = row.texts[1],
                             .parent = talp_sample_node_of(file, row.texts[2])};
        file->places[at] = file->count++;
    }
    return true;
}

bool talp_sample_write_with(bool (*put)(FILE *, const talp_sample_layout *), FILE *out,
                            const talp_cali_samples *samples) {
    talp_sample_layout file = {.samples = samples};
    bool written = lay_out(&file) && put(out, &file);
    free(file.nodes);
    free(file.columns);
    free(file.places);
    return written;
}
