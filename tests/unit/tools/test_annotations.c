/* Metadata, colours and tokens. */
#include <stdio.h>
#include <string.h>

#include "src/api/tools/nvtx_abi.h"
#include "src/api/tools/token.h"
#include "src/core/metadata.h"
#include "src/job/monitor.h"
#include "tests/unit/unit.h"

typedef struct {
    int count;
    char first[64];
} listing;

static void note(const char *name, const char *text, const char *type, void *context) {
    listing *seen = context;
    if (seen->count++ == 0)
        snprintf(seen->first, sizeof seen->first, "%s %s %s", name, text, type);
}

static listing list_metadata(void) {
    listing seen = {0};
    talp_metadata_each(note, &seen);
    return seen;
}

static void replace_while_reading(const char *name, const char *text, const char *type,
                                  void *context) {
    talp_metadata_put(name, "second", "string");
    talp_metadata_put(name, "third", "string");
    note(name, text, type, context);
}

static void a_value_outlives_its_replacement_while_it_is_read(void) {
    talp_metadata_put("case", "first", "string");
    listing seen = {0};
    talp_metadata_each(replace_while_reading, &seen);
    CU_ASSERT_STRING_EQUAL(seen.first, "case first string");
    CU_ASSERT_STRING_EQUAL(list_metadata().first, "case third string");
}

static void numbers_keep_their_range(void) {
    talp_metadata_put_int("case", INT64_MIN);
    CU_ASSERT_STRING_EQUAL(list_metadata().first, "case -9223372036854775808 int");
    talp_metadata_put_uint("case", UINT64_MAX);
    CU_ASSERT_STRING_EQUAL(list_metadata().first, "case 18446744073709551615 uint");
    talp_metadata_put_double("case", -INFINITY);
    CU_ASSERT_STRING_EQUAL(list_metadata().first, "case -inf double");
}

static void metadata_is_bounded_and_a_refusal_loses_nothing(void) {
    static char text[TALP_MAX_METADATA_BYTES + 2];
    memset(text, 'x', sizeof text - 1);
    ASSERT_EXACT(talp_metadata_set("case", text + 1), DLB_SUCCESS);
    talp_metadata_set("case", "kept");
    ASSERT_EXACT(talp_metadata_set("case", text), DLB_ERR_NOMEM);
    ASSERT_EXACT(talp_metadata_set(text, "value"), DLB_ERR_NOMEM);
    CU_ASSERT_STRING_EQUAL(list_metadata().first, "case kept string");
    for (int number = 1; number <= TALP_MAX_METADATA; number++) {
        snprintf(text, sizeof text, "%d", number);
        ASSERT_EXACT(talp_metadata_put_int(text, number), number < TALP_MAX_METADATA);
    }
    ASSERT_EXACT(list_metadata().count, TALP_MAX_METADATA);
    ASSERT_EXACT(talp_metadata_set("case", "replaced"), DLB_SUCCESS);
}

static uint32_t colour_of(const char *name) {
    return TALP_LOAD(talp_region_find(name)->colour);
}

static void a_colour_without_alpha_is_opaque(void) {
    talp_monitor_switch_on();
    talp_region_set_colour("black", 0);
    talp_region_set_colour("faint", 0x20FF8800);
    ASSERT_EXACT(colour_of("black"), 0xFF000000);
    ASSERT_EXACT(colour_of("faint"), 0x20FF8800);
}

static nvtx_function push_event;
static nvtx_function pop;

/* An NVTX with no domains. */
static int get_table(int module, nvtx_function ***table, unsigned *count) {
    static nvtx_function *core[NVTX_POP + 1] = {[NVTX_PUSH_EX] = &push_event, [NVTX_POP] = &pop};
    *table = core;
    *count = NVTX_POP + 1;
    return module == NVTX_MODULE_CORE;
}

static const void *get_export(uint32_t id) {
    static const nvtx_callbacks callbacks = {sizeof callbacks, get_table};
    return id == NVTX_EXPORT_CALLBACKS ? &callbacks : NULL;
}

static void an_nvtx_range_gives_its_colour(void) {
    CU_ASSERT_FATAL(InitializeInjectionNvtx2(get_export));
    nvtx_event event = {.colour_type = NVTX_COLOUR_ARGB,
                        .colour = 0xFF123456,
                        .message_type = NVTX_MESSAGE_NARROW,
                        .message = "range"};
    ASSERT_EXACT(((int (*)(const nvtx_event *))push_event)(&event), 0);
    ASSERT_EXACT(((int (*)(void))pop)(), 0);
    ASSERT_EXACT(colour_of("range"), 0xFF123456);
}

static void tokens_lead_back_after_the_cache_has_lost_them(void) {
    enum { COUNT = 6000 };
    static talp_region *regions[COUNT];
    static uint32_t tokens[COUNT];
    for (int at = 0; at < COUNT; at++) {
        char name[16];
        snprintf(name, sizeof name, "%d", at);
        regions[at] = talp_region_register(name, "region");
        tokens[at] = talp_token_of(regions[at]);
    }
    for (int at = 0; at < COUNT; at++)
        CU_ASSERT_PTR_EQUAL(talp_token_region(tokens[at]), regions[at]);
    CU_ASSERT_PTR_NULL(talp_token_region(talp_token_of(NULL)));
    CU_ASSERT_PTR_NULL(talp_token_region(~tokens[0]));
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(a_value_outlives_its_replacement_while_it_is_read),
    UNIT_TEST(numbers_keep_their_range),
    UNIT_TEST(metadata_is_bounded_and_a_refusal_loses_nothing),
    UNIT_TEST(a_colour_without_alpha_is_opaque),
    UNIT_TEST(an_nvtx_range_gives_its_colour),
    UNIT_TEST(tokens_lead_back_after_the_cache_has_lost_them),
    CU_TEST_INFO_NULL,
};
