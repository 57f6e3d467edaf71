#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "mpi/records.h"
#include "output/spool_file.h"
#include "output/writers.h"
#include "tests/unit/metrics/runs.h"
#include "tests/unit/mpi/failing_allocation.h"
#include "tests/unit/mpi/simulated_job.h"
#include "tests/unit/unit.h"

enum { MAX_RANKS = 40, PER_NODE = 3 };

static const talp_table_set in_memory = TALP_ALL_TABLES;
static const talp_table_set apart = TALP_ALL_TABLES & ~TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS);

static struct {
    int ranks;
    talp_bytes rows[MAX_RANKS];
    talp_table_set tables;
    talp_spool *spool; /* NULL for node records alone */
    talp_profile *profile;
    int successes;
} run;

static void encode_region(talp_encoder *encoder, const char *name, uint64_t *seed) {
    double useful = (double)unit_random(seed, 100000) / 7;
    planned_process process = {.cpus = unit_random(seed, 8) > 0, .useful = useful, .mpi = 3};
    talp_row row = planned_row(&process, encoder->origin, name);
    talp_encoder_row(encoder, TALP_T_REGIONS, &row);
    talp_encoder_row(encoder, TALP_T_PROCESS_REGIONS, &row);
}

/* Each rank has Global and about two thirds of the regions, in an order of its own. */
static void plan_run(int ranks, int regions) {
    static uint64_t seed = 1;
    run.ranks = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        talp_encoder encoder;
        run.rows[rank].size = 0;
        talp_encoder_begin(&encoder, talp_bytes_append, &run.rows[rank], TALP_ALL_TABLES, rank);
        encode_region(&encoder, TALP_GLOBAL_NAME, &seed);
        for (int at = 0; at < regions; at++) {
            int region = (at + 37 * rank) % regions;
            char name[32];
            snprintf(name, sizeof name, "%s%d", region % 3 ? "A \"" : "\xC3\xA9,<", region);
            if (unit_random(&seed, 3))
                encode_region(&encoder, name, &seed);
        }
        talp_row row = neutral_row("host");
        row.number = rank;
        row.value[TALP_F_PID] = 100 + rank;
        talp_encoder_row(&encoder, TALP_T_PROCESSES, &row);
        row = neutral_row(talp_source_names[TALP_SOURCE_OPENMP]);
        if (rank == ranks - 1)
            talp_encoder_row(&encoder, TALP_T_UNMEASURED, &row);
        CU_ASSERT(talp_encoder_end(&encoder));
    }
}

static void merge_rank(const talp_transport *transport, void *context) {
    (void)context;
    int rank = transport->job.rank;
    talp_profile *profile;
    bool merged = talp_merge(transport, &run.rows[rank], run.tables, TALP_TO_ROOT, &profile);
    if (merged && run.tables == apart)
        merged = talp_gather_records(&transport->job, &run.rows[rank], run.spool != NULL, profile,
                                     rank ? NULL : run.spool);
    run.successes += merged;
    if (rank == 0)
        run.profile = profile;
}

/* The result owns the spool. */
static talp_profile *merge(talp_table_set tables, talp_spool *spool) {
    simulated_traffic traffic;
    run.tables = tables;
    run.spool = spool;
    run.successes = 0;
    CU_ASSERT_FATAL(simulate_job(run.ranks, PER_NODE, merge_rank, NULL, &traffic));
    if (run.profile)
        talp_profile_attach_spool(run.profile, spool);
    else if (spool)
        spool->free(spool);
    return run.profile;
}

/* To free. */
static char *every_format(const talp_report *report) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CU_ASSERT(talp_write_json(out, report) && talp_write_xml(out, report) &&
              talp_write_text(out, report) &&
              talp_write_csv(out, report, TALP_T_PROCESSES, (talp_csv_options){.newline = "\n"}));
    if (report->records & TALP_RECORDS_PROCESS)
        CU_ASSERT(talp_write_csv(out, report, TALP_T_PROCESS_REGIONS,
                                 (talp_csv_options){.newline = "\n"}));
    fclose(out);
    return text;
}

/* Frees the profile. */
static void assert_written_as_from_memory(talp_profile *streamed, talp_report report) {
    ASSERT_EXACT(run.successes, run.ranks);
    ASSERT_EXACT(talp_profile_count(streamed, TALP_T_PROCESS_REGIONS), run.ranks);
    report.profile = streamed;
    char *actual = every_format(&report);
    talp_profile *whole = merge(in_memory, NULL);
    report.profile = whole;
    char *expected = every_format(&report);
    CU_ASSERT(strcmp(actual, expected) == 0);
    free(actual);
    free(expected);
    talp_profile_free(whole);
    talp_profile_free(streamed);
}

