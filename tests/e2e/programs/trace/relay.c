/* Two ranks take turns to work, and hand over through each kind of operation in turn. A replay that
 * misses one dependency comes out shorter than the sum of the work. Prints the messages sent. */
#include <mpi.h>

#include "work.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define BATON &baton, 1, MPI_INT

enum { TURN_MS = 25, MANY = 40 };

static int rank;
static int giver;
static int taker;
static int gives;
static int baton;
static int other;
static int messages;
static MPI_Request request;

static void send(int tag, MPI_Comm comm, int to) {
    MPI_Send(BATON, to, tag, comm);
    messages++;
}

static void wildcard_receive(void) {
    if (gives)
        send(7, WORLD, taker);
    else
        MPI_Recv(BATON, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
}

static void synchronous_send(void) {
    if (gives) {
        MPI_Recv(BATON, taker, 1, WORLD, IGNORE);
    } else {
        MPI_Ssend(BATON, giver, 1, WORLD);
        messages++;
    }
}

static void many_wildcards(void) {
    MPI_Request requests[MANY + 1] = {MPI_REQUEST_NULL};
    int cells[MANY] = {0};
    for (int at = 0; at < MANY; at++) {
        if (gives)
            MPI_Isend(&cells[at], 1, MPI_INT, taker, at, WORLD, &requests[at + 1]);
        else
            MPI_Irecv(&cells[at], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                      &requests[at + 1]);
    }
    messages += gives * MANY;
    MPI_Waitall(MANY + 1, requests, MPI_STATUSES_IGNORE);
}

static void complete_by(int how) {
    MPI_Request pair[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2] = {0};
    int index[2] = {0};
    int done = 0;
    if (gives) {
        send(how, WORLD, taker);
        return;
    }
    MPI_Irecv(BATON, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &pair[1]);
    while (pair[1] != MPI_REQUEST_NULL) {
        if (how == 0)
            MPI_Waitany(2, pair, index, IGNORE);
        if (how == 1)
            MPI_Waitsome(2, pair, &done, index, statuses);
        if (how == 2)
            MPI_Test(&pair[1], &done, IGNORE);
        if (how == 3)
            MPI_Testany(2, pair, index, &done, statuses);
        if (how == 4)
            MPI_Testsome(2, pair, &done, index, MPI_STATUSES_IGNORE);
        if (how == 5)
            MPI_Testall(2, pair, &done, MPI_STATUSES_IGNORE);
    }
    CHECK((how != 1 && how != 3) || (statuses[0].MPI_TAG == how && index[0] == 1));
}

static void persistent(void) {
    if (gives)
        MPI_Send_init(BATON, taker, 2, WORLD, &request);
    else
        MPI_Recv_init(BATON, MPI_ANY_SOURCE, 2, WORLD, &request);
    for (int round = 0; round < 3; round++) {
        round ? MPI_Start(&request) : MPI_Startall(1, &request);
        MPI_Wait(&request, IGNORE);
        messages += gives;
    }
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

static void cancelled_and_freed(void) {
    if (!gives) {
        MPI_Irecv(BATON, giver, 3, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, IGNORE);
        send(4, WORLD, giver);
        MPI_Recv(BATON, giver, 3, WORLD, IGNORE);
        return;
    }
    static int lasting;
    MPI_Recv(BATON, taker, 4, WORLD, IGNORE);
    MPI_Isend(&lasting, 1, MPI_INT, taker, 3, WORLD, &request);
    MPI_Request_free(&request);
    messages++;
}

static void probe_by(int how) {
    MPI_Message message;
    int found = 0;
    if (gives) {
        send(5, WORLD, taker);
    } else if (how == 0) {
        MPI_Probe(MPI_ANY_SOURCE, 5, WORLD, IGNORE);
        MPI_Iprobe(giver, MPI_ANY_TAG, WORLD, &found, IGNORE);
        MPI_Recv(BATON, giver, 5, WORLD, IGNORE);
    } else if (how == 1) {
        MPI_Mprobe(giver, MPI_ANY_TAG, WORLD, &message, IGNORE);
        MPI_Mrecv(BATON, &message, IGNORE);
    } else if (how == 2) {
        while (!found)
            MPI_Improbe(MPI_ANY_SOURCE, 5, WORLD, &found, &message, IGNORE);
        MPI_Imrecv(BATON, &message, &request);
        MPI_Wait(&request, IGNORE);
    } else {
        MPI_Irecv(BATON, giver, 5, WORLD, &request);
        while (!found)
            MPI_Request_get_status(request, &found, IGNORE);
        MPI_Wait(&request, IGNORE);
    }
}

static void with_nobody(void) {
    MPI_Irecv(&other, 1, MPI_INT, MPI_PROC_NULL, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Sendrecv(BATON, gives ? taker : MPI_PROC_NULL, 6, &other, 1, MPI_INT,
                 gives ? MPI_PROC_NULL : MPI_ANY_SOURCE, 6, WORLD, IGNORE);
    messages += gives;
}

static void collective(int which) {
    int pair[2] = {0};
    if (which == 0)
        MPI_Bcast(BATON, giver, WORLD);
    if (which == 1)
        MPI_Reduce(&baton, &other, 1, MPI_INT, MPI_SUM, taker, WORLD);
    if (which == 2)
        MPI_Scatter(pair, 1, gives ? MPI_INT : MPI_DATATYPE_NULL, BATON, giver, WORLD);
    if (which == 3)
        MPI_Gather(BATON, pair, 1, gives ? MPI_DATATYPE_NULL : MPI_INT, taker, WORLD);
    if (which == 4)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, pair, 1, MPI_INT, WORLD);
    if (which == 5)
        MPI_Iallreduce(&baton, &other, 1, MPI_INT, MPI_SUM, WORLD, &request);
    if (which == 6)
        MPI_Ibcast(BATON, giver, WORLD, &request);
    if (which >= 5)
        MPI_Wait(&request, IGNORE);
}

static void newer_calls(void) {
#if MPI_VERSION >= 4
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Sendrecv_c(BATON, 1 - rank, 8, &other, 1, MPI_INT, 1 - rank, 8, WORLD, IGNORE);
    messages++;
#else
    MPI_Barrier(WORLD);
#endif
}

/* The giver comes first in `reversed`, and the message on the duplicate is sent first but received
 * last. */
static void communicators(void) {
    MPI_Comm reversed, twin, alone, inter, merged, grouped;
    MPI_Group group;
    MPI_Comm_split(WORLD, 0, !gives, &reversed);
    MPI_Comm_idup(reversed, &twin, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Comm_split(WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, WORLD, 1 - rank, 99, &inter);
    MPI_Intercomm_merge(inter, gives, &merged);
    MPI_Comm_group(reversed, &group);
    MPI_Comm_create_group(WORLD, group, 0, &grouped);
    if (gives) {
        send(0, twin, 1);
        send(0, reversed, 1);
        send(0, inter, 0);
        send(0, merged, 0);
    } else {
        MPI_Recv(BATON, 1, 0, merged, IGNORE);
        MPI_Recv(BATON, MPI_ANY_SOURCE, 0, inter, IGNORE);
        MPI_Recv(BATON, 0, 0, reversed, IGNORE);
        MPI_Recv(BATON, 0, 0, twin, IGNORE);
    }
    MPI_Bcast(BATON, gives ? MPI_ROOT : 0, inter);
    MPI_Barrier(alone);
    MPI_Scan(&baton, &other, 1, MPI_INT, MPI_SUM, grouped);
    MPI_Group_free(&group);
    MPI_Comm *all[] = {&reversed, &twin, &alone, &inter, &merged, &grouped};
    for (size_t at = 0; at < sizeof all / sizeof *all; at++)
        MPI_Comm_free(all[at]);
}

static double worked;

static void take_turn(void) {
    taker = giver;
    giver = 1 - giver;
    gives = rank == giver;
    worked += gives ? work_ms(TURN_MS) : 0;
}

int main(int argc, char **argv) {
    static void (*const plain[])(void) = {persistent,     wildcard_receive,    synchronous_send,
                                          many_wildcards, cancelled_and_freed, with_nobody,
                                          newer_calls,    communicators,       communicators};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (size_t at = 0; at < sizeof plain / sizeof *plain; at++)
        take_turn(), plain[at]();
    for (int how = 0; how < 6; how++)
        take_turn(), complete_by(how);
    for (int how = 0; how < 4; how++)
        take_turn(), probe_by(how);
    for (int which = 0; which < 7; which++)
        take_turn(), collective(which);
    take_turn();
    printf("{\"worked\": %d, \"ms\": %f, \"messages\": %d}\n", rank, worked, messages);
    return MPI_Finalize();
}
