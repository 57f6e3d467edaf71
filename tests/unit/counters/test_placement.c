/* The verdicts on planned nodes, and their wording. */
#include <stdlib.h>
#include <string.h>

#include "metrics/placement.h"
#include "metrics/wire.h"
#include "output/summary.h"
#include "tests/unit/output/capture.h"
#include "tests/unit/unit.h"

/* Two packages of two cores with two hardware threads, numbered as Linux does. */
typedef struct {
    const char *threads[10]; /* of each process */
    const char *cpuset;      /* of each process, if it is more than its threads have */
    double usable_cores;     /* 0: all */
    bool without_hwloc;
    int first_rank;
    int rank_step; /* 0: 1 */
    int other_threads;
} planned_node;

static talp_profile *closed_node(const planned_node *plan) {
    talp_profile *node = talp_profile_new(TALP_PROFILE_MERGED);
    char hostname[16];
    snprintf(hostname, sizeof hostname, "n%d", plan->first_rank);
    talp_row row;
    talp_row_clear(&row);
    int count = 0;
    while (plan->threads[count])
        count++;
    for (int at = count - 1; at >= 0; at--) {
        row.number = plan->first_rank + at * (plan->rank_step ? plan->rank_step : 1);
        row.texts[TALP_PROCESS_HOSTNAME] = hostname;
        row.texts[TALP_PROCESS_CPUSET] = plan->cpuset ? plan->cpuset : "";
        row.texts[TALP_PROCESS_THREADS] = plan->threads[at];
        talp_profile_add(node, TALP_T_PROCESSES, &row, (int)row.number);
    }
    row.value[TALP_F_WORLD_SIZE] = count;
    row.value[TALP_F_OTHER_THREADS] = plan->other_threads;
    talp_profile_add(node, TALP_T_RUN, &row, 0);
    row.texts[TALP_LEVEL_CORES] = "0,4;1,5;2,6;3,7";
    row.texts[TALP_LEVEL_NUMA_NODES] = "0,1,4,5;2,3,6,7;0-7";
    row.texts[TALP_LEVEL_PACKAGES] = "0,1,4,5;2,3,6,7";
    row.value[TALP_F_USABLE_CORES] = plan->usable_cores == 0 ? 4 : plan->usable_cores;
    row.value[TALP_F_USABLE_CPUS] = 2 * row.value[TALP_F_USABLE_CORES];
    if (!plan->without_hwloc)
        talp_profile_add(node, TALP_T_TOPOLOGIES, &row, 0);
    talp_profile_close_node(node, 0);
    return node;
}

/* As "problem ranks@cpus threads/places idle", each on a line. Frees the profile. */
static const char *verdicts_of(talp_profile *profile) {
    FILE *out = capture();
    for (size_t at = 0; at < talp_profile_count(profile, TALP_T_PLACEMENT); at++) {
        talp_row row;
        talp_profile_get(profile, TALP_T_PLACEMENT, at, &row);
        fprintf(out, "%s %s@%s %g/%g %g\n", row.texts[0], row.texts[TALP_PLACEMENT_RANKS],
                row.texts[TALP_PLACEMENT_CPUSET], row.value[TALP_F_PLACED_THREADS],
                row.value[TALP_F_PLACES], row.value[TALP_F_IDLE_CORES]);
    }
    talp_profile_free(profile);
    return captured();
}

#define VERDICTS(...) verdicts_of(closed_node(&(planned_node){__VA_ARGS__}))

static void good_placements_get_no_verdict(void) {
    ASSERT_TEXT(VERDICTS(.threads = {"0,4", "1,5", "2,6", "3,7"}), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7", "0-7", "0-7", "0-7"}), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0,1,4,5*2", "2;3"}), "");
    /* The first must make way for the second. */
    ASSERT_TEXT(VERDICTS(.threads = {"0,1", "0", "2,3", "2"}), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7"}), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0,4", "1,5"}, .usable_cores = 2), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7", "0-7"}, .usable_cores = NAN), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7", "0-7"}, .other_threads = 2), "");
}

static void each_problem_is_told_apart(void) {
    ASSERT_TEXT(VERDICTS(.threads = {"0-7*5", "0-7*5"}), "oversubscribed 0-1@0-7 10/8 0\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "1", "0", "2;3"}), "ranksOverlap 0,2@0 2/1 0\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0,4*3", "1;2;3"}), "threadsOutnumber 0@0,4 3/2 0\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0*2;1;2;3"}, .cpuset = "0-7"), "threadsOverlap 0@0 2/1 0\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "4", "1", "5"}),
                "sharedCores 0-3@0,1,4,5 4/2 2\nidleCores 0-3@0,1,4,5 4/2 2\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7*8"}), "hardwareThreads 0@0-7 8/4 0\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0-7", "0-7"}), "idleCores 0-1@0-7 2/2 2\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "0", "1*2", "2", "6", "3"}),
                "ranksOverlap 0-1@0 2/1 0\nthreadsOutnumber 2@1 2/1 0\n"
                "hardwareThreads 3-4@2,6 2/1 0\n");
}

static void without_a_fitting_topology_only_cpus_are_judged(void) {
    ASSERT_TEXT(VERDICTS(.threads = {"0", "4"}, .without_hwloc = true), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "0"}, .without_hwloc = true),
                "oversubscribed 0-1@0 2/1 nan\n");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "4", "9"}), "");
    ASSERT_TEXT(VERDICTS(.threads = {"0", "4", "1*99999999999", "x", "*2", ""}), "");
}

