/* Between a test program and the mock of PAPI, which counts what the program says it does. */
#ifndef TALP_TESTS_INJECTION_H
#define TALP_TESTS_INJECTION_H

typedef struct {
    long long cycles;
    long long instructions;
    long long misses;
    int error; /* what reading gives */
} injected_counts;

/* The calling thread's. The program exports this. */
injected_counts *injected(void);

#endif
