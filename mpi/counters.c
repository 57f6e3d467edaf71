#include "mpi/counters.h"

#include "mpi/count_arguments.h"
#include "mpi/messages.h"

void talp_count_note_request(talp_mpi_thread *own, uintptr_t handle, talp_persistent_request made) {
    talp_persistent_request *request = NULL;
    if (talp_trace_lock()) {
        request = talp_persistent_request_make(handle);
        if (request)
            *request = made;
        talp_trace_unlock();
    }
    if (!request)
        talp_count_unread(own);
}

static void count_shape(talp_mpi_thread *own, const talp_mpi_words *call) {
    talp_count_arguments(talp_count_for_current(own), call, true);
}

void talp_count_function(talp_mpi_thread *own, talp_word *words, unsigned function) {
    count_shape(own, &(talp_mpi_words){&talp_mpi_shapes[function], words, false});
}

static __attribute__((noinline)) void count_any(talp_mpi_thread *own, talp_word *words,
                                                unsigned number) {
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[number];
    count_shape(own, &(talp_mpi_words){&talp_mpi_shapes[symbol->function], words,
                                       symbol->has_large_counts});
}

void talp_mpi_count_and_announce(talp_mpi_thread *own, talp_word *words, unsigned symbol) {
    count_any(own, words, symbol);
    talp_mpi_messages_announce(own, words, symbol);
}

#if !TALP_COUNTS_BY_CONSTANT

talp_mpi_counter *talp_mpi_counter_for(const talp_mpi_symbol *symbol) {
    (void)symbol;
    return count_any;
}

#else

/* The compiler copies all of the code before it drops what a shape does not need, which is slow. */
#define ONLY_OFTEN_COUNTED
#define COUNTER(name, constant, is_large)                                             \
    static void name(talp_mpi_thread *own, talp_word *words, unsigned symbol) {       \
        const talp_mpi_shape shape = constant;                                        \
        if (!talp_count_arguments(talp_count_for_current(own),                        \
                                  &(talp_mpi_words){&shape, words, is_large}, false)) \
            count_any(own, words, symbol);                                            \
    }
#define COUNTERS(name, shape) \
    COUNTER(count_##name, shape, false) COUNTER(count_##name##_c, shape, true)
#define SINGLE(name, ...) COUNTERS(name, ((talp_mpi_shape){__VA_ARGS__}))
#define FAMILY(name, ...)                           \
    COUNTERS(name, ((talp_mpi_shape){__VA_ARGS__})) \
    COUNTERS(I##name, talp_mpi_twin_of((talp_mpi_shape){__VA_ARGS__}, TALP_TRACE_REQUEST))
#include "mpi/trace/shapes.def"

/* A table would cost every process its relocations. */
talp_mpi_counter *talp_mpi_counter_for(const talp_mpi_symbol *symbol) {
    const talp_mpi_shape *shape = &talp_mpi_shapes[symbol->function];
    bool is_large = symbol->has_large_counts;
    if (shape->mode == TALP_TRACE_PERSISTENT)
        return count_any;
    switch (shape->row) {
#define EITHER(name) (is_large ? count_##name##_c : count_##name)
#define SINGLE(name, ...) \
    case TALP_ROW_##name: \
        return EITHER(name);
#define FAMILY(name, ...) \
    case TALP_ROW_##name: \
        return shape->mode ? EITHER(I##name) : EITHER(name);
#include "mpi/trace/shapes.def"
    default:
        return count_any;
    }
}

#endif
