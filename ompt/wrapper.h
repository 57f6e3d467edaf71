/* Declaring wrappers that forward their arguments untouched, as machine words. */
#ifndef TALP_OMPT_WRAPPER_H
#define TALP_OMPT_WRAPPER_H

#include <stdint.h>

#include "src/atomics.h"

typedef uintptr_t talp_word;

/* TALP_WORDS_n(t) is `t a1, …, t an`: parameters with a type, and arguments with none. */
#define TALP_WORDS_1(t) t a1
#define TALP_WORDS_2(t) TALP_WORDS_1(t), t a2
#define TALP_WORDS_3(t) TALP_WORDS_2(t), t a3
#define TALP_WORDS_4(t) TALP_WORDS_3(t), t a4
#define TALP_WORDS_5(t) TALP_WORDS_4(t), t a5
#define TALP_WORDS_6(t) TALP_WORDS_5(t), t a6
#define TALP_WORDS_7(t) TALP_WORDS_6(t), t a7
#define TALP_WORDS_8(t) TALP_WORDS_7(t), t a8
#define TALP_WORDS_9(t) TALP_WORDS_8(t), t a9
#define TALP_WORDS_10(t) TALP_WORDS_9(t), t a10
#define TALP_WORDS_11(t) TALP_WORDS_10(t), t a11
#define TALP_WORDS_0(t) TALP_NO_WORDS_##t
#define TALP_NO_WORDS_talp_word void
#define TALP_NO_WORDS_

/* Follow with the body. */
#define TALP_WRAPPER_WITH(name, version, ...)                      \
    __asm__(".symver talp_omp_wrap_" #name "," #name "@" version); \
    TALP_EXPORT talp_word talp_omp_wrap_##name(__VA_ARGS__);       \
    TALP_EXPORT talp_word talp_omp_wrap_##name(__VA_ARGS__)

#define TALP_WRAPPER(name, version, count) \
    TALP_WRAPPER_WITH(name, version, TALP_WORDS_##count(talp_word))

#define TALP_FORWARD(function, count) \
    ((talp_word(*)(TALP_WORDS_##count(talp_word)))(function))(TALP_WORDS_##count())

#endif
