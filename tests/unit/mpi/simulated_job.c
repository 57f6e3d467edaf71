#include "tests/unit/mpi/simulated_job.h"

#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 128 * 1024, NOBODY = -1 };

typedef enum { JOB, NODE, LEADERS } group_kind;

/* A channel's rank r is the job's first + r × stride. */
typedef struct {
    group_kind kind;
    int first;
    int stride;
} group;

typedef struct {
    ucontext_t context;
    talp_transport transport;
    group groups[LEADERS + 1];
    int next_ready;
    /* The transfer that it waits in. */
    int peer;
    int tag;
    bool sends;
    void *bytes;
    int size;
} rank_state;

static struct {
    rank_state *ranks;
    ucontext_t scheduler;
    int running;
    int first_ready;
    int finished;
    bool mismatched;
    simulated_rank *body;
    void *context;
    simulated_traffic traffic;
} job;

static void make_ready(int rank) {
    job.ranks[rank].peer = NOBODY;
    job.ranks[rank].next_ready = job.first_ready;
    job.first_ready = rank;
}

static bool transfer(const talp_channel *channel, int other, bool sends, bool is_broadcast,
                     void *bytes, int size) {
    const group *within = channel->context;
    int peer = within->first + other * within->stride;
    int tag = 2 * (int)within->kind + is_broadcast;
    rank_state *own = &job.ranks[job.running];
    rank_state *theirs = &job.ranks[peer];
    if (theirs->peer == job.running && theirs->tag == tag && theirs->sends != sends) {
        if (theirs->size == size)
            memcpy(sends ? theirs->bytes : bytes, sends ? bytes : theirs->bytes, (size_t)size);
        job.mismatched |= theirs->size != size || size > TALP_MERGE_CHUNK;
        make_ready(peer);
        return true;
    }
    own->peer = peer;
    own->tag = tag;
    own->sends = sends;
    own->bytes = bytes;
    own->size = size;
    return swapcontext(&own->context, &job.scheduler) == 0;
}

static bool send_to(const talp_channel *channel, int to, const void *bytes, int size) {
    job.traffic.messages++;
    job.traffic.bytes += size;
    return transfer(channel, to, true, false, (void *)bytes, size);
}

static bool receive_from(const talp_channel *channel, int from, void *bytes, int size) {
    return transfer(channel, from, false, false, bytes, size);
}

static bool broadcast(const talp_channel *channel, void *bytes, int size) {
    if (channel->rank)
        return transfer(channel, 0, false, true, bytes, size);
    job.traffic.broadcasts++;
    for (int to = 1; to < channel->size; to++)
        transfer(channel, to, true, true, bytes, size);
    return true;
}

static void run_rank(void) {
    job.body(&job.ranks[job.running].transport, job.context);
    job.finished++;
}

static talp_channel channel_of(rank_state *state, group within, int rank, int size) {
    state->groups[within.kind] = within;
    return (talp_channel){rank,         size,      send_to,
                          receive_from, broadcast, &state->groups[within.kind]};
}

static void create_rank(int rank, int ranks, int per_node, char *stack) {
    rank_state *state = &job.ranks[rank];
    int leader = rank / per_node * per_node;
    state->transport =
        (talp_transport){channel_of(state, (group){JOB, 0, 1}, rank, ranks),
                         channel_of(state, (group){NODE, leader, 1}, rank - leader,
                                    ranks - leader < per_node ? ranks - leader : per_node),
                         channel_of(state, (group){LEADERS, 0, per_node}, rank / per_node,
                                    (ranks + per_node - 1) / per_node)};
    getcontext(&state->context);
    state->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    state->context.uc_link = &job.scheduler;
    makecontext(&state->context, run_rank, 0);
    make_ready(rank);
}

/* Not from malloc, which a test may make fail. */
bool simulate_job(int ranks, int ranks_per_node, simulated_rank *body, void *context,
                  simulated_traffic *traffic) {
    size_t size = (size_t)ranks * (STACK_BYTES + sizeof(rank_state));
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    memset(&job, 0, sizeof job);
    job.ranks = (rank_state *)(memory + (size_t)ranks * STACK_BYTES);
    job.first_ready = NOBODY;
    job.body = body;
    job.context = context;
    for (int rank = 0; rank < ranks; rank++)
        create_rank(rank, ranks, ranks_per_node, memory + (size_t)rank * STACK_BYTES);
    while (job.first_ready != NOBODY) {
        job.running = job.first_ready;
        job.first_ready = job.ranks[job.running].next_ready;
        swapcontext(&job.scheduler, &job.ranks[job.running].context);
    }
    munmap(memory, size);
    *traffic = job.traffic;
    return job.finished == ranks && !job.mismatched;
}
