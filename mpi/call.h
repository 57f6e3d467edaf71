/* The path of an ordinary MPI call. Its stub notes the symbol and the caller, and jumps to a
 * function for all such calls with that many words, which measures it and forwards exactly those
 * words. */
#ifndef TALP_MPI_CALL_H
#define TALP_MPI_CALL_H

#include "mpi/table.h"
#include "src/core/state.h"

typedef struct {
    const void *caller; /* the return address */
    uint16_t symbol;
    uint16_t function; /* the symbol's, which costs the stub nothing and saves a look-up */
    uint32_t passes;   /* see talp_mpi_pass_c_call */
} talp_mpi_arrival;

#define TALP_MPI_ARRIVAL(symbol)                                                                  \
    ((talp_mpi_arrival){__builtin_return_address(0), (symbol), talp_mpi_symbols[symbol].function, \
                        0})

/* Not an argument, since one more word would keep the stubs from being jumps. */
extern TALP_THREAD_LOCAL talp_mpi_arrival talp_mpi_arrived TALP_HIDDEN;

/* For a Fortran wait or poll that has been entered, and has no use for its C call. If that is the
 * thread's next, its stub jumps straight to MPI. Any stub ends this, and so must the caller. */
TALP_HOT_INLINE void talp_mpi_pass_c_call(void) {
    talp_mpi_arrived.passes = talp_mpi_arrived.function + 1U;
}

#define TALP_ITEMS_0
#define TALP_ITEMS_1 words[0]
#define TALP_ITEMS_2 TALP_ITEMS_1, words[1]
#define TALP_ITEMS_3 TALP_ITEMS_2, words[2]
#define TALP_ITEMS_4 TALP_ITEMS_3, words[3]
#define TALP_ITEMS_5 TALP_ITEMS_4, words[4]
#define TALP_ITEMS_6 TALP_ITEMS_5, words[5]
#define TALP_ITEMS_7 TALP_ITEMS_6, words[6]
#define TALP_ITEMS_8 TALP_ITEMS_7, words[7]
#define TALP_ITEMS_9 TALP_ITEMS_8, words[8]
#define TALP_ITEMS_10 TALP_ITEMS_9, words[9]
#define TALP_ITEMS_11 TALP_ITEMS_10, words[10]
#define TALP_ITEMS_12 TALP_ITEMS_11, words[11]
#define TALP_ITEMS_13 TALP_ITEMS_12, words[12]
#define TALP_ITEMS_14 TALP_ITEMS_13, words[13]

/* Calls `next` with as many of the words as it takes. */
typedef talp_word talp_mpi_forwarder(talp_mpi_code next, const talp_word *words);

#define TALP_DEFINE_FORWARDER(arity)                                                      \
    static inline talp_word forward_##arity(talp_mpi_code next, const talp_word *words) { \
        (void)words;                                                                      \
        return ((talp_word(*)(TALP_PARAMETERS_##arity))next)(TALP_ITEMS_##arity);         \
    }

/* The parameters of a path, as an array. */
#define TALP_WORD_ARRAY(arity) ((talp_word[]){0, TALP_WORDS_##arity} + 1)

enum { TALP_MPI_MOST_WORDS = 14 };

// clang-format off
#define TALP_EACH_ARITY(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)
// clang-format on

/* For a call that has no path, or no next symbol, yet. */
#define TALP_DECLARE_CALL(arity) \
    TALP_HIDDEN talp_word talp_mpi_call_##arity(TALP_PARAMETERS_##arity);
TALP_EACH_ARITY(TALP_DECLARE_CALL)

/* The path that only times a call. */
talp_mpi_code talp_mpi_timed_path(unsigned words);

/* Around a branch or an atomic load, GCC copies the words that are on the stack. On x86-64 every
 * load acquires. */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__
#define TALP_STUB_ACQUIRE(type, word) (*(type const volatile *)&(word))
#else
#define TALP_STUB_ACQUIRE(type, word) TALP_ACQUIRE(word)
#endif

TALP_HOT_INLINE talp_mpi_code talp_mpi_arrive(talp_mpi_arrival arrival, bool may_pass,
                                              talp_mpi_code first) {
    _Atomic(talp_mpi_code) *path = &talp_mpi_entries[arrival.symbol].path;
    _Atomic(talp_mpi_code) *next = &talp_mpi_entries[arrival.symbol].next;
    if (may_pass) {
        path = talp_mpi_arrived.passes == arrival.function + 1U ? next : path;
        __asm__("" : "+r"(path));
    }
    talp_mpi_arrived = arrival;
    _Atomic(talp_mpi_code) *place =
        TALP_STUB_ACQUIRE(talp_monitor_state, talp_state) == TALP_ON ? path : next;
    __asm__("" : "+r"(place));
    talp_mpi_code code = TALP_STUB_ACQUIRE(talp_mpi_code, *place);
    __asm__("" : "+r"(first));
    return code ? code : first;
}

/* The body of a stub. */
#define TALP_MPI_CALL(symbol, arity, may_pass)                                                     \
    TALP_FORWARD(                                                                                  \
        talp_mpi_arrive(TALP_MPI_ARRIVAL(symbol), may_pass, (talp_mpi_code)talp_mpi_call_##arity), \
        arity)

#endif
