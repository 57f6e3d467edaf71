/* A meeting is a barrier with a timeout, made of two votes: nonblocking allreduces. A rank that is
 * not monitored never votes, so the first has a time limit. A late rank may complete the first
 * after others have left, but never the second.
 *
 * A rank that left the second while it could still complete would strand the rest in blocking
 * calls. So its limit is short only if some rank has waited long enough to have left the first. */
#include "mpi/meeting.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "mpi/disconnect.h"
#include "mpi/table.h"
#include "src/base/background.h"
#include "src/base/log.h"
#include "src/core/settings.h"
#include "src/core/state.h"
#include "src/job/saving/peers.h"

enum { IS_QUERY, IS_END, HAS_LEFT, MINUS_HALF_TIME_NS };

static const double short_wait_s = 3;
static const double query_wait_s = 300;
static const double long_wait_s = 600;

/* MPI's own wait for a rank that missed the meeting may be this many times as long as ours. */
static const double waits_for_absent = 20;

/* The folder is consulted after the first of these, then ever more rarely. */
static const double first_look_s = 0.5;
static const double longest_look_s = 8;

/* Time for which the scheduler suspended the job is no time spent waiting. */
static const double longest_step_s = 0.5;

static int64_t began_ns;
static bool has_left;

void talp_mpi_meetings_begin(void) {
    began_ns = talp_monotonic_ns();
}

bool talp_mpi_all_ranks_met(void) {
    return !has_left;
}

/* Buffered sends, and sends whose request was freed, advance only while we call MPI. */
static bool may_have_pending_sends(void) {
    static const char *const names[] = {"MPI_Bsend", "MPI_Ibsend", "MPI_Bsend_init",
                                        "MPI_Request_free"};
    for (unsigned symbol = 0; symbol < talp_mpi_symbol_count; symbol++)
        for (size_t at = 0;
             TALP_LOAD(talp_mpi_entries[symbol].next) && at < sizeof names / sizeof *names; at++)
            if (strcmp(talp_mpi_function_name(talp_mpi_symbols[symbol].function), names[at]) == 0)
                return true;
    return false;
}

/* How a rank waits for a vote. */
typedef enum {
    SPINS, /* as MPI's own waits do */
    NAPS,  /* as MPI_Finalize does */
    RESTS, /* nobody needs its progress until the last rank votes */
} pace;

typedef struct {
    const talp_mpi_plugin *plugin;
    talp_mpi_group group;
    bool is_query;
    pace pace;
} meeting;

/* Seconds until a vote is abandoned. */
typedef struct {
    double usual;
    double if_all_are_monitored;
    double if_one_is_not;
} timeouts;

static bool goes_on(const timeouts *limit, double waited_s) {
    if (talp_peers_one_has_left())
        return false;
    if (waited_s >= limit->usual)
        return waited_s < limit->if_all_are_monitored && talp_peers_are_all_monitored();
    return waited_s < limit->if_one_is_not || !talp_peers_one_is_missing();
}

/* Ranks that share CPUs would take them from the one that writes the report, and from the kernel
 * as it flushes that. So naps grow with the wait, of which they add a small part. */
static int64_t nap_ns(const meeting *met, double waited_s) {
    enum { SHORTEST_NS = 100000, LONGEST_NS = 2000000, NAPS_IN_WAIT = 16 };
    double ns = met->pace == RESTS ? waited_s * TALP_SECOND_NS / NAPS_IN_WAIT : 0;
    return ns < SHORTEST_NS ? SHORTEST_NS : ns < LONGEST_NS ? (int64_t)ns : LONGEST_NS;
}

/* A vote that is given up is abandoned, since a collective request cannot be cancelled. */
static bool await_vote(const meeting *met, const timeouts *limit, talp_mpi_vote *all) {
    unsigned tests_per_nap = met->pace == RESTS ? 2 : 16;
    double waited_s = 0;
    double look_s = limit && limit->usual < first_look_s ? limit->usual : first_look_s;
    int64_t before = talp_monotonic_ns();
    bool complete = false;
    for (unsigned tests = 1; met->plugin->test_vote(&complete, all) && !complete; tests++) {
        if (tests % tests_per_nap)
            continue;
        if (met->pace == SPINS)
            sched_yield();
        else
            talp_sleep_until(talp_monotonic_ns() + nap_ns(met, waited_s));
        int64_t now = talp_monotonic_ns();
        double step_s = (double)(now - before) / TALP_SECOND_NS;
        waited_s += step_s < longest_step_s ? step_s : longest_step_s;
        before = now;
        if (!limit || waited_s < look_s)
            continue;
        if (!goes_on(limit, waited_s))
            return false;
        look_s = waited_s + (waited_s < longest_look_s ? waited_s : longest_look_s);
        if (waited_s < limit->usual && look_s > limit->usual)
            look_s = limit->usual;
    }
    return complete;
}