static const talp_report all_records = {.records = TALP_RECORDS_ALL};

static void any_number_of_ranks_writes_the_same_bytes(void) {
    for (int ranks = 1; ranks <= MAX_RANKS; ranks++) {
        plan_run(ranks, ranks % 5);
        assert_written_as_from_memory(
            merge(apart, talp_spool_file_new(NULL)),
            (talp_report){.records = TALP_RECORDS_ALL, .hide_global = ranks % 2});
    }
}

static void node_records_need_only_global(void) {
    plan_run(7, 5);
    assert_written_as_from_memory(merge(apart, NULL), (talp_report){.records = TALP_RECORDS_NODE});
}

static void many_batches_pass_through_a_file_that_leaves_no_trace(void) {
    char folder[] = P_tmpdir "/talp-test-XXXXXX";
    char path[64];
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/report.json", folder);
    plan_run(7, 2500);
    talp_spool *spool = talp_spool_file_new(path);
    talp_profile *streamed = merge(apart, spool);
    CU_ASSERT_EQUAL(rmdir(folder), 0);

    uint64_t position = 0;
    for (size_t size; spool->read(spool, &position, &size);)
        CU_ASSERT(size < TALP_BATCH_BYTES + 1024);
    CU_ASSERT(position > TALP_SPOOL_MEMORY);
    assert_written_as_from_memory(streamed, all_records);
}

static void limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    CU_ASSERT_EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

/* Appends numbered batches under a limit on the size of files. */
static talp_spool *spool_on_small_disk(int batches) {
    static int batch[TALP_BATCH_BYTES / sizeof(int)];
    talp_spool *spool = talp_spool_file_new(NULL);
    limit_file_size(3 * TALP_SPOOL_MEMORY / 2);
    for (batch[0] = 0; batch[0] < batches; batch[0]++)
        spool->append(spool, batch, sizeof batch);
    limit_file_size(RLIM_INFINITY);
    return spool;
}

static void memory_takes_what_a_full_disk_does_not(void) {
    enum { BATCHES = 100 };
    talp_spool *spool = spool_on_small_disk(BATCHES);
    uint64_t position = 0;
    size_t size;
    int count = 0;
    for (const void *batch; (batch = spool->read(spool, &position, &size)); count++)
        CU_ASSERT(size == TALP_BATCH_BYTES && memcmp(batch, &count, sizeof count) == 0);
    ASSERT_EXACT(count, BATCHES);
    ASSERT_EXACT(spool->error, 0);
    spool->free(spool);
}

static void a_spool_with_no_room_fails_the_writers(void) {
    plan_run(5, 3);
    talp_profile *streamed =
        merge(apart, spool_on_small_disk(2 * TALP_SPOOL_LAST_RESORT / TALP_BATCH_BYTES));
    ASSERT_EXACT(run.successes, 5);
    talp_report report = {.profile = streamed, .records = TALP_RECORDS_ALL};
    CU_ASSERT_FALSE(talp_write_csv(stdout, &report, TALP_T_PROCESS_REGIONS,
                                   (talp_csv_options){.newline = "\n"}));
    ASSERT_EXACT(talp_report_failure(&report), EFBIG);
    talp_profile_free(streamed);
}

static void gather_rank(const talp_transport *transport, void *profile) {
    int rank = transport->job.rank;
    run.successes +=
        talp_gather_records(&transport->job, &run.rows[rank], true, rank ? NULL : profile, NULL);
}

static void any_failed_allocation_fails_all_and_hangs_none(void) {
    plan_run(5, 1000);
    int64_t failures = 0;
    for (bool failed = true; failed; failures++) {
        simulated_traffic traffic;
        talp_profile *profile = talp_profile_new(TALP_PROFILE_MERGED);
        run.successes = 0;
        allocations_to_failure = failures;
        CU_ASSERT_FATAL(simulate_job(run.ranks, PER_NODE, gather_rank, profile, &traffic));
        failed = allocations_to_failure == NO_FAILURE;
        allocations_to_failure = NO_FAILURE;
        ASSERT_EXACT(run.successes, failed ? 0 : 5);
        talp_profile_free(profile);
    }
    CU_ASSERT(failures > 20);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(any_number_of_ranks_writes_the_same_bytes),
    UNIT_TEST(node_records_need_only_global),
    UNIT_TEST(many_batches_pass_through_a_file_that_leaves_no_trace),
    UNIT_TEST(memory_takes_what_a_full_disk_does_not),
    UNIT_TEST(a_spool_with_no_room_fails_the_writers),
    UNIT_TEST(any_failed_allocation_fails_all_and_hangs_none),
    CU_TEST_INFO_NULL,
};
