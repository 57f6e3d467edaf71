/* The main thread's outermost parallel constructs, by code address. */
#ifndef TALP_CONSTRUCTS_H
#define TALP_CONSTRUCTS_H

#include <stdint.h>

/* Adds one finished team, given its TALP_TEAM_SLOTS amounts. From the main thread only. */
void talp_constructs_add(const void *code, int width, const int64_t *whole);

#endif
