#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/metrics/runs.h"
#include "tests/unit/mpi/failing_allocation.h"
#include "tests/unit/mpi/simulated_job.h"
#include "tests/unit/unit.h"

enum { MAX_RANKS = 64, NONE = -1 };

static const talp_table_set regions_only = TALP_TABLE_BIT(TALP_T_REGIONS);

static struct {
    int ranks;
    int per_node;
    talp_reach reach;
    talp_table_set tables; /* of the first rank of each node; the others ask for none */
    planned_process plan[MAX_RANKS];
    talp_bytes rows[MAX_RANKS];
    talp_profile *profiles[MAX_RANKS];
    int rank_without_rows;
    int successes;
    simulated_traffic traffic;
} run;

static void free_profiles(void) {
    for (int rank = 0; rank < run.ranks; rank++) {
        talp_profile_free(run.profiles[rank]);
        run.profiles[rank] = NULL;
    }
}

static void encode_rank(int rank, int own_regions) {
    talp_encoder encoder;
    talp_encoder_begin(&encoder, talp_bytes_append, &run.rows[rank], TALP_ALL_TABLES, rank);
    talp_row row = planned_row(&run.plan[rank], rank, TALP_GLOBAL_NAME);
    talp_encoder_row(&encoder, TALP_T_REGIONS, &row);
    for (int region = 0; region < own_regions; region++) {
        char name[32];
        snprintf(name, sizeof name, "%d of %d", region, rank);
        row.texts[0] = name;
        talp_encoder_row(&encoder, TALP_T_REGIONS, &row);
    }
    row = neutral_row("host");
    row.number = rank;
    talp_encoder_row(&encoder, TALP_T_PROCESSES, &row);
    CU_ASSERT(talp_encoder_end(&encoder));
}

/* Each rank has Global, with random times, and that many regions that no other has. */
static void plan_run(int ranks, int per_node, int own_regions, talp_reach reach) {
    static uint64_t seed = 1;
    free_profiles();
    run.ranks = ranks;
    run.per_node = per_node;
    run.reach = reach;
    run.tables = regions_only;
    run.rank_without_rows = NONE;
    for (int rank = 0; rank < ranks; rank++) {
        double useful = 1 + (double)unit_random(&seed, 99);
        run.plan[rank] = (planned_process){rank / per_node, 1, useful, 100 - useful, 0, 0, 0};
        run.rows[rank].size = 0;
        encode_rank(rank, own_regions);
    }
}

static void merge_rank(const talp_transport *transport, void *context) {
    (void)context;
    int rank = transport->job.rank;
    run.successes +=
        talp_merge(transport, rank == run.rank_without_rows ? NULL : &run.rows[rank],
                   transport->node.rank ? 0 : run.tables, run.reach, &run.profiles[rank]);
}

static void merge(void) {
    free_profiles();
    run.successes = 0;
    CU_ASSERT_FATAL(simulate_job(run.ranks, run.per_node, merge_rank, NULL, &run.traffic));
}

static void assert_global_as_planned(const talp_profile *profile) {
    CU_ASSERT_PTR_NOT_NULL_FATAL(profile);
    talp_profile *planned = planned_run(run.plan, run.ranks, NULL);
    talp_row expected = global_row(planned);
    talp_row actual = global_row(profile);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (talp_table_has(TALP_T_REGIONS, field) && !isnan(expected.value[field]))
            ASSERT_EXACT(actual.value[field], expected.value[field]);
    talp_profile_free(planned);
}

static void the_worked_case_of_two_nodes(void) {
    static const double useful[] = {10, 30, 40, 40};
    plan_run(4, 2, 0, TALP_TO_ROOT);
    for (int rank = 0; rank < 4; rank++) {
        run.plan[rank].useful = useful[rank];
        run.plan[rank].mpi = 40 - useful[rank];
        run.rows[rank].size = 0;
        encode_rank(rank, 0);
    }
    merge();
    talp_row global = global_row(run.profiles[0]);
    ASSERT_EXACT(global.value[TALP_F_MPI_BALANCE_IN], 1);
    ASSERT_EXACT(global.value[TALP_F_MPI_BALANCE_OUT], 0.75);
    ASSERT_EXACT(global.value[TALP_F_NODES], 2);
}

static void any_shape_of_job_merges_with_two_broadcasts(void) {
    for (int ranks = 1; ranks <= MAX_RANKS; ranks++)
        for (int per_node = 1; per_node <= 9; per_node += 2) {
            plan_run(ranks, per_node, 2, TALP_TO_ROOT);
            merge();
            ASSERT_EXACT(run.successes, ranks);
            ASSERT_EXACT(run.traffic.broadcasts, 2);
            assert_global_as_planned(run.profiles[0]);
            ASSERT_EXACT(talp_profile_count(run.profiles[0], TALP_T_REGIONS), 1 + 2 * ranks);
            ASSERT_EXACT(talp_profile_count(run.profiles[0], TALP_T_PROCESSES), 0);
            CU_ASSERT(ranks == 1 || !run.profiles[ranks - 1]);
        }
}

static void each_rank_gets_a_profile_of_many_chunks(void) {
    plan_run(5, 2, 8000, TALP_TO_ALL);
    CU_ASSERT(run.rows[0].size > TALP_MERGE_CHUNK);
    merge();
    for (int rank = 0; rank < 5; rank++) {
        assert_global_as_planned(run.profiles[rank]);
        ASSERT_EXACT(talp_profile_count(run.profiles[rank], TALP_T_REGIONS), 1 + 5 * 8000);
    }
}

