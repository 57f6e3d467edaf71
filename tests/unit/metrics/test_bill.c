/* The bill, on cases worked by hand and on random runs; and the merge of the table JOB. */
#include <stdio.h>
#include <string.h>

#include "metrics/bill.h"
#include "metrics/hosts.h"
#include "metrics/job.h"
#include "metrics/merge.h"
#include "metrics/pop.h"
#include "src/sources/resources/batch.h"
#include "tests/unit/metrics/runs.h"
#include "tests/unit/unit.h"

#define S 1e9
#define F(id) [TALP_F_##id]
#define ASSERT_LINE(bill, id, seconds) ASSERT_NEAR((bill).line[TALP_BILL_##id], (seconds)*S, 10)

enum { RANDOM_RUNS = 20000 };

/* One process's values for Global, RUN and JOB alike. */
typedef struct {
    double value[TALP_FIELD_COUNT];
} plan;

static void add_process(talp_profile *profile, const plan *process, int rank, const char *host) {
    talp_row row = neutral_row(TALP_GLOBAL_NAME);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (process->value[field] != 0)
            row.value[field] = process->value[field];
    if (isinf(row.value[TALP_F_SUSPENDED]))
        row.value[TALP_F_SUSPENDED] = 0;
    if (row.value[TALP_F_TEAM_CPUS] == 0)
        row.value[TALP_F_TEAM_CPUS] = row.value[TALP_F_CPUS];
    if (row.value[TALP_F_WALL] == 0)
        row.value[TALP_F_WALL] = row.value[TALP_F_ELAPSED];
    talp_pop_from_process(&row, rank);
    talp_profile_add(profile, TALP_T_REGIONS, &row, rank);
    talp_profile_add(profile, TALP_T_RUN, &row, rank);
    row.texts[TALP_JOB_HOSTS] = host;
    talp_profile_add(profile, TALP_T_JOB, &row, rank);
}

static talp_bill bill_of(const plan *processes, int count) {
    talp_profile *profile = talp_profile_new(TALP_PROFILE_MERGED);
    for (int rank = 0; rank < count; rank++)
        add_process(profile, &processes[rank], rank, "n1");
    talp_bill bill = {0};
    CU_ASSERT(talp_bill_of(profile, &bill));
    talp_profile_free(profile);
    return bill;
}

/* One thread for ten seconds. */
static plan serial(double allocated) {
    return (plan){{F(CPUS) = 1, F(ELAPSED) = 10 * S, F(USEFUL) = 10 * S,
                   F(ALLOCATED_CPUS) = allocated, F(BOUND_CPUS) = allocated}};
}

/* Its main thread only waits for others. */
static plan joining(double allocated, double computing, double asleep) {
    plan process = serial(allocated);
    process.value[TALP_F_BLOCKED] = process.value[TALP_F_DELEGATED] = 10 * S;
    process.value[TALP_F_OTHER_COMPUTE] = computing * S;
    process.value[TALP_F_OTHER_BLOCKED] = asleep * S;
    return process;
}

static void one_thread_leaves_the_other_cpus_unused(void) {
    plan process = serial(16);
    talp_bill bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.efficiency, 1.0 / 16);
    ASSERT_LINE(bill, UNUSED, 150);

    /* With --talp-cpus=16, POP calls them idle through serial code and held up by MPI. */
    process.value[TALP_F_CPUS] = 16;
    process.value[TALP_F_TEAM_CPUS] = 1;
    process.value[TALP_F_USEFUL] = 8 * S;
    process.value[TALP_F_OMP_SERIALIZATION] = 15 * 8 * S;
    process.value[TALP_F_MPI] = 16 * 2 * S;
    bill = bill_of(&process, 1);
    ASSERT_LINE(bill, UNUSED, 150);
    ASSERT_LINE(bill, MPI_COMMUNICATION, 2);
    ASSERT_LINE(bill, COMPUTING, 8);
}

static void a_main_thread_that_waits_for_workers_is_no_loss(void) {
    plan process = joining(2, 20, 0);
    ASSERT_EXACT(bill_of(&process, 1).efficiency, 1);
    process = joining(4, 20, 0);
    talp_bill bill = bill_of(&process, 1);
    ASSERT_LINE(bill, UNUSED, 20);
    ASSERT_LINE(bill, BLOCKED, 0);
}

