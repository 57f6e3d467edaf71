/* The readers against the writers, on seeded profiles that fill every table and field. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "metrics/pop.h"
#include "output/save.h"
#include "output/writers.h"
#include "saved/file.h"
#include "src/report/command/load.h"
#include "src/report/read/split.h"
#include "src/report/read/text.h"
#include "tests/unit/unit.h"

enum { RANKS = 3, ROUNDS = 10 };

static const char *const names[] = {TALP_GLOBAL_NAME, "=1+1", "Apply \"x\", y;z\\", "two\nlines",
                                    " n\u00e4me "};
enum { NAME_COUNT = sizeof names / sizeof *names };

static talp_row random_row(uint64_t *seed, int64_t number, const char *text) {
    talp_row row;
    talp_row_clear(&row);
    row.number = number;
    for (int at = 0; at < TALP_MAX_TEXTS; at++)
        row.texts[at] = text;
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++) {
        double whole = (double)unit_random(seed, 1U << 30) + 1;
        row.value[field] = talp_fields[field].unit < TALP_UNIT_AVERAGE ? whole : whole / 0x1.8p30;
    }
    row.value[TALP_F_USEFUL] *= 0x1p40; /* beyond 64 bits */
    row.value[TALP_F_ELAPSED] = 1000;
    row.value[TALP_F_PARALLEL_EFF] =
        row.value[TALP_F_MPI_PARALLEL_EFF] * row.value[TALP_F_OMP_PARALLEL_EFF];
    row.value[TALP_F_RANKS] = 1; /* more than Global has would look like a row of totals */
    row.value[TALP_F_NODE_ID] = number > 0;
    return row;
}

static talp_run *random_run(uint64_t *seed, talp_runs *runs) {
    talp_run *run = talp_runs_append(runs, "");
    run->records = TALP_RECORDS_ALL;
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++) {
        /* The GPU's CSV is a view of other tables. */
        for (int name = 0; table != TALP_T_GPU && name < NAME_COUNT; name++) {
            for (int rank = 0; rank < (table == TALP_T_TREE ? 1 : RANKS); rank++) {
                talp_row row =
                    random_row(seed, table == TALP_T_TREE ? name / 2 - 1 : rank, names[name]);
                talp_run_add(run, table, &row);
            }
        }
    }
    return run;
}

/* Its JSON, or the CSVs of all its tables. */
static char *written(const talp_run *run, bool json) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    talp_report report = talp_run_report(run);
    if (json)
        CU_ASSERT(talp_write_json(out, &report));
    for (talp_table_id table = 0; !json && table < TALP_TABLE_COUNT; table++)
        CU_ASSERT(talp_write_csv(out, &report, table, (talp_csv_options){.newline = "\n"}));
    fclose(out);
    return text;
}

static void assert_written_alike(const talp_run *a, const talp_run *b, bool json) {
    char *left = written(a, json);
    char *right = written(b, json);
    CU_ASSERT_STRING_EQUAL(left, right);
    free(left);
    free(right);
}

static bool load_in_pieces(const char *text, size_t size, size_t piece_size, talp_runs *runs,
                           talp_problem *problem) {
    FILE *file = fmemopen((char *)text, size, "r");
    talp_input input = talp_input_open("file", file, piece_size, problem);
    bool ok = talp_load_text(&input, runs);
    ok = talp_input_close(&input) && ok;
    fclose(file);
    return ok;
}

static bool load(const char *text, talp_runs *runs, talp_problem *problem) {
    return load_in_pieces(text, strlen(text), 20000, runs, problem);
}

static void json_comes_back_byte_for_byte(void) {
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        talp_runs runs = {0};
        talp_problem problem;
        char *text = written(random_run(&seed, &runs), true);
        CU_ASSERT_FATAL(load(text, &runs, &problem));
        assert_written_alike(&runs.items[0], &runs.items[1], true);
        free(text);
        talp_runs_free(&runs);
    }
}

__attribute__((format(printf, 1, 2))) static void unexpected_warning(const char *format, ...) {
    (void)format;
    CU_FAIL("saving warned");
}

