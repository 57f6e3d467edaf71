/* The program's side of instructions.py. */
#ifndef TALP_BENCH_INSTRUCTIONS_H
#define TALP_BENCH_INSTRUCTIONS_H

#include <stdio.h>

__attribute__((noinline)) void count_instructions(void (*batch)(int), int events) {
    batch(events);
    __asm__ volatile("");
}

static inline void print_count(const char *name, void (*batch)(int), int events) {
    enum { ROUNDS = 8 };
    for (int round = 0; round < ROUNDS; round++) {
        count_instructions(batch, events);
        printf("%s %d\n", name, events);
    }
}

#endif