static void workers_under_one_lock_are_blocked_as_far_as_they_had_cpus(void) {
    plan process = joining(2, 10, 10);
    talp_bill bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.efficiency, 0.5);
    ASSERT_LINE(bill, BLOCKED, 10);
    ASSERT_EXACT(bill.of_other_threads[TALP_BILL_BLOCKED], 10 * S);
    process = joining(1, 10, 10);
    ASSERT_EXACT(bill_of(&process, 1).efficiency, 1);
    process = joining(16, 10, 10);
    ASSERT_LINE(bill_of(&process, 1), UNUSED, 140);
}

static void file_calls_are_in_the_background_while_the_main_thread_goes_on(void) {
    plan process = serial(2);
    process.value[TALP_F_OTHER_IO] = process.value[TALP_F_OTHER_BLOCKED] = 5 * S;
    talp_bill bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.background_io, 5 * S);
    ASSERT_LINE(bill, IO, 5);
    ASSERT_LINE(bill, UNUSED, 5);

    process.value[TALP_F_BLOCKED] = process.value[TALP_F_DELEGATED] = 1 * S;
    ASSERT_EXACT(bill_of(&process, 1).background_io, 4 * S);
    process.value[TALP_F_BLOCKED] = process.value[TALP_F_DELEGATED] = 5 * S;
    ASSERT_EXACT(bill_of(&process, 1).background_io, 0);

    /* A thread that also computes is a worker. */
    process = serial(2);
    process.value[TALP_F_OTHER_IO] = 6 * S;
    process.value[TALP_F_OTHER_COMPUTE] = 4 * S;
    ASSERT_EXACT(bill_of(&process, 1).background_io, 0);
}

static void waiting_for_a_cpu_is_the_jobs_own_doing_only_if_it_fills_them(void) {
    plan process = serial(1);
    process.value[TALP_F_RUN_QUEUE] = 5 * S;
    process.value[TALP_F_READY] = 10 * S;
    talp_bill bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.self_queued, 0);
    ASSERT_LINE(bill, RUN_QUEUE, 5);

    process.value[TALP_F_OTHER_COMPUTE] = process.value[TALP_F_OTHER_QUEUE] = 5 * S;
    process.value[TALP_F_READY] = 20 * S;
    bill = bill_of((plan[]){process, process}, 2);
    ASSERT_EXACT(bill.self_queued, 20 * S);
    ASSERT_EXACT(bill.efficiency, 1);

    /* Bound to one of its two CPUs. */
    process.value[TALP_F_ALLOCATED_CPUS] = 2;
    bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.self_queued, 10 * S);
    ASSERT_LINE(bill, RUN_QUEUE, 10);
}

static void threads_of_a_library_use_the_cpus_that_openmp_leaves_idle(void) {
    plan process = serial(4);
    process.value[TALP_F_CPUS] = 4;
    process.value[TALP_F_OMP_SERIALIZATION] = 30 * S;
    process.value[TALP_F_IO] = 2 * S;
    process.value[TALP_F_OTHER_COMPUTE] = 24 * S;
    talp_bill bill = bill_of(&process, 1);
    ASSERT_LINE(bill, OMP_SERIALIZATION, 6);
    ASSERT_LINE(bill, IO, 2);
    ASSERT_EXACT(bill.efficiency, 0.8);
}

static void mpi_time_divides_as_in_pop(void) {
    plan ranks[] = {serial(1), serial(1)};
    ranks[0].value[TALP_F_USEFUL] = 9 * S;
    ranks[0].value[TALP_F_MPI] = 1 * S;
    /* This one reaches MPI_Finalize early. */
    ranks[1].value[TALP_F_USEFUL] = 3 * S;
    ranks[1].value[TALP_F_MPI] = 5 * S;
    ranks[1].value[TALP_F_ELAPSED] = 8 * S;
    talp_bill bill = bill_of(ranks, 2);
    ASSERT_LINE(bill, MPI_COMMUNICATION, 2);
    ASSERT_LINE(bill, MPI_IMBALANCE, 6);
    ASSERT_EXACT(bill.efficiency, 0.6);
}

static void the_first_second_of_startup_does_not_sway_the_verdict(void) {
    plan process = serial(1);
    process.value[TALP_F_STARTUP] = 0.5 * S;
    process.value[TALP_F_WALL] = 10.5 * S;
    talp_bill bill = bill_of(&process, 1);
    ASSERT_EXACT(bill.efficiency, 10 / 10.5);
    ASSERT_EXACT(bill.verdict_efficiency, 1);
    process.value[TALP_F_SHUTDOWN] = 10.5 * S;
    process.value[TALP_F_WALL] = 21 * S;
    bill = bill_of(&process, 1);
    ASSERT_LINE(bill, STARTUP, 11);
    ASSERT_EXACT(bill.verdict_efficiency, 0.5);
}

