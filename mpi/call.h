/* The way of an ordinary MPI call. Its stub notes what arrived and jumps to the one function for
 * all calls with that many words, which measures it and forwards exactly those words. */
#ifndef TALP_MPI_CALL_H
#define TALP_MPI_CALL_H

#include "mpi/table.h"

typedef struct {
    const void *caller; /* the return address */
    unsigned symbol;
} talp_mpi_arrival;

#define TALP_MPI_ARRIVAL(symbol) ((talp_mpi_arrival){__builtin_return_address(0), (symbol)})

/* Not an argument, since one more word would keep the stubs from being jumps. */
extern TALP_THREAD_LOCAL talp_mpi_arrival talp_mpi_arrived TALP_HIDDEN;

#define TALP_PARAMETERS_0 void
#define TALP_PARAMETERS_1 talp_word w0
#define TALP_PARAMETERS_2 TALP_PARAMETERS_1, talp_word w1
#define TALP_PARAMETERS_3 TALP_PARAMETERS_2, talp_word w2
#define TALP_PARAMETERS_4 TALP_PARAMETERS_3, talp_word w3
#define TALP_PARAMETERS_5 TALP_PARAMETERS_4, talp_word w4
#define TALP_PARAMETERS_6 TALP_PARAMETERS_5, talp_word w5
#define TALP_PARAMETERS_7 TALP_PARAMETERS_6, talp_word w6
#define TALP_PARAMETERS_8 TALP_PARAMETERS_7, talp_word w7
#define TALP_PARAMETERS_9 TALP_PARAMETERS_8, talp_word w8
#define TALP_PARAMETERS_10 TALP_PARAMETERS_9, talp_word w9
#define TALP_PARAMETERS_11 TALP_PARAMETERS_10, talp_word w10
#define TALP_PARAMETERS_12 TALP_PARAMETERS_11, talp_word w11
#define TALP_PARAMETERS_13 TALP_PARAMETERS_12, talp_word w12
#define TALP_PARAMETERS_14 TALP_PARAMETERS_13, talp_word w13
#define TALP_WORDS_0
#define TALP_WORDS_1 w0
#define TALP_WORDS_2 TALP_WORDS_1, w1
#define TALP_WORDS_3 TALP_WORDS_2, w2
#define TALP_WORDS_4 TALP_WORDS_3, w3
#define TALP_WORDS_5 TALP_WORDS_4, w4
#define TALP_WORDS_6 TALP_WORDS_5, w5
#define TALP_WORDS_7 TALP_WORDS_6, w6
#define TALP_WORDS_8 TALP_WORDS_7, w7
#define TALP_WORDS_9 TALP_WORDS_8, w8
#define TALP_WORDS_10 TALP_WORDS_9, w9
#define TALP_WORDS_11 TALP_WORDS_10, w10
#define TALP_WORDS_12 TALP_WORDS_11, w11
#define TALP_WORDS_13 TALP_WORDS_12, w12
#define TALP_WORDS_14 TALP_WORDS_13, w13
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

// clang-format off
#define TALP_EACH_ARITY(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)
// clang-format on

#define TALP_DECLARE_CALL(arity) \
    TALP_HIDDEN talp_word talp_mpi_call_##arity(TALP_PARAMETERS_##arity);
TALP_EACH_ARITY(TALP_DECLARE_CALL)

#endif