static void an_appended_split_csv_comes_back_run_by_run(void) {
    char folder[] = "/tmp/talp-report-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(folder) != NULL);
    char *base = talp_printed("%s/r.csv", folder);
    char *member = talp_printed("%s/r-node.csv", folder);
    uint64_t seed = 7;
    talp_runs saved = {0};
    for (int round = 0; round < ROUNDS; round++) {
        talp_report report = talp_run_report(random_run(&seed, &saved));
        CU_ASSERT(talp_report_save(&report, base, unexpected_warning));
    }
    talp_runs loaded = {0};
    talp_problem problem;
    CU_ASSERT(talp_load((char *[]){member, folder}, 2, TALP_LOAD_TO_SHOW, &loaded, &problem));
    ASSERT_EXACT(loaded.count, ROUNDS);
    for (size_t at = 0; at < loaded.count && at < ROUNDS; at++)
        assert_written_alike(&saved.items[at], &loaded.items[at], false);

    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++) {
        char *file = talp_split_sibling(member, table);
        CU_ASSERT_EQUAL(unlink(file), 0);
        free(file);
    }
    CU_ASSERT_EQUAL(rmdir(folder), 0);
    talp_runs_free(&saved);
    talp_runs_free(&loaded);
    free(base);
    free(member);
}

static void json_cut_anywhere_is_refused_at_its_last_line(void) {
    uint64_t seed = 3;
    talp_runs runs = {0};
    char *text = written(random_run(&seed, &runs), true);
    for (size_t size = strlen(text) - 2; size > 200; size -= 1 + unit_random(&seed, 199)) {
        text[size] = '\0';
        talp_problem problem;
        CU_ASSERT_FALSE(load(text, &runs, &problem));
        size_t line = 1;
        for (size_t at = 0; at + 1 < size; at++)
            line += text[at] == '\n';
        char *expected =
            talp_printed("file:%zu: the JSON ends too early: the file is cut short", line);
        CU_ASSERT_STRING_EQUAL(problem.text, expected);
        free(expected);
    }
    ASSERT_EXACT(runs.count, 1);
    free(text);
    talp_runs_free(&runs);
}

/* `refusal` is how the problem begins. It must not matter where the input's window ends. */
static void expect_refusal(const char *text, size_t size, const char *refusal) {
    for (size_t piece_size = 1; piece_size <= size + 1; piece_size++) {
        talp_runs runs = {0};
        talp_problem problem = {""};
        CU_ASSERT_FALSE(load_in_pieces(text, size, piece_size, &runs, &problem));
        CU_ASSERT_NSTRING_EQUAL(problem.text, refusal, strlen(refusal));
        talp_runs_free(&runs);
    }
}

/* Two records of one shape, of which the second is on line 3. */
static char *two_processes(const char *hostname, const char *mpi_time) {
#define RECORD \
    "{\"rank\": %d, \"hostname\": %s, \"numCpus\": 1, \"elapsedTime\": 9, \"mpiTime\": %s}"
    return talp_printed(
        "\xEF\xBB\xBF {\"dlbVersion\": \"3.5\", \"Process\": {\"Global\": [\n" RECORD ",\n" RECORD
        "]}}\n",
        0, "\"first\"", "7", 1, hostname, mpi_time);
}

static void a_record_takes_nothing_from_the_one_before(void) {
    static const struct {
        const char *hostname_text, *hostname, *time_text;
        double time;
    } cases[] = {{"\"firs\"", "firs", "-3", -3},
                 {"\"\"", "", "2.0", 2},
                 {"\"a\\\"b\"", "a\"b", "0", 0},
                 {"\"\\u00e4\"", "\u00e4", "1", 1},
                 {"\"\u00e4\"", "\u00e4", "1", 1},
                 {"null", "", "1", 1},
                 {"\"first\"", "first", "null", NAN},
                 {"\"first\"", "first", "1.5e1", 15},
                 {"\"first\"", "first", "9007199254740995", 9007199254740996.0},
                 {"\"first\"", "first", "36893488147419103232", 0x1p65}};
    TALP_EACH(each, cases, sizeof cases / sizeof *cases) {
        char *text = two_processes(each->hostname_text, each->time_text);
        for (size_t piece_size = 1; piece_size <= strlen(text) + 1; piece_size++) {
            talp_runs runs = {0};
            talp_problem problem;
            CU_ASSERT_FATAL(load_in_pieces(text, strlen(text), piece_size, &runs, &problem));
            talp_row row;
            talp_profile_get_raw(runs.items->profile, TALP_T_PROCESSES, 1, &row);
            CU_ASSERT_STRING_EQUAL(row.texts[0], each->hostname);
            talp_profile_get_raw(runs.items->profile, TALP_T_PROCESS_REGIONS, 1, &row);
            double time = row.value[TALP_F_MPI];
            CU_ASSERT(isnan(each->time) ? isnan(time) : time == each->time);
            talp_runs_free(&runs);
        }
        free(text);
    }
}

