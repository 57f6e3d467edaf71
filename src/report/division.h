/* Divides series of values into the stretches that one mean each fits best. Pure arithmetic.
 * A division is given by its bounds: 0, where each further stretch begins, and the length. */
#ifndef TALP_REPORT_DIVISION_H
#define TALP_REPORT_DIVISION_H

#include <stddef.h>

typedef struct {
    size_t shortest;        /* stretch */
    size_t shortest_at_end; /* the first and the last */
    double price;           /* the squares that each further stretch must explain */
} talp_division_rules;

/* One division for `count` series of `length` values, which follow one another. Returns the number
 * of stretches. */
size_t talp_divide(const double *values, size_t count, size_t length, talp_division_rules rules,
                   size_t *bounds);

double talp_mean_of(const double *values, size_t count);

/* What a division leaves unexplained of one series. */
typedef struct {
    double squares;
    double correlation; /* of neighbours; NaN without squares */
} talp_residuals;

talp_residuals talp_residuals_of(const double *values, const size_t *bounds, size_t stretches);

/* By how much that correlation raises the variance of a mean. */
double talp_variance_inflation(double correlation);

#endif
