#include "output/listing.h"

#include <stdlib.h>

#include "metrics/order.h"

bool talp_listing_open(talp_listing *listing, const talp_report *report, talp_table_id table) {
    *listing = (talp_listing){
        .report = report, .table = table, .order = talp_order_rows(report->profile, table)};
    if (listing->order && table == TALP_T_TREE) {
        listing->position_of =
            calloc(talp_profile_count(report->profile, table) + 1, sizeof(size_t));
        if (!listing->position_of)
            talp_listing_close(listing);
    }
    return listing->order != NULL;
}

bool talp_listing_next(talp_listing *listing) {
    const talp_profile *profile = listing->report->profile;
    bool of_regions = listing->table == TALP_T_REGIONS || listing->table == TALP_T_PROCESS_REGIONS;
    while (listing->order && listing->next < talp_profile_count(profile, listing->table)) {
        listing->position = listing->next++;
        size_t index = listing->order[listing->position];
        talp_profile_get(profile, listing->table, index, &listing->row);
        if (listing->position_of) {
            listing->position_of[index] = listing->position;
            if (listing->row.number >= 0)
                listing->row.number = (int64_t)listing->position_of[listing->row.number];
        }
        if (!of_regions || talp_report_lists(listing->report, listing->row.texts[0]))
            return true;
    }
    return false;
}

void talp_listing_close(talp_listing *listing) {
    free(listing->order);
    free(listing->position_of);
    listing->order = listing->position_of = NULL;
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