static void pauses_and_suspension_are_charged_to_nobody(void) {
    plan ranks[] = {serial(1), serial(1)};
    for (int rank = 0; rank < 2; rank++) {
        ranks[rank].value[TALP_F_SUSPENDED] = 80 * S;
        ranks[rank].value[TALP_F_PAUSED] = 5 * S;
        ranks[rank].value[TALP_F_WALL] = 95 * S;
    }
    ranks[1].value[TALP_F_PAUSED] = 9 * S;
    ranks[1].value[TALP_F_ELAPSED] = ranks[1].value[TALP_F_USEFUL] = 6 * S;
    talp_bill bill = bill_of(ranks, 2);
    ASSERT_EXACT(bill.total, 30 * S);
    ASSERT_LINE(bill, PAUSED, 14);
    ASSERT_EXACT(bill.efficiency, 1);
}

static void what_was_not_seen_gives_no_efficiency_or_no_bill(void) {
    plan process = serial(1);
    process.value[TALP_F_BLOCKED] = process.value[TALP_F_RUN_QUEUE] = NAN;
    process.value[TALP_F_USEFUL_COMPUTE] = 4 * S;
    talp_bill bill = bill_of(&process, 1);
    CU_ASSERT_EQUAL(bill.unseen, TALP_UNSEEN_RUN_QUEUE);
    ASSERT_LINE(bill, BLOCKED, 6);
    ASSERT_EXACT(bill.efficiency, 0.4);

    process.value[TALP_F_USEFUL_COMPUTE] = NAN;
    bill = bill_of(&process, 1);
    CU_ASSERT(bill.unseen & TALP_UNSEEN_SPLIT);
    CU_ASSERT(isnan(bill.efficiency) && isnan(bill.verdict_efficiency));
    CU_ASSERT_FALSE(talp_bill_measures(&bill, TALP_BILL_BLOCKED));
    CU_ASSERT(talp_bill_measures(&bill, TALP_BILL_IO));

    talp_profile *older = planned_run(&(planned_process){.cpus = 1, .useful = 10}, 1, NULL);
    CU_ASSERT_FALSE(talp_bill_of(older, &bill));
    talp_profile_free(older);
}

/* The figures need not fit each other, as in a damaged file. */
static void the_lines_add_up_and_none_is_negative(void) {
    uint64_t seed = 14;
    int failures = 0;
    for (int run = 0; run < RANDOM_RUNS; run++) {
        plan process = {0};
        uint64_t longest = 1ULL << (4 + unit_random(&seed, 40));
        for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++) {
            uint64_t kind = unit_random(&seed, 16);
            double time = (double)unit_random(&seed, longest);
            if (talp_fields[field].unit == TALP_UNIT_NS)
                process.value[field] = kind < 7 ? 0 : kind == 7 ? NAN : kind == 8 ? -time : time;
            else if (talp_fields[field].unit == TALP_UNIT_COUNT)
                process.value[field] = (double)(1 + unit_random(&seed, 8));
        }
        process.value[TALP_F_USEFUL] = (double)unit_random(&seed, longest);
        process.value[TALP_F_ELAPSED] = (double)unit_random(&seed, longest);
        process.value[TALP_F_WALL] = (double)(1 + unit_random(&seed, 4 * longest));
        process.value[TALP_F_SUSPENDED] = 0;
        talp_bill bill = bill_of(&process, 1);
        double sum = 0;
        for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++) {
            sum += bill.line[line];
            failures += !(bill.line[line] >= bill.of_other_threads[line] &&
                          bill.of_other_threads[line] >= 0) ||
                        bill.line[line] != floor(bill.line[line]);
        }
        failures += sum != process.value[TALP_F_ALLOCATED_CPUS] * process.value[TALP_F_WALL];
        failures += bill.efficiency < 0 || bill.efficiency > bill.verdict_efficiency ||
                    bill.verdict_efficiency > 1;
    }
    ASSERT_EXACT(failures, 0);
}

static void a_core_counts_once_unless_its_hardware_threads_are_used(void) {
    talp_batch batch = {.threads_per_core = 2};
    ASSERT_EXACT(talp_batch_charge(&batch, 2, 1), 1);
    ASSERT_EXACT(talp_batch_charge(&batch, 1, 1), 1);
    ASSERT_EXACT(talp_batch_charge(&batch, 32, 1), 16);
    ASSERT_EXACT(talp_batch_charge(&batch, 32, 24), 24);
    ASSERT_EXACT(talp_batch_charge(&batch, 32, 64), 32);
    batch.is_lower_bound = true;
    ASSERT_EXACT(talp_batch_charge(&batch, 32, 64), 64);
}

