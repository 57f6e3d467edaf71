#include "output/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/order.h"

bool talp_listing_open(talp_listing *listing, const talp_report *report, talp_table_id table) {
    *listing = (talp_listing){
        .report = report, .table = table, .spool = talp_profile_spool(report->profile, table)};
    if (listing->spool) {
        listing->batch = calloc(1, sizeof *listing->batch);
        return listing->batch != NULL;
    }
    listing->order = talp_order_rows(report->profile, table);
    if (listing->order && table == TALP_T_TREE) {
        listing->position_of =
            calloc(talp_profile_count(report->profile, table) + 1, sizeof(size_t));
        if (!listing->position_of)
            talp_listing_close(listing);
    }
    return listing->order != NULL;
}

static bool next_kept_row(talp_listing *listing) {
    const talp_profile *profile = listing->report->profile;
    if (!listing->order || listing->next == talp_profile_count(profile, listing->table))
        return false;
    size_t index = listing->order[listing->next];
    talp_profile_get(profile, listing->table, index, &listing->row);
    if (listing->position_of) {
        listing->position_of[index] = listing->next;
        if (listing->row.number >= 0)
            listing->row.number = (int64_t)listing->position_of[listing->row.number];
    }
    return true;
}

static bool decode_next(talp_listing *listing) {
    talp_decoder *batch = listing->batch;
    while (listing->next_batch == 0 || !talp_decoder_next(batch, TALP_TABLE_BIT(listing->table))) {
        if (batch->status != TALP_WIRE_OK)
            listing->spool->error = EIO;
        size_t size;
        const void *bytes = listing->spool->read(listing->spool, &listing->next_batch, &size);
        if (!bytes)
            return false;
        talp_decoder_begin(batch, bytes, size);
    }
    return true;
}

static bool next_spooled_row(talp_listing *listing) {
    const talp_profile *profile = listing->report->profile;
    if (!decode_next(listing))
        return false;
    /* The name must outlast its batch, so it is that of the region's own row. */
    const char *name = listing->batch->row.texts[0];
    bool is_same = listing->next > 0 && strcmp(name, listing->row.texts[0]) == 0;
    if (!is_same && !talp_profile_lookup(profile, TALP_T_REGIONS, 0, name, &listing->row)) {
        listing->spool->error = EIO;
        return false;
    }
    name = listing->row.texts[0];
    listing->row = listing->batch->row;
    listing->row.texts[0] = name;
    talp_profile_show(profile, listing->table, &listing->row);
    return true;
}

bool talp_listing_next(talp_listing *listing) {
    bool of_regions = listing->table == TALP_T_REGIONS || listing->table == TALP_T_PROCESS_REGIONS;
    while (listing->batch ? next_spooled_row(listing) : next_kept_row(listing)) {
        listing->position = listing->next++;
        if (!of_regions || talp_report_lists(listing->report, listing->row.texts[0]))
            return true;
    }
    return false;
}

bool talp_listing_close(talp_listing *listing) {
    bool whole = listing->order || (listing->batch && !listing->spool->error);
    free(listing->order);
    free(listing->position_of);
    free(listing->batch);
    listing->order = listing->position_of = NULL;
    listing->batch = NULL;
    return whole;
}

unsigned talp_records_of_table(talp_table_id table) {
    switch (table) {
    case TALP_T_REGIONS:
        return TALP_RECORDS_POP;
    case TALP_T_PROCESSES:
        return TALP_RECORDS_NODE;
    case TALP_T_PROCESS_REGIONS:
        return TALP_RECORDS_PROCESS;
    default:
        return 0;
    }
}

bool talp_report_has_records(const talp_report *report, talp_table_id table) {
    return (report->records & talp_records_of_table(table)) &&
           talp_profile_count(report->profile, table) > 0;
}
