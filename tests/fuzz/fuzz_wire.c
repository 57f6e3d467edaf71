/* The buffers that ranks merge, and what the first rank then makes of them. */
#include <stdlib.h>
#include <string.h>

#include "metrics/placement.h"
#include "metrics/wire.h"
#include "src/report/support.h"
#include "tests/fuzz/fuzz.h"

static talp_profile *new_profile(void) {
    return talp_allocated(talp_profile_new(TALP_PROFILE_MERGED));
}

static talp_bytes encoded(const talp_profile *profile) {
    talp_bytes bytes = {0};
    talp_encoder encoder;
    talp_encoder_begin(&encoder, talp_bytes_append, &bytes, TALP_WIRE_TABLES, 0);
    talp_encoder_profile(&encoder, profile);
    REQUIRE(talp_encoder_end(&encoder));
    return bytes;
}

/* Sending a profile on loses nothing, and a buffer cut short is refused. */
static void check_round_trip(const talp_profile *profile) {
    talp_bytes sent = encoded(profile);
    talp_profile *received = new_profile();
    REQUIRE(talp_wire_merge(received, sent.data, sent.size - 1, TALP_WIRE_TABLES) != TALP_WIRE_OK);
    REQUIRE(talp_wire_merge(received, sent.data, sent.size, TALP_WIRE_TABLES) == TALP_WIRE_OK);
    talp_bytes again = encoded(received);
    REQUIRE(again.size == sent.size && memcmp(again.data, sent.data, sent.size) == 0);
    free(again.data);
    free(sent.data);
    talp_profile_free(received);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    talp_profile *profile = new_profile();
    if (talp_wire_merge(profile, data, size, TALP_WIRE_TABLES) != TALP_WIRE_OK) {
        for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
            REQUIRE(talp_profile_count(profile, table) == 0);
        talp_profile_free(profile);
        return 0;
    }
    check_round_trip(profile);

    /* A second copy finds every key there already. */
    size_t counts[TALP_WIRE_TABLE_COUNT];
    for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
        counts[table] = talp_profile_count(profile, table);
    REQUIRE(talp_wire_merge(profile, data, size, TALP_WIRE_TABLES) == TALP_WIRE_OK);
    for (talp_table_id table = 0; table < TALP_WIRE_TABLE_COUNT; table++)
        REQUIRE(talp_profile_count(profile, table) == counts[table]);

    talp_placement_judge(profile);
    talp_profile_close_node(profile, 0);
    fuzz_show_profile(profile);
    return 0;
}
