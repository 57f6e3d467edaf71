/* Finds the word that a user meant, for messages about one that does not exist. */
#ifndef TALP_OUTPUT_SPELLING_H
#define TALP_OUTPUT_SPELLING_H

#include <stddef.h>

/* Set `word`, leave the rest zero, and offer every valid word. */
typedef struct {
    const char *word;
    const char *nearest; /* NULL until one is offered */
    size_t distance;     /* letters to add, drop, change or swap */
} talp_spelling;

void talp_spelling_offer(talp_spelling *spelling, const char *candidate);

#endif
