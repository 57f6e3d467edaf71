#include "output/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* Longer words are compared by their beginning. */
enum { MAX_LETTERS = 96 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *a, const char *b) {
    size_t a_size = strnlen(a, MAX_LETTERS);
    size_t b_size = strnlen(b, MAX_LETTERS);
    size_t cost[3][MAX_LETTERS + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = cost[i % 3];
        const size_t *above = cost[(i + 2) % 3];
        const size_t *two_above = cost[(i + 1) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return cost[a_size % 3][b_size];
}

void talp_spelling_offer(talp_spelling *spelling, const char *candidate) {
    size_t edits = distance(spelling->word, candidate);
    if (!spelling->nearest || edits < spelling->distance) {
        spelling->nearest = candidate;
        spelling->distance = edits;
    }
}
