#include "metrics/matching.h"

#include <stdlib.h>

/* How a search reached a group: `asker` wants its `place`. */
typedef struct {
    int search;
    int asker;
    int place;
} request;

typedef struct {
    talp_thread_group *groups;
    request *requests;
    int *queue; /* the groups that the last search reached */
    int reached;
    int search;
    talp_cpuset taken;
    int holder[TALP_MAX_CPUS];
} matching;

static void move_along(matching *state, int seeker, int group, int free_place) {
    talp_cpuset_add(&state->taken, free_place);
    state->holder[free_place] = group;
    for (; group != seeker; group = state->requests[group].asker)
        state->holder[state->requests[group].place] = state->requests[group].asker;
}

/* Finds one more place for a group, moving others if need be. */
static bool match_one(matching *state, int seeker) {
    talp_cpuset asked = {0};
    state->requests[seeker].search = ++state->search;
    state->queue[0] = seeker;
    state->reached = 1;
    for (int at = 0; at < state->reached; at++) {
        int group = state->queue[at];
        const talp_cpuset *places = &state->groups[group].places;
        int place = talp_cpuset_next(places, 0, &state->taken);
        if (place >= 0) {
            move_along(state, seeker, group, place);
            return true;
        }
        while ((place = talp_cpuset_next(places, place + 1, &asked)) >= 0) {
            talp_cpuset_add(&asked, place);
            int holder = state->holder[place];
            if (state->requests[holder].search != state->search) {
                state->requests[holder] = (request){state->search, group, place};
                state->queue[state->reached++] = holder;
            }
        }
    }
    return false;
}

/* A group points to a later one of its conflict, and the last to itself. */
static int conflict_of(talp_thread_group *groups, int group) {
    while (groups[group].conflict != group) {
        groups[group].conflict = groups[groups[group].conflict].conflict;
        group = groups[group].conflict;
    }
    return group;
}

/* None of the groups that a failed search reached can move, now or later. */
static void join_conflict(matching *state, int seeker) {
    talp_thread_group *groups = state->groups;
    for (int at = 0; at < state->reached; at++) {
        int group = state->queue[at];
        groups[groups[group].conflict == TALP_NO_CONFLICT ? group : conflict_of(groups, group)]
            .conflict = seeker;
    }
}

static int match_all(matching *state, int count) {
    talp_thread_group *groups = state->groups;
    int matched = 0;
    for (int group = 0; group < count; group++) {
        groups[group].conflict = TALP_NO_CONFLICT;
        int unmatched = groups[group].threads;
        while (unmatched > 0 && match_one(state, group))
            unmatched--;
        matched += groups[group].threads - unmatched;
        if (unmatched > 0)
            join_conflict(state, group);
    }
    for (int group = count - 1; group >= 0; group--)
        if (groups[group].conflict != TALP_NO_CONFLICT)
            groups[group].conflict = groups[groups[group].conflict].conflict;
    return matched;
}

int talp_match_threads(talp_thread_group *groups, int count) {
    matching *state = calloc(1, sizeof *state);
    request *requests = calloc((size_t)count + 1, sizeof *requests);
    int *queue = calloc((size_t)count + 1, sizeof *queue);
    int matched = -1;
    if (state && requests && queue) {
        state->groups = groups;
        state->requests = requests;
        state->queue = queue;
        matched = match_all(state, count);
    }
    free(state);
    free(requests);
    free(queue);
    return matched;
}
