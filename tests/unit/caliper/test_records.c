/* The same two records in each of Caliper's formats. */
#include <stdlib.h>
#include <string.h>

#include "output/caliper/records.h"
#include "tests/unit/unit.h"

typedef struct {
    talp_cali_records records;
    int left;
} source;

/* A record with a path and a time, and then one with a rank alone. */
static bool next_record(talp_cali_records *records) {
    int left = ((source *)records)->left--;
    records->entries[0] = (talp_cali_entry){.node = left == 2 ? 2 : 0};
    records->entries[1] = (talp_cali_entry){.number = talp_format_real(left == 2 ? 0.5 : NAN)};
    records->entries[2] = (talp_cali_entry){.number = talp_format_integer(left)};
    return left > 0;
}

static talp_cali_node node_at(talp_cali_records *records, size_t number) {
    (void)records;
    return (talp_cali_node){
        .label = number == 1 ? "main" : "a,\"b", .kind = "region", .parent = number - 1};
}

static void check(talp_cali_format format, int count, const char *expected) {
    talp_cali_declaration columns[] = {{.key = "path", .has_nodes = true},
                                       {.key = "Time",
                                        .name = "time",
                                        .type = TALP_CALI_DOUBLE_NODE,
                                        .properties = TALP_CALI_AS_METRIC,
                                        .unit = "sec"},
                                       talp_cali_rank_column};
    columns[2].leads = true;
    talp_cali_entry entries[3];
    talp_cali_globals globals = {0};
    talp_cali_globals_add(&globals, (talp_cali_global){"data", "x", "string"});
    source from = {{.columns = columns,
                    .entries = entries,
                    .count = 3,
                    .node_count = count ? 2 : 0,
                    .globals = &globals,
                    .next = next_record,
                    .node = node_at},
                   count};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CU_ASSERT(talp_cali_write_records(out, &from.records, format));
    fclose(out);
    if (strcmp(text, expected) != 0)
        fputs(text, stderr);
    CU_ASSERT_STRING_EQUAL(text, expected);
    free(text);
    talp_cali_globals_free(&globals);
}

static void json_joins_paths_and_leaves_out_what_is_missing(void) {
    check(TALP_CALI_JSON, 2,
          "[\n"
          "{\"path\":\"main/a,\\\"b\",\"Time\":0.5,\"mpi.rank\":2},\n"
          "{\"mpi.rank\":1}\n"
          "]\n");
    check(TALP_CALI_JSON, 0, "[\n]\n");
}

#define SPLIT_COLUMNS                                                         \
    "  \"columns\": [ \"path\", \"Time\", \"mpi.rank\" ],\n"                  \
    "  \"column_metadata\": [ { \"is_value\": false }, { \"is_value\": true," \
    " \"attribute.unit\": \"sec\" }, { \"is_value\": true } ],\n"

static void json_split_numbers_nodes_from_0_and_keeps_its_own_keys(void) {
    check(TALP_CALI_JSON_SPLIT, 2,
          "{\n"
          "  \"data\": [\n"
          "    [ 1, 0.5, 2 ],\n"
          "    [ null, null, 1 ]\n"
          "  ],\n" SPLIT_COLUMNS "  \"nodes\": [\n"
          "    { \"label\": \"main\", \"column\": \"path\" },\n"
          "    { \"label\": \"a,\\\"b\", \"column\": \"path\", \"parent\": 0 }\n"
          "  ],\n"
          "  \"user.data\": \"x\"\n"
          "}\n");
    check(TALP_CALI_JSON_SPLIT, 0,
          "{\n  \"data\": [\n  ],\n" SPLIT_COLUMNS
          "  \"nodes\": [\n  ],\n  \"user.data\": \"x\"\n}\n");
}

static void cali_declares_each_attribute_once_before_its_use(void) {
    check(TALP_CALI_CALI, 2,
          "__rec=node,id=12,attr=10,data=64,parent=3\n"
          "__rec=node,id=13,attr=8,data=attribute.alias,parent=12\n"
          "__rec=node,id=14,attr=10,data=64,parent=3\n"
          "__rec=node,id=15,attr=8,data=attribute.unit,parent=14\n"
          "__rec=node,id=16,attr=15,data=sec,parent=5\n"
          "__rec=node,id=17,attr=10,data=2113,parent=16\n"
          "__rec=node,id=18,attr=8,data=time,parent=17\n"
          "__rec=node,id=19,attr=10,data=77,parent=1\n"
          "__rec=node,id=20,attr=8,data=mpi.rank,parent=19\n"
          "__rec=node,id=21,attr=10,data=276,parent=3\n"
          "__rec=node,id=22,attr=8,data=region,parent=21\n"
          "__rec=node,id=23,attr=22,data=main\n"
          "__rec=node,id=24,attr=22,data=a\\,\"b,parent=23\n"
          "__rec=ctx,ref=24,attr=20=18,data=2=0.5\n"
          "__rec=ctx,attr=20,data=1\n"
          "__rec=node,id=25,attr=10,data=1612,parent=3\n"
          "__rec=node,id=26,attr=8,data=data,parent=25\n"
          "__rec=node,id=27,attr=26,data=x\n"
          "__rec=globals,ref=27\n");
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(json_joins_paths_and_leaves_out_what_is_missing),
    UNIT_TEST(json_split_numbers_nodes_from_0_and_keeps_its_own_keys),
    UNIT_TEST(cali_declares_each_attribute_once_before_its_use),
    CU_TEST_INFO_NULL,
};
