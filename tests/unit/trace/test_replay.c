/* Replays whose answers are known exactly. */
#include <stdlib.h>

#include "src/report/trace/figures.h"
#include "tests/unit/trace/script.h"
#include "tests/unit/unit.h"

enum { ANY = -1 };

static script play;
static talp_runs runs;
static talp_row whole;
static talp_row replay;

static void begin(int ranks) {
    script_free(&play);
    talp_runs_free(&runs);
    play.ranks = ranks;
    script_begin(&play);
}

static void call_of_kind(talp_trace_kind kind, int rank, uint64_t work, uint64_t duration) {
    script_put(&play, rank, kind, 0, 0, NUMBERS(work, duration, 0));
    play.now[rank] += work + duration;
}

/* The rank works, and then spends `duration` in a call. Its operations follow. */
static void call(int rank, uint64_t work, uint64_t duration) {
    call_of_kind(TALP_TRACE_CALL, rank, work, duration);
}

/* A request of 0 makes it blocking. */
static void message(int rank, talp_trace_kind kind, int peer, int tag, uint64_t request) {
    script_put(&play, rank, kind, request != 0, request, NUMBERS(0, peer + 1, tag + 1, 8));
}

static void collective(int rank, talp_trace_role role, uint64_t request) {
    script_put(&play, rank, TALP_TRACE_COLLECTIVE, request != 0, request, NUMBERS(0, role));
}

static void use(int rank, talp_trace_kind kind, uint64_t request, int source, int tag) {
    script_put(&play, rank, kind, TALP_TRACE_REQUEST, request, NUMBERS(source + 1, tag + 1));
}

static void finish(void) {
    talp_problem problem = {""};
    talp_trace_run files = script_seal(&play);
    CU_ASSERT_FATAL(talp_trace_add_run(&files, NULL, "script", &runs, &problem));
    CU_ASSERT(talp_run_region(runs.items, TALP_GLOBAL_NAME, &whole));
    CU_ASSERT(talp_profile_lookup(runs.items->profile, TALP_T_REPLAY, 0, "", &replay));
    ASSERT_NEAR(whole.value[TALP_F_MPI_SERIALIZATION_EFF] * whole.value[TALP_F_MPI_TRANSFER_EFF],
                whole.value[TALP_F_MPI_COMMUNICATION_EFF], 1e-12);
}

static void expect(double ideal, double unmatched) {
    finish();
    ASSERT_EXACT(whole.value[TALP_F_IDEAL_TIME], ideal);
    ASSERT_EXACT(replay.value[TALP_F_UNMATCHED], unmatched);
}

static double critical(talp_table_id table, int rank, const char *region) {
    talp_row row;
    talp_profile_lookup(runs.items->profile, table, rank, region, &row);
    return fmax(row.value[TALP_F_CRITICAL_TIME], 0);
}

static void a_pipeline_is_all_serialization(void) {
    begin(4);
    for (int rank = 0; rank < 4; rank++) {
        call(rank, 0, 100 * rank);
        if (rank > 0)
            message(rank, TALP_TRACE_RECEIVE, rank - 1, 0, 0);
        call(rank, 100, 0);
        if (rank < 3)
            message(rank, TALP_TRACE_SEND, rank + 1, 0, 0);
    }
    expect(400, 0);
    ASSERT_EXACT(whole.value[TALP_F_MPI_SERIALIZATION_EFF], 0.25);
    ASSERT_EXACT(whole.value[TALP_F_MPI_TRANSFER_EFF], 1);
    for (int rank = 0; rank < 4; rank++)
        ASSERT_EXACT(critical(TALP_T_CRITICAL_RANKS, rank, ""), 100);
}

/* Two ranks, of which one works 30 and the other `quick`, and a meeting that takes `transfer`. */
static void take_steps(int steps, uint64_t quick, uint64_t transfer) {
    begin(2);
    for (int step = 0; step < steps; step++) {
        for (int rank = 0; rank < 2; rank++) {
            uint64_t work = rank == step % 2 ? 30 : quick;
            script_put(&play, rank, TALP_TRACE_ENTER, 0, 0, NUMBERS(0, 1));
            script_put(&play, rank, TALP_TRACE_LEAVE, 0, 0, NUMBERS(work - 5, 1));
            play.now[rank] += work - 5;
            call(rank, 5, 30 - work + transfer);
            message(rank, TALP_TRACE_SEND, 1 - rank, 0, 0);
            message(rank, TALP_TRACE_RECEIVE, 1 - rank, 0, 0);
        }
    }
    expect(30.0 * steps, 0);
}

