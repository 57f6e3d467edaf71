/* For wrappers that forward their arguments untouched, as machine words. */
#ifndef TALP_FORWARDING_H
#define TALP_FORWARDING_H

#include <stdint.h>

typedef uintptr_t talp_word;

/* Calls the function with the first `count` parameters of the wrapper. */
#define TALP_FORWARD(function, count) \
    ((talp_word(*)(TALP_PARAMETERS_##count))(function))(TALP_WORDS_##count)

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

#endif
