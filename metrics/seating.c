#include "metrics/seating.h"

#include <stdlib.h>

/* How a search reached a party: `asker` wants its `place`. */
typedef struct {
    int search;
    int asker;
    int place;
} request;

typedef struct {
    talp_party *parties;
    request *requests;
    int *queue; /* the parties that the last search reached */
    int reached;
    int search;
    talp_cpuset taken;
    int holder[TALP_MAX_CPUS];
} seating;

static void move_along(seating *state, int newcomer, int party, int free_place) {
    talp_cpuset_add(&state->taken, free_place);
    state->holder[free_place] = party;
    for (; party != newcomer; party = state->requests[party].asker)
        state->holder[state->requests[party].place] = state->requests[party].asker;
}

/* Finds one more place for a party, moving others if need be. */
static bool seat_one(seating *state, int newcomer) {
    talp_cpuset asked = {0};
    state->requests[newcomer].search = ++state->search;
    state->queue[0] = newcomer;
    state->reached = 1;
    for (int at = 0; at < state->reached; at++) {
        int party = state->queue[at];
        const talp_cpuset *places = &state->parties[party].places;
        int place = talp_cpuset_next(places, 0, &state->taken);
        if (place >= 0) {
            move_along(state, newcomer, party, place);
            return true;
        }
        while ((place = talp_cpuset_next(places, place + 1, &asked)) >= 0) {
            talp_cpuset_add(&asked, place);
            int holder = state->holder[place];
            if (state->requests[holder].search != state->search) {
                state->requests[holder] = (request){state->search, party, place};
                state->queue[state->reached++] = holder;
            }
        }
    }
    return false;
}

/* A party points to a later one of its crowd, and the last to itself. */
static int crowd_of(talp_party *parties, int party) {
    while (parties[party].crowd != party) {
        parties[party].crowd = parties[parties[party].crowd].crowd;
        party = parties[party].crowd;
    }
    return party;
}

/* None of the parties that a failed search reached can move, now or later. */
static void join_crowd(seating *state, int newcomer) {
    talp_party *parties = state->parties;
    for (int at = 0; at < state->reached; at++) {
        int party = state->queue[at];
        parties[parties[party].crowd == TALP_NO_CROWD ? party : crowd_of(parties, party)].crowd =
            newcomer;
    }
}

static int seat_all(seating *state, int count) {
    talp_party *parties = state->parties;
    int seated = 0;
    for (int party = 0; party < count; party++) {
        parties[party].crowd = TALP_NO_CROWD;
        int standing = parties[party].threads;
        while (standing > 0 && seat_one(state, party))
            standing--;
        seated += parties[party].threads - standing;
        if (standing > 0)
            join_crowd(state, party);
    }
    for (int party = count - 1; party >= 0; party--)
        if (parties[party].crowd != TALP_NO_CROWD)
            parties[party].crowd = parties[parties[party].crowd].crowd;
    return seated;
}

int talp_seat(talp_party *parties, int count) {
    seating *state = calloc(1, sizeof *state);
    request *requests = calloc((size_t)count + 1, sizeof *requests);
    int *queue = calloc((size_t)count + 1, sizeof *queue);
    int seated = -1;
    if (state && requests && queue) {
        state->parties = parties;
        state->requests = requests;
        state->queue = queue;
        seated = seat_all(state, count);
    }
    free(state);
    free(requests);
    free(queue);
    return seated;
}