static void processes_get_their_cores(void) {
    talp_profile *node = closed_node(&(planned_node){.threads = {"1;6", "3,7", "8"}});
    const char *expected[][TALP_LEVEL_COUNT] = {
        {"1,2", "0-2", "0,1"}, {"3", "1,2", "1"}, {"unmeasured", "unmeasured", "unmeasured"}};
    for (int rank = 0; rank < 3; rank++) {
        talp_row row;
        CU_ASSERT(talp_profile_lookup(node, TALP_T_PROCESSES, rank, "", &row));
        for (int level = 0; level < TALP_LEVEL_COUNT; level++)
            ASSERT_TEXT(row.texts[TALP_PROCESS_LEVELS + level], expected[rank][level]);
    }
    talp_profile_free(node);
}

static void a_long_list_of_ranks_is_cut_but_counted(void) {
    talp_profile *node = talp_profile_new(TALP_PROFILE_MERGED);
    talp_row row;
    talp_row_clear(&row);
    row.texts[TALP_PROCESS_THREADS] = "0";
    for (row.number = 0; row.number < 2000; row.number += 2)
        talp_profile_add(node, TALP_T_PROCESSES, &row, 0);
    talp_profile_close_node(node, 0);
    CU_ASSERT_FATAL(talp_profile_lookup(node, TALP_T_PLACEMENT, 0, "oversubscribed", &row));
    ASSERT_EXACT(row.value[TALP_F_PROCESSES], 1000);
    CU_ASSERT_EQUAL(strncmp(row.texts[TALP_PLACEMENT_RANKS], "0,2,4,", 6), 0);
    ASSERT_TEXT(strrchr(row.texts[TALP_PLACEMENT_RANKS], ','), ",...");
    talp_profile_free(node);
}

static talp_profile *job_of_bad_nodes(int nodes) {
    talp_profile *job = talp_profile_new(TALP_PROFILE_MERGED);
    for (int at = nodes; at > 0; at--) {
        talp_profile *node = closed_node(
            &(planned_node){.threads = {"0", "0", "1;2;3"}, .first_rank = at, .rank_step = nodes});
        talp_bytes bytes = {0};
        talp_encoder encoder;
        talp_encoder_begin(&encoder, talp_bytes_append, &bytes,
                           TALP_TABLE_BIT(TALP_T_PLACEMENT) | TALP_TABLE_BIT(TALP_T_TOPOLOGIES), 0);
        talp_encoder_profile(&encoder, node);
        CU_ASSERT(talp_encoder_end(&encoder));
        ASSERT_EXACT(talp_wire_merge(job, bytes.data, bytes.size, TALP_ALL_TABLES), TALP_WIRE_OK);
        free(bytes.data);
        talp_profile_free(node);
    }
    talp_row global;
    talp_row_clear(&global);
    global.texts[0] = TALP_GLOBAL_NAME;
    global.value[TALP_F_RANKS] = 3 * nodes;
    global.value[TALP_F_ELAPSED] = 1e9;
    talp_profile_add(job, TALP_T_REGIONS, &global, 0);
    return job;
}

static const char *said(void section(talp_page *, const talp_report *), talp_profile *profile) {
    section(&(talp_page){.out = capture(), .width = 1000}, &(talp_report){.profile = profile});
    return captured();
}

static void nodes_merge_into_one_row_with_the_first_as_example(void) {
    talp_profile *job = job_of_bad_nodes(100);
    talp_row row;
    ASSERT_EXACT(talp_profile_count(job, TALP_T_TOPOLOGIES), 1);
    talp_profile_get(job, TALP_T_TOPOLOGIES, 0, &row);
    ASSERT_EXACT(row.value[TALP_F_NODES], 100);
    ASSERT_TEXT(said(talp_summary_placement, job),
                "Placement: 200 threads take turns on 100 CPUs: ranks are bound to the same ones "
                "(ranks 1,101 on CPU 0 of n1, and likewise on 99 more nodes). Give each rank CPUs "
                "of its own (mpirun --bind-to core, srun --cpu-bind=cores).\n");
    talp_profile_free(job);
}

static const char *caution_for(const char *cause, double worst) {
    talp_profile *job = job_of_bad_nodes(1);
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = cause;
    row.value[TALP_F_MAX_DISTURBED] = worst;
    row.value[TALP_F_MAX_DISTURBED_RANK] = 2;
    talp_profile_add(job, TALP_T_DISTURBANCES, &row, 0);
    const char *text = said(talp_summary_disturbances, job);
    talp_profile_free(job);
    return text;
}

static void only_large_disturbances_are_mentioned(void) {
    ASSERT_TEXT(caution_for(TALP_RUN_QUEUE, 0.09e9), "");
    ASSERT_TEXT(caution_for(TALP_RUN_QUEUE, NAN), "");
    ASSERT_TEXT(caution_for(TALP_OVERHEAD, 0.02e9), "");
    CU_ASSERT_PTR_NOT_NULL(
        strstr(caution_for(TALP_RUN_QUEUE, 0.25e9), "had no CPU for 25.0% of the time on rank 2"));
    CU_ASSERT_PTR_NOT_NULL(strstr(caution_for(TALP_OVERHEAD, 0.04e9), "an estimated 4.0% of"));
}

CU_TestInfo unit_tests[] = {UNIT_TEST(good_placements_get_no_verdict),
                            UNIT_TEST(each_problem_is_told_apart),
                            UNIT_TEST(without_a_fitting_topology_only_cpus_are_judged),
                            UNIT_TEST(processes_get_their_cores),
                            UNIT_TEST(a_long_list_of_ranks_is_cut_but_counted),
                            UNIT_TEST(nodes_merge_into_one_row_with_the_first_as_example),
                            UNIT_TEST(only_large_disturbances_are_mentioned),
                            CU_TEST_INFO_NULL};