static void a_moving_slow_rank_equal_work_and_a_mix(void) {
    take_steps(4, 10, 0);
    ASSERT_NEAR(whole.value[TALP_F_MPI_SERIALIZATION_EFF], 2.0 / 3, 1e-12);
    ASSERT_NEAR(whole.value[TALP_F_MPI_TRANSFER_EFF], 1, 1e-12);
    take_steps(4, 30, 20);
    ASSERT_NEAR(whole.value[TALP_F_MPI_SERIALIZATION_EFF], 1, 1e-12);
    ASSERT_NEAR(whole.value[TALP_F_MPI_TRANSFER_EFF], 0.6, 1e-12);
    take_steps(4, 10, 20);
    ASSERT_NEAR(whole.value[TALP_F_MPI_SERIALIZATION_EFF], 2.0 / 3, 1e-12);
    ASSERT_NEAR(whole.value[TALP_F_MPI_TRANSFER_EFF], 0.6, 1e-12);
}

static void a_long_critical_path_is_exact_in_little_memory(void) {
    take_steps(200000, 10, 1);
    ASSERT_EXACT(critical(TALP_T_CRITICAL_RANKS, 1, ""), 100000 * 30);
    ASSERT_EXACT(critical(TALP_T_CRITICAL_REGIONS, 0, "solve"), 200000 * 25);
    talp_replay again = {.limit = INFINITY};
    talp_problem problem;
    CU_ASSERT(talp_replay_run(&again, &(talp_trace_run){play.files, 2}, &problem));
    CU_ASSERT(again.network.chains.pool.block_count * TALP_POOL_BLOCK_ITEMS < 20000);
    CU_ASSERT(again.network.postings.block_count == 1);
    talp_replay_free(&again);
}

/* Rank 0 sends at 10 and at 100. The later receive completes first, and then rank 1 works 50. */
static void a_wildcard_matches_when_it_is_posted(void) {
    begin(2);
    call(0, 10, 0), message(0, TALP_TRACE_SEND, 1, 5, 0);
    call(0, 90, 0), message(0, TALP_TRACE_SEND, 1, 5, 0);
    call(1, 0, 0), message(1, TALP_TRACE_RECEIVE, ANY, ANY, 1);
    call(1, 0, 200), message(1, TALP_TRACE_RECEIVE, 0, 5, 0);
    call(1, 50, 0), use(1, TALP_TRACE_DONE_FROM, 1, 0, 5);
    expect(150, 0);
}

static void a_cancelled_receive_takes_no_message(void) {
    begin(2);
    play.has_cancels = true;
    call(0, 100, 0), message(0, TALP_TRACE_SEND, 1, 5, 0);
    call(1, 0, 0), message(1, TALP_TRACE_RECEIVE, 0, 5, 1);
    call(1, 0, 0), use(1, TALP_TRACE_CANCELLED, 1, ANY, ANY);
    call(1, 60, 200), message(1, TALP_TRACE_RECEIVE, 0, 5, 0);
    call(1, 10, 0);
    expect(110, 0);
}

static void only_a_synchronous_send_waits_for_its_receive(void) {
    for (talp_trace_kind kind = TALP_TRACE_SEND; kind <= TALP_TRACE_SYNC_SEND; kind++) {
        begin(2);
        call(0, 0, 200), message(0, kind, 1, 0, 0);
        call(0, 70, 0);
        call(1, 100, 100), message(1, TALP_TRACE_RECEIVE, 0, 0, 0);
        expect(kind == TALP_TRACE_SEND ? 100 : 170, 0);
    }
}

/* Three ranks arrive at 10, 30 and 20, and then the watched one works 100. */
static void members_wait_for_whom_their_role_says(void) {
    enum { ALL, NOBODY, ROOT, FOR_ROOT, LOWER };
    static const struct {
        int roles[3];
        int watched;
        double leaves;
    } cases[] = {{{ALL, ALL, ALL}, 0, 30},
                 {{FOR_ROOT, FOR_ROOT, ROOT}, 0, 20},
                 {{FOR_ROOT, FOR_ROOT, ROOT}, 2, 20},
                 {{NOBODY, NOBODY, ALL}, 0, 10},
                 {{NOBODY, NOBODY, ALL}, 2, 30},
                 {{LOWER, LOWER, LOWER}, 0, 10},
                 {{LOWER, LOWER, LOWER}, 2, 30}};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        begin(3);
        for (int rank = 0; rank < 3; rank++) {
            call(rank, (const uint64_t[]){10, 30, 20}[rank], 500);
            collective(rank, (talp_trace_role)cases[at].roles[rank], 0);
        }
        call(cases[at].watched, 100, 0);
        expect(cases[at].leaves + 100, 0);
    }
}