static void a_record_like_the_one_before_is_checked_as_well(void) {
    static const char *const cases[][3] = {
        {"\"a\"", "07", "file:3: invalid JSON"},
        {"\"a\"", "7.", "file:3: invalid JSON"},
        {"\"a\"", "-", "file:3: invalid JSON"},
        {"\"a\"", "1e999", "file:3: invalid JSON: real number overflow"},
        {"\"a\"", "7, \"mpiTime\": 7", "file:3: invalid JSON: duplicate object key"},
        {"\"a\tb\"", "7", "file:3: invalid JSON: control character"},
        {"\"\xff\"", "7", "file:3: invalid JSON: unable to decode"},
        {"\"a\"", "7.5", "file:3: mpiTime is not a whole number"},
        {"\"a\"", "\"7\"", "file:3: mpiTime is not a number"}};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        char *text = two_processes(cases[at][0], cases[at][1]);
        expect_refusal(text, strlen(text), cases[at][2]);
        free(text);
    }
}

static void a_nul_is_named_in_place_of_what_it_causes(void) {
    static const char cut[] = "{\n\n\n\0\"a\": 1}";
    expect_refusal(cut, sizeof cut - 1, "file:4: a NUL byte");
    static const char whole[] = "name,numCpus,elapsedTime\nGlobal,1,10\n\0";
    expect_refusal(whole, sizeof whole - 1, "file:3: a NUL byte");
}

static void a_refused_file_is_read_no_further(void) {
    enum { PIECE = 1000, SIZE = 1000 * PIECE };
    static const char *const starts[] = {"{]", "name,numCpus,elapsedTime\nGlobal,one,10"};
    for (size_t at = 0; at < sizeof starts / sizeof *starts; at++) {
        static char text[SIZE];
        memset(text, '\n', SIZE);
        memcpy(text, starts[at], strlen(starts[at]));
        talp_runs runs = {0};
        talp_problem problem = {""};
        FILE *file = fmemopen(text, SIZE, "r");
        talp_input input = talp_input_open("file", file, PIECE, &problem);
        CU_ASSERT_FALSE(talp_load_text(&input, &runs));
        CU_ASSERT(talp_input_close(&input));
        CU_ASSERT(ftell(file) <= 2L * PIECE);
        fclose(file);
        talp_runs_free(&runs);
    }
}

static double elapsed_of(const talp_run *run, const char *region) {
    talp_row row;
    return talp_run_region(run, region, &row) ? row.value[TALP_F_ELAPSED] : -1;
}

static void a_new_region_before_global_opens_the_next_run(void) {
    talp_runs runs = {0};
    talp_problem problem;
    CU_ASSERT_FATAL(load("name,numCpus,elapsedTime\nGlobal,1,10\nsolve,1,8\n"
                         "Apply,2,3\nGlobal,2,6\n",
                         &runs, &problem));
    CU_ASSERT_FATAL(runs.count == 2);
    ASSERT_EXACT(elapsed_of(&runs.items[0], "Apply"), -1);
    ASSERT_EXACT(elapsed_of(&runs.items[1], "Apply"), 3);
    CU_ASSERT_STRING_EQUAL(runs.items[1].label, "file#2");
    talp_runs_free(&runs);
}

static void one_run_may_be_sorted_but_not_several(void) {
    talp_runs runs = {0};
    talp_problem problem;
    CU_ASSERT(load("name,numCpus,elapsedTime\nc,1,1\nb,1,2\nGlobal,1,9\nA,1,3\n", &runs, &problem));
    CU_ASSERT_FATAL(runs.count == 1);
    ASSERT_EXACT(talp_profile_count(runs.items->profile, TALP_T_REGIONS), 4);
    CU_ASSERT_FALSE(
        load("name,numCpus,elapsedTime\nGlobal,1,9\nGlobal,2,5\nb,1,2\nb,2,1\n", &runs, &problem));
    CU_ASSERT_PTR_NOT_NULL(strstr(problem.text, "file:5: the region 'b' comes again"));
    talp_runs_free(&runs);
}

