#include "metrics/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEFT_OUT "some of the ranks' rows are missing from "

static bool is_past_limit(const talp_profile *profile, talp_table_id table, const talp_row *row) {
    size_t most = talp_tables[table].most_rows;
    /* The news of one full table must get through another. */
    return most && talp_profile_count(profile, table) >= most &&
           talp_profile_find(profile, table, row) < 0 &&
           !(table == TALP_T_WARNINGS && strncmp(row->texts[0], LEFT_OUT, strlen(LEFT_OUT)) == 0);
}

static bool warn_of_limit(talp_profile *profile, talp_table_id table) {
    char message[256];
    snprintf(message, sizeof message,
             LEFT_OUT "%s: between them they have more than %u different ones",
             talp_tables[table].name, talp_tables[table].most_rows);
    return talp_profile_warn(profile, message);
}

/* `paths` holds, for each of the stream's TREE rows so far, its index in the profile. */
static bool merge_row(talp_profile *profile, talp_decoder *in, talp_bytes *paths) {
    talp_row *row = &in->row;
    if (talp_tables[in->table].number_is_path && row->number >= 0) {
        size_t at = (size_t)row->number * sizeof row->number;
        if (at >= paths->size)
            return true; /* TREE is not merged, so nothing can hang from it */
        memcpy(&row->number, paths->data + at, sizeof row->number);
    }
    if (is_past_limit(profile, in->table, row))
        return warn_of_limit(profile, in->table);
    int64_t index = talp_profile_add(profile, in->table, row, in->origin);
    return index >= 0 &&
           (in->table != TALP_T_TREE || talp_bytes_append(paths, &index, sizeof index));
}

talp_wire_status talp_wire_merge_unchecked(talp_profile *profile, const void *bytes, size_t size,
                                           talp_table_set tables) {
    talp_decoder in;
    talp_bytes paths = {0};
    talp_decoder_begin(&in, bytes, size);
    while (talp_decoder_next(&in, tables))
        if (!merge_row(profile, &in, &paths))
            in.status = TALP_WIRE_NO_MEMORY;
    free(paths.data);
    return in.status;
}

static talp_wire_status check(const void *bytes, size_t size) {
    talp_decoder in;
    talp_decoder_begin(&in, bytes, size);
    talp_decoder_next(&in, 0);
    return in.status;
}

talp_wire_status talp_wire_merge(talp_profile *profile, const void *bytes, size_t size,
                                 talp_table_set tables) {
    talp_wire_status status = check(bytes, size);
    return status == TALP_WIRE_OK ? talp_wire_merge_unchecked(profile, bytes, size, tables)
                                  : status;
}
