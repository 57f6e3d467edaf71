#include "src/report/division.h"

#include <math.h>
#include <stdlib.h>

#include "src/report/support.h"

typedef struct {
    size_t count;
    size_t length;
    double *sums; /* running; `length` + 1 for each series */
} running_sums;

/* What one mean for these values explains of their squares. */
static double explained(const running_sums *all, size_t first, size_t end) {
    double total = 0;
    for (size_t series = 0; series < all->count; series++) {
        const double *sums = all->sums + series * (all->length + 1);
        total += (sums[end] - sums[first]) * (sums[end] - sums[first]);
    }
    return total / (double)(end - first);
}

size_t talp_divide(const double *values, size_t count, size_t length, talp_division_rules rules,
                   size_t *bounds) {
    running_sums all = {count, length, talp_array(count * (length + 1), sizeof *all.sums)};
    for (size_t series = 0; series < count; series++) {
        const double *value = values + series * length;
        double *sums = all.sums + series * (length + 1);
        /* Less the first value, so that a high level costs no precision. */
        for (size_t at = 0; at < length; at++)
            sums[at + 1] = sums[at] + value[at] - value[0];
    }
    double *best = talp_array(length + 1, sizeof *best);
    size_t *begins = talp_array(length + 1, sizeof *begins);
    for (size_t end = rules.shortest_at_end; end <= length; end++) {
        size_t shortest = end == length ? rules.shortest_at_end : rules.shortest;
        best[end] = explained(&all, 0, end);
        for (size_t first = rules.shortest_at_end; first + shortest <= end; first++) {
            double fit = best[first] + explained(&all, first, end) - rules.price;
            if (fit > best[end]) {
                best[end] = fit;
                begins[end] = first;
            }
        }
    }
    size_t stretches = 0;
    for (size_t end = length; end; end = begins[end])
        stretches++;
    bounds[0] = 0;
    for (size_t end = length, at = stretches; end; end = begins[end])
        bounds[at--] = end;
    free(all.sums);
    free(best);
    free(begins);
    return stretches;
}

double talp_mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t at = 0; at < count; at++)
        sum += values[at];
    return sum / (double)count;
}

talp_residuals talp_residuals_of(const double *values, const size_t *bounds, size_t stretches) {
    double squares = 0;
    double products = 0;
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        size_t first = bounds[stretch];
        double mean = talp_mean_of(values + first, bounds[stretch + 1] - first);
        for (size_t at = first; at < bounds[stretch + 1]; at++) {
            squares += (values[at] - mean) * (values[at] - mean);
            products += at > first ? (values[at] - mean) * (values[at - 1] - mean) : 0;
        }
    }
    return (talp_residuals){squares, products / squares};
}

double talp_variance_inflation(double correlation) {
    double bounded = fmin(fmax(correlation, 0), 0.8);
    return (1 + bounded) / (1 - bounded);
}