static void glued_cpu_counts_are_cut_where_the_times_say(void) {
    talp_runs runs = {0};
    talp_problem problem;
    CU_ASSERT_FATAL(load("Region,Rank,NumCpus,AvgCpus,ElapsedTime,UsefulTime,MPITime,"
                         "OMPLoadImbalance,OMPSchedulingTime,OMPSerializationTime\n"
                         "a,0,1128.0,10,10,0,0,0,0,a,1,1128.0,10,100,0,0,0,10,"
                         "a,2,1128.0,10,1000,120,0,0,0,a,3,02.0,0,0,0,0,0,0,",
                         &runs, &problem));
    const double expected[][2] = {{1, 128}, {11, 28}, {112, 8}, {0, 2}};
    for (int rank = 0; rank < 4; rank++) {
        talp_row row;
        CU_ASSERT(
            talp_profile_lookup(runs.items->profile, TALP_T_PROCESS_REGIONS, rank, "a", &row));
        ASSERT_EXACT(row.value[TALP_F_CPUS], expected[rank][0]);
        ASSERT_EXACT(row.value[TALP_F_AVG_CPUS], expected[rank][1]);
    }
    talp_runs_free(&runs);
}

static void save_rank(const char *path, int rank, double useful) {
    talp_saver saver = {.state = TALP_SAVED_SIGTERM,
                        .rank = rank,
                        .world_size = 2,
                        .pid = 1 + rank,
                        .start = 1e9,
                        .end = 1e9 + 1,
                        .host = "host"};
    talp_bytes bytes = {0};
    talp_encoder encoder;
    talp_encoder_begin(&encoder, talp_bytes_append, &bytes, TALP_ALL_TABLES, rank);
    talp_row row;
    talp_saver_row(&saver, &row);
    talp_encoder_row(&encoder, TALP_T_SAVED, &row);
    row = (talp_row){.texts = {TALP_GLOBAL_NAME},
                     .value = {[TALP_F_CPUS] = 1,
                               [TALP_F_ELAPSED] = 30,
                               [TALP_F_USEFUL] = useful,
                               [TALP_F_MPI] = 30 - useful}};
    talp_pop_from_process(&row, rank);
    talp_encoder_row(&encoder, TALP_T_REGIONS, &row);
    CU_ASSERT(talp_encoder_end(&encoder));
    FILE *file = fopen(path, "wb");
    CU_ASSERT(file && fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0);
    free(bytes.data);
}

static void a_saved_directory_is_one_incomplete_run(void) {
    char folder[] = "/tmp/talp-report-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(folder) != NULL);
    char *files[2];
    for (int rank = 0; rank < 2; rank++) {
        files[rank] = talp_printed("%s/%d" TALP_SAVED_EXTENSION, folder, rank);
        save_rank(files[rank], rank, rank ? 30 : 15);
    }
    talp_runs runs = {0};
    talp_problem problem;
    talp_row global;
    CU_ASSERT_FATAL(talp_load((char *[]){folder}, 1, TALP_LOAD_TO_SHOW, &runs, &problem) &&
                    runs.count == 1);
    CU_ASSERT(talp_run_region(runs.items, TALP_GLOBAL_NAME, &global));
    ASSERT_EXACT(global.value[TALP_F_MPI_BALANCE], 0.75);
    CU_ASSERT(talp_run_is_incomplete(runs.items));
    for (int rank = 0; rank < 2; rank++) {
        unlink(files[rank]);
        free(files[rank]);
    }
    rmdir(folder);
    talp_runs_free(&runs);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_saved_directory_is_one_incomplete_run),
                            UNIT_TEST(json_comes_back_byte_for_byte),
                            UNIT_TEST(an_appended_split_csv_comes_back_run_by_run),
                            UNIT_TEST(json_cut_anywhere_is_refused_at_its_last_line),
                            UNIT_TEST(a_record_takes_nothing_from_the_one_before),
                            UNIT_TEST(a_record_like_the_one_before_is_checked_as_well),
                            UNIT_TEST(a_nul_is_named_in_place_of_what_it_causes),
                            UNIT_TEST(a_refused_file_is_read_no_further),
                            UNIT_TEST(a_new_region_before_global_opens_the_next_run),
                            UNIT_TEST(one_run_may_be_sorted_but_not_several),
                            UNIT_TEST(glued_cpu_counts_are_cut_where_the_times_say),
                            CU_TEST_INFO_NULL};
