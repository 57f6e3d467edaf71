#ifndef TALP_TESTS_STOPWATCH_H
#define TALP_TESTS_STOPWATCH_H

/* The time so far in MPI calls that wait, as read inside talp's wrappers. */
double stopwatch_waited_ms(void);

#endif