static void work_overlaps_a_nonblocking_collective(void) {
    begin(2);
    call(0, 0, 0), collective(0, TALP_TRACE_AWAITS_ALL, 9);
    call(0, 40, 300), use(0, TALP_TRACE_DONE, 9, ANY, ANY);
    call(0, 30, 0);
    call(1, 60, 0), collective(1, TALP_TRACE_AWAITS_ALL, 9);
    call(1, 0, 300), use(1, TALP_TRACE_DONE, 9, ANY, ANY);
    expect(90, 0);
}

static void what_cannot_be_replayed_keeps_its_time(void) {
    begin(2);
    call_of_kind(TALP_TRACE_KEPT_CALL, 0, 10, 40);
    call(0, 0, 25), message(0, TALP_TRACE_RECEIVE, 1, 0, 0);
    call(0, 0, 100);
    call(1, 5, 7), message(1, TALP_TRACE_RECEIVE, 0, 0, 0);
    expect(75, 2);
    ASSERT_EXACT(replay.value[TALP_F_CRITICAL_KEPT], 65);
}

static void all_ranks_stop_where_one_is_cut(void) {
    begin(2);
    play.is_cut[1] = true;
    for (int step = 0; step < 10; step++) {
        for (int rank = 0; rank < (step < 3 ? 2 : 1); rank++) {
            call(rank, 30, 10);
            collective(rank, TALP_TRACE_AWAITS_ALL, 0);
        }
    }
    expect(90, 0);
    ASSERT_EXACT(replay.value[TALP_F_REPLAYED_TIME], 120);
}

/* A run in which messages really take no time is its own replay, whoever talks to whom. */
static void random_runs_on_an_ideal_network_lose_nothing_to_transfer(void) {
    for (uint64_t seed = 1, round = 0; round < 50; round++) {
        begin(2 + (int)unit_random(&seed, SCRIPT_MAX_RANKS - 1));
        for (int step = 0; step < 300; step++) {
            int from = (int)unit_random(&seed, (uint64_t)play.ranks);
            int to = (int)unit_random(&seed, (uint64_t)play.ranks);
            int tag = (int)unit_random(&seed, 1000);
            call(from, unit_random(&seed, 100), 0), message(from, TALP_TRACE_SEND, to, tag, 0);
            uint64_t sent = play.now[from];
            call(to, unit_random(&seed, 100), 0), message(to, TALP_TRACE_RECEIVE, ANY, tag, 4);
            call(to, 0, sent > play.now[to] ? sent - play.now[to] : 0);
            use(to, TALP_TRACE_DONE_FROM, 4, from, tag);
        }
        /* With more time in MPI than any wait, a replay that came out too long would show. */
        uint64_t last = 0;
        for (int rank = 0; rank < play.ranks; rank++) {
            last = play.now[rank] > last ? play.now[rank] : last;
            call(rank, 0, 1000000);
        }
        expect((double)last, 0);
    }
}

static void a_file_may_end_anywhere_but_not_be_garbled(void) {
    take_steps(3, 10, 5);
    talp_trace_file original = play.files[0];
    unsigned char *copy = talp_array(original.size, 1);
    for (size_t at = 0; at < 2 * original.size; at++) {
        talp_trace_file files[] = {original, play.files[1]};
        talp_problem problem = {""};
        talp_runs found = {0};
        bool is_cut = at < original.size;
        files->bytes = memcpy(copy, original.bytes, original.size);
        if (is_cut)
            files->size = at;
        else
            copy[at - original.size] ^= 0x10;
        bool ok = talp_trace_file_check(files, &problem) &&
                  talp_trace_add_run(&(talp_trace_run){files, 2}, NULL, "", &found, &problem);
        CU_ASSERT(ok == (is_cut && at >= sizeof(talp_trace_header)));
        CU_ASSERT(ok || strstr(problem.text, "script"));
        talp_runs_free(&found);
    }
    free(copy);
    begin(0);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(a_pipeline_is_all_serialization),
                            UNIT_TEST(a_moving_slow_rank_equal_work_and_a_mix),
                            UNIT_TEST(a_long_critical_path_is_exact_in_little_memory),
                            UNIT_TEST(a_wildcard_matches_when_it_is_posted),
                            UNIT_TEST(a_cancelled_receive_takes_no_message),
                            UNIT_TEST(only_a_synchronous_send_waits_for_its_receive),
                            UNIT_TEST(members_wait_for_whom_their_role_says),
                            UNIT_TEST(work_overlaps_a_nonblocking_collective),
                            UNIT_TEST(what_cannot_be_replayed_keeps_its_time),
                            UNIT_TEST(all_ranks_stop_where_one_is_cut),
                            UNIT_TEST(random_runs_on_an_ideal_network_lose_nothing_to_transfer),
                            UNIT_TEST(a_file_may_end_anywhere_but_not_be_garbled),
                            CU_TEST_INFO_NULL};