static bool vote(const meeting *met, const timeouts *limit, talp_mpi_vote *votes) {
    return met->plugin->begin_vote(met->group, votes) && await_vote(met, limit, votes);
}

static int64_t elapsed_ns(void) {
    return talp_monotonic_ns() - began_ns;
}

static bool second_vote(const meeting *met, int64_t half_time_ns) {
    /* A rank that leaves a query says so in this vote. */
    bool none_has_left = elapsed_ns() < half_time_ns || met->is_query;
    timeouts limit = {none_has_left ? long_wait_s : short_wait_s, INFINITY, INFINITY};
    talp_mpi_vote votes = {{0}};
    return vote(met, &limit, &votes) && !votes.word[HAS_LEFT];
}

/* The others may have timed out while this rank was suspended. */
static bool was_left_behind(int64_t arrival_ns) {
    return elapsed_ns() - arrival_ns > (int64_t)(first_look_s * TALP_SECOND_NS) &&
           talp_peers_one_has_left();
}

typedef enum { MET, MISMATCHED, LEFT } outcome;

static outcome hold(const meeting *met, timeouts limit) {
    double least_s = limit.usual < limit.if_one_is_not ? limit.usual : limit.if_one_is_not;
    int64_t arrival_ns = elapsed_ns();
    talp_mpi_vote votes = {
        {[IS_QUERY] = met->is_query,
         [IS_END] = !met->is_query,
         [MINUS_HALF_TIME_NS] = -arrival_ns - (int64_t)(least_s / 2 * TALP_SECOND_NS)}};
    outcome result = LEFT;
    if (!vote(met, &limit, &votes)) {
        /* The program goes on, and its own nonblocking collectives match only if all ranks have
         * begun equally many of ours. */
        if (met->is_query)
            met->plugin->begin_vote(met->group, &(talp_mpi_vote){{[HAS_LEFT] = true}});
    } else if (votes.word[IS_QUERY] && votes.word[IS_END]) {
        result = MISMATCHED;
    } else if (!votes.word[HAS_LEFT] && second_vote(met, -votes.word[MINUS_HALF_TIME_NS]) &&
               !was_left_behind(arrival_ns)) {
        result = MET;
    }
    met->plugin->end_votes();
    has_left = result == LEFT;
    return result;
}

bool talp_mpi_meet_at_end(const talp_mpi_plugin *plugin) {
    double given_s = talp_settings.finalize_timeout_s;
    timeouts limit = {given_s > 0 ? given_s : short_wait_s, given_s > 0 ? given_s : INFINITY,
                      INFINITY};
    meeting met = {plugin, TALP_GROUP_JOB, false, may_have_pending_sends() ? SPINS : NAPS};
    while (!has_left && hold(&met, limit) == MISMATCHED)
        continue;
    if (has_left)
        talp_warn_job("not all ranks met in MPI_Finalize, so they merge through files: some are "
                      "not monitored, or are later than --talp-finalize-timeout allows");
    /* A rank that has not come may still need this one's answer, or its message. */
    if (!has_left)
        talp_mpi_limit_disconnect(short_wait_s);
    else if (met.pace != SPINS)
        talp_mpi_limit_disconnect(waits_for_absent * limit.usual);
    return !has_left;
}

bool talp_mpi_meet_for_query(const talp_mpi_plugin *plugin, talp_reach reach) {
    double given_s = talp_settings.finalize_timeout_s;
    double wait_s = given_s > short_wait_s ? given_s : given_s > 0 ? short_wait_s : query_wait_s;
    meeting met = {plugin, reach == TALP_WITHIN_NODE ? TALP_GROUP_NODE : TALP_GROUP_JOB, true,
                   SPINS};
    bool all_came = !has_left && hold(&met, (timeouts){wait_s, wait_s, short_wait_s}) == MET;
    if (!all_came && TALP_LOAD(talp_state) != TALP_OFF)
        talp_warn_job(
            "a collective query or flush failed, since not all ranks took part: each must "
            "be monitored and make the call");
    return all_came;
}

bool talp_mpi_take_greatest(const talp_mpi_plugin *plugin, talp_mpi_vote *votes) {
    return vote(&(meeting){plugin, TALP_GROUP_JOB, false, RESTS}, NULL, votes);
}