static void assert_joins(const char *first, const char *second, const char *expected) {
    char joined[TALP_HOST_LIST_SIZE];
    CU_ASSERT(talp_hosts_join(first, second, joined));
    if (strcmp(joined, expected) != 0)
        fprintf(stderr, "%s + %s gives %s\n", first, second, joined);
    CU_ASSERT_STRING_EQUAL(joined, expected);
}

static void host_lists_join(void) {
    assert_joins("n2", "n1", "n[1-2]");
    assert_joins("n[1-9]", "n10", "n[1-10]");
    assert_joins("n9", "n010", "n[9,010]");
    assert_joins("n[001-099,101]", "n100", "n[001-101]");
    assert_joins("n[1-10]", "n[5,10,12]", "n[1-10,12]");
    assert_joins("login", "gpu7,login", "gpu7,login");
    assert_joins("r1n3.hpc2.org", "r1n4.hpc2.org", "r1n[3-4].hpc2.org");
    assert_joins("n1,...", "n2", "n[1-2],...");
    assert_joins("a[", "", "a[");
    assert_joins("b[x]", "n12345678901234", "b[x],n12345678901234");
}

static talp_profile *job_on(int nodes, int step) {
    talp_merger merger = {0};
    for (int node = 0; node < nodes; node++) {
        char host[32];
        snprintf(host, sizeof host, "nid%06d", node * step);
        plan process = serial(1);
        process.value[TALP_F_PEAK_MEMORY] = process.value[TALP_F_TOTAL_MEMORY] = 100 + node % 7;
        for (int local = 0; local < 2; local++)
            add_process(talp_merger_node(&merger, node), &process, 2 * node + local, host);
    }
    return talp_merger_end(&merger);
}

static void ten_thousand_nodes_give_a_short_list_and_the_fullest_node(void) {
    talp_row job;
    talp_profile *profile = job_on(10000, 1);
    talp_profile_get(profile, TALP_T_JOB, 0, &job);
    CU_ASSERT_STRING_EQUAL(job.texts[TALP_JOB_HOSTS], "nid[000000-009999]");
    ASSERT_EXACT(job.value[TALP_F_PEAK_MEMORY], 106);
    ASSERT_EXACT(job.value[TALP_F_PEAK_NODE_MEMORY], 212);
    ASSERT_EXACT(job.value[TALP_F_ALLOCATED_CPUS], 20000);
    ASSERT_EXACT(job.value[TALP_F_JOB_EFF], 1);
    talp_profile_free(profile);

    profile = job_on(10000, 2);
    talp_profile_get(profile, TALP_T_JOB, 0, &job);
    const char *hosts = job.texts[TALP_JOB_HOSTS];
    CU_ASSERT(strlen(hosts) < TALP_HOST_LIST_SIZE);
    CU_ASSERT_NSTRING_EQUAL(hosts, "nid[000000,000002,", 18);
    CU_ASSERT_STRING_EQUAL(hosts + strlen(hosts) - 5, "],...");
    talp_profile_free(profile);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(one_thread_leaves_the_other_cpus_unused),
    UNIT_TEST(a_main_thread_that_waits_for_workers_is_no_loss),
    UNIT_TEST(workers_under_one_lock_are_blocked_as_far_as_they_had_cpus),
    UNIT_TEST(file_calls_are_in_the_background_while_the_main_thread_goes_on),
    UNIT_TEST(waiting_for_a_cpu_is_the_jobs_own_doing_only_if_it_fills_them),
    UNIT_TEST(threads_of_a_library_use_the_cpus_that_openmp_leaves_idle),
    UNIT_TEST(mpi_time_divides_as_in_pop),
    UNIT_TEST(the_first_second_of_startup_does_not_sway_the_verdict),
    UNIT_TEST(pauses_and_suspension_are_charged_to_nobody),
    UNIT_TEST(what_was_not_seen_gives_no_efficiency_or_no_bill),
    UNIT_TEST(the_lines_add_up_and_none_is_negative),
    UNIT_TEST(a_core_counts_once_unless_its_hardware_threads_are_used),
    UNIT_TEST(host_lists_join),
    UNIT_TEST(ten_thousand_nodes_give_a_short_list_and_the_fullest_node),
    CU_TEST_INFO_NULL,
};
