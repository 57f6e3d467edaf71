#include "ompt/task_thunks.h"

#include "src/core/capture.h"
#include "src/core/team.h"

enum { THUNK_COUNT = 1024 };

/* Open addressing; a slot is claimed once and for good. */
static _Atomic(talp_outlined *) bodies[THUNK_COUNT];

static __attribute__((noinline)) void run(void *data, unsigned slot) {
    talp_outlined *body = TALP_LOAD(bodies[slot]);
    talp_thread *thread = talp_team_thread();
    if (!thread) {
        body(data);
        return;
    }
    int depth = thread->runtime_depth;
    talp_task_count(thread);
    talp_runtime_set_depth(thread, 0);
    body(data);
    talp_runtime_set_depth(thread, depth);
}

/* X(n) for the 1024 octal numbers from 00000 to 01777. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EIGHT_BY(Y, X, n) \
    Y(X, n##0) Y(X, n##1) Y(X, n##2) Y(X, n##3) Y(X, n##4) Y(X, n##5) Y(X, n##6) Y(X, n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1)       \
    EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_SLOT(X) EIGHT_BY(SIXTY_FOUR, X, 00) EIGHT_BY(SIXTY_FOUR, X, 01)

#define DEFINE_THUNK(n)                 \
    static void thunk_##n(void *data) { \
        run(data, n);                   \
    }
EACH_SLOT(DEFINE_THUNK)

/* A switch, since a table of addresses would cost every process its relocations. */
static talp_outlined *thunk_of(unsigned slot) { // NOLINT(readability-function-size)
#define CASE(n) \
    case n:     \
        return thunk_##n;
    switch (slot) {
        EACH_SLOT(CASE)
    default:
        return NULL;
    }
}

talp_outlined *talp_task_thunk(talp_outlined *body) {
    unsigned first = (unsigned)talp_hash_word(0, (uintptr_t)body);
    for (unsigned step = 0; step < THUNK_COUNT; step++) {
        unsigned slot = (first + step) % THUNK_COUNT;
        talp_outlined *taken = TALP_LOAD(bodies[slot]);
        if (!taken && atomic_compare_exchange_strong(&bodies[slot], &taken, body))
            taken = body;
        if (taken == body)
            return thunk_of(slot);
    }
    talp_set_unmeasured(TALP_SOURCE_OPENMP,
                        "the program runs more than 1,024 different task constructs on libgomp; "
                        "preload LLVM's libomp to measure it");
    return body;
}