static void a_node_merges_by_itself(void) {
    plan_run(7, 3, 0, TALP_WITHIN_NODE);
    run.tables |= TALP_TABLE_BIT(TALP_T_PROCESSES);
    merge();
    for (int rank = 0; rank < 7; rank++) {
        int node = rank / 3;
        talp_row row;
        ASSERT_EXACT(global_row(run.profiles[rank]).value[TALP_F_RANKS], rank < 6 ? 3 : 1);
        CU_ASSERT_FATAL(talp_profile_lookup(run.profiles[rank], TALP_T_PROCESSES, rank, "", &row));
        ASSERT_EXACT(row.value[TALP_F_NODE_ID], node);
    }
}

static void one_rank_without_rows_fails_all(void) {
    plan_run(6, 3, 8000, TALP_TO_ALL);
    for (int rank = 0; rank < 6; rank++) {
        run.rank_without_rows = rank;
        merge();
        ASSERT_EXACT(run.successes, 0);
        CU_ASSERT_PTR_NULL(run.profiles[0]);
    }
}

static void any_failed_allocation_fails_all_and_hangs_none(void) {
    for (talp_reach reach = TALP_TO_ROOT; reach <= TALP_TO_ALL; reach++) {
        plan_run(5, 2, 1, reach);
        run.tables |= TALP_TABLE_BIT(TALP_T_WARNINGS);
        int64_t failures = 0;
        for (;; failures++) {
            allocations_to_failure = failures;
            merge();
            if (allocations_to_failure != NO_FAILURE)
                break;
            /* Only the check of placement may be given up, and then the report says so. */
            bool warned = run.profiles[0] && talp_profile_count(run.profiles[0], TALP_T_WARNINGS);
            ASSERT_EXACT(run.successes, warned ? 5 : 0);
        }
        allocations_to_failure = NO_FAILURE;
        CU_ASSERT(failures > 20);
        ASSERT_EXACT(run.successes, 5);
        assert_global_as_planned(run.profiles[0]);
    }
}

static const talp_table_id bounded[] = {TALP_T_WARNINGS, TALP_T_TOPOLOGIES, TALP_T_METADATA,
                                        TALP_T_CALL_SITES, TALP_T_CONSTRUCTS};
enum { BOUNDED_COUNT = sizeof bounded / sizeof *bounded };

/* Each rank fills an eighth of those tables with keys of its own. */
static void merge_distinct_rows(const talp_transport *transport, void *context) {
    (void)context;
    int rank = transport->job.rank;
    talp_bytes rows = {0};
    talp_encoder encoder;
    talp_encoder_begin(&encoder, talp_bytes_append, &rows, TALP_ALL_TABLES, rank);
    for (size_t at = 0; at < BOUNDED_COUNT; at++)
        for (unsigned index = 0; index < talp_tables[bounded[at]].most_rows / 8; index++) {
            char key[32];
            snprintf(key, sizeof key, "%u of %d", index, rank);
            talp_row row = neutral_row(key);
            talp_encoder_row(&encoder, bounded[at], &row);
        }
    CU_ASSERT(talp_encoder_end(&encoder));
    CU_ASSERT(talp_merge(transport, &rows, TALP_ALL_TABLES, TALP_TO_ROOT, &run.profiles[rank]));
    free(rows.data);
}

static int warnings_that_name(const talp_profile *profile, talp_table_id table) {
    int count = 0;
    for (size_t index = 0; index < talp_profile_count(profile, TALP_T_WARNINGS); index++) {
        talp_row row;
        talp_profile_get(profile, TALP_T_WARNINGS, index, &row);
        count += strstr(row.texts[0], talp_tables[table].name) != NULL;
    }
    return count;
}

static void keys_that_differ_on_every_rank_are_bounded(void) {
    for (int ranks = 8; ranks <= 20; ranks += 12) {
        plan_run(ranks, 2, 0, TALP_TO_ROOT);
        CU_ASSERT_FATAL(simulate_job(ranks, 2, merge_distinct_rows, NULL, &run.traffic));
        bool cut = ranks > 8;
        for (size_t at = 0; at < BOUNDED_COUNT; at++) {
            talp_table_id table = bounded[at];
            size_t notes = table == TALP_T_WARNINGS && cut ? BOUNDED_COUNT : 0;
            CU_ASSERT(talp_tables[table].most_rows > 0);
            ASSERT_EXACT(talp_profile_count(run.profiles[0], table),
                         talp_tables[table].most_rows + notes);
            ASSERT_EXACT(warnings_that_name(run.profiles[0], table), cut);
        }
    }
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(the_worked_case_of_two_nodes),
    UNIT_TEST(any_shape_of_job_merges_with_two_broadcasts),
    UNIT_TEST(each_rank_gets_a_profile_of_many_chunks),
    UNIT_TEST(a_node_merges_by_itself),
    UNIT_TEST(one_rank_without_rows_fails_all),
    UNIT_TEST(any_failed_allocation_fails_all_and_hangs_none),
    UNIT_TEST(keys_that_differ_on_every_rank_are_bounded),
    CU_TEST_INFO_NULL,
};
