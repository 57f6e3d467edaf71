#include "src/report/time/changes.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/order.h"
#include "src/report/division.h"
#include "src/report/support.h"

enum { LEAST_BURSTS = 4, MANY_BURSTS = 7, LONG_STRETCH = 24, SHORTEST_PERIOD = 5 };

/* Shares of the CPU time. */
#define LEAST_CHANGE 0.15
#define LEAST_BURST 0.1
#define LEAST_NOISE 0.02
/* In standard errors. It is high, since the boundary was chosen where the change is greatest. */
#define LEAST_ERRORS 6

static double quantile_of(const double *values, size_t count, double share) {
    double sorted[TALP_MAX_INTERVALS];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, talp_by_double);
    return sorted[(size_t)(share * (double)(count - 1) + 0.5)];
}

/* Keeps the longest run of beginnings whose distances are alike. Few must be closer to that, since
 * chance spaces a few evenly. */
static void keep_regular(talp_burst_train *train) {
    if (train->count < LEAST_BURSTS)
        return;
    double gaps[TALP_MAX_INTERVALS];
    for (size_t at = 0; at + 1 < train->count; at++)
        gaps[at] = (double)(train->first[at + 1] - train->first[at]);
    double usual = quantile_of(gaps, train->count - 1, 0.5);
    double slack = 1 + usual * (train->count < MANY_BURSTS ? 0.12 : 0.25);
    size_t best = 0;
    size_t best_count = 0;
    for (size_t at = 0, from = 0; at + 1 < train->count; at++) {
        if (fabs(gaps[at] - usual) > slack) {
            from = at + 1;
        } else if (at + 2 - from > best_count) {
            best = from;
            best_count = at + 2 - from;
        }
    }
    memmove(train->first, train->first + best, best_count * sizeof *train->first);
    train->count = best_count;
}

static talp_burst_train bursts_above(const double *value, size_t length, double threshold) {
    talp_burst_train train = {0};
    /* One that was under way at the start may be the set-up. */
    for (size_t at = 1; at < length; at++)
        if (value[at] > threshold && value[at - 1] <= threshold &&
            (at < 2 || value[at - 2] <= threshold))
            train.first[train.count++] = at;
    size_t all = train.count;
    keep_regular(&train);
    if (train.count < LEAST_BURSTS || 4 * (all - train.count) > train.count)
        return (talp_burst_train){0};
    size_t span = train.first[train.count - 1] - train.first[0];
    size_t period = span / (train.count - 1);
    double between[TALP_MAX_INTERVALS];
    size_t quiet = 0;
    for (size_t at = train.first[0]; at < length && at + 1 < train.first[0] + span + period; at++) {
        if (value[at] > threshold) {
            train.intervals++;
            train.sum += value[at];
        } else {
            between[quiet++] = value[at];
        }
    }
    if (period < SHORTEST_PERIOD || 3 * (span + period) < length || !quiet)
        return (talp_burst_train){0};
    double usual = quantile_of(between, quiet, 0.5);
    double height = train.sum / (double)train.intervals - usual;
    bool stands_out =
        height >= LEAST_BURST && height > 4 * (quantile_of(between, quiet, 0.8) - usual);
    return stands_out ? train : (talp_burst_train){0};
}

talp_burst_train talp_find_bursts(const talp_signal *signal, size_t length) {
    double low = quantile_of(signal->value, length, 0.25);
    double high = quantile_of(signal->value, length, 1);
    talp_burst_train best = {0};
    static const double heights[] = {0.1, 0.2, 0.35, 0.5};
    for (size_t at = 0; at < sizeof heights / sizeof *heights; at++) {
        talp_burst_train train =
            bursts_above(signal->value, length, low + heights[at] * (high - low));
        if (train.count > best.count)
            best = train;
    }
    return best;
}

/* The variance that a mean of many intervals behaves as if each had. Neighbours may vary together,
 * so it is also judged from blocks; and by the median, which the changes themselves leave alone. */
static double noise_of(const double *value, size_t length) {
    double most = 0;
    for (size_t block = 1; block == 1 || 24 * block <= length; block *= 2) {
        double steps[TALP_MAX_INTERVALS];
        size_t count = 0;
        for (; count + 2 * block <= length; count++)
            steps[count] = fabs(talp_mean_of(value + count, block) -
                                talp_mean_of(value + count + block, block));
        /* Half of all normal deviates lie within 0.6745. */
        double deviation = quantile_of(steps, count, 0.5) / 0.6745;
        most = fmax(most, deviation * deviation * (double)block / 2);
    }
    return most;
}

/* The change where a stretch begins, over the least that counts. The median must agree with the
 * mean, so that a spike is no change. */
static double change_in(const double *value, const size_t *bounds, size_t stretches, size_t stretch,
                        double least) {
    size_t earlier = bounds[stretch] - bounds[stretch - 1];
    size_t later = bounds[stretch + 1] - bounds[stretch];
    const double *after = value + bounds[stretch];
    const double *before = after - earlier;
    double of_mean = fabs(talp_mean_of(before, earlier) - talp_mean_of(after, later));
    double of_median = fabs(quantile_of(before, earlier, 0.5) - quantile_of(after, later, 0.5));
    /* Unlike noise_of, this sees rare spikes too. */
    talp_residuals left = talp_residuals_of(value, bounds, stretches);
    double noise =
        left.squares / (double)bounds[stretches] * talp_variance_inflation(left.correlation);
    double error = sqrt(noise * (1 / (double)earlier + 1 / (double)later));
    double change = fmin(of_mean, 1.5 * of_median) / fmax(least, LEAST_ERRORS * error);
    if (earlier < LONG_STRETCH || later < LONG_STRETCH)
        return change;
    /* Brief events within long stretches pass for much noise, but leave the quartiles alone. */
    double apart = fmax(quantile_of(before, earlier, 0.25) - quantile_of(after, later, 0.75),
                        quantile_of(after, later, 0.25) - quantile_of(before, earlier, 0.75));
    return fmax(change, apart / LEAST_CHANGE);
}

static double change_at(const talp_signal *signals, size_t count, const size_t *bounds,
                        size_t stretches, size_t stretch) {
    double most = 0;
    for (const talp_signal *signal = signals; signal < signals + count; signal++)
        most = fmax(most, change_in(signal->value, bounds, stretches, stretch, LEAST_CHANGE));
    return most;
}

bool talp_stands_out(const talp_signal *signal, size_t length, size_t first, size_t end) {
    size_t rest = length - (end - first);
    talp_signal sorted;
    for (size_t at = 0; at < length; at++)
        sorted.value[at < first ? at
                     : at < end ? rest + at - first
                                : at - (end - first)] = signal->value[at];
    return change_in(sorted.value, (size_t[]){0, rest, length}, 2, 1, LEAST_NOISE) >= 1;
}

size_t talp_find_changes(const talp_signal *signals, size_t count, size_t length, size_t shortest,
                         size_t most, size_t *ends) {
    ends[0] = length;
    if (length < 4 * shortest)
        return 1;
    double *scaled = talp_array(count * length, sizeof *scaled);
    for (size_t signal = 0; signal < count; signal++) {
        const double *value = signals[signal].value;
        double unit = fmax(sqrt(noise_of(value, length)), LEAST_NOISE);
        for (size_t at = 0; at < length; at++)
            scaled[signal * length + at] = value[at] / unit;
    }
    /* A change shows in two signals, since the shares add up; and noise need not be normal. */
    talp_division_rules rules = {shortest, shortest, 20 * log((double)length)};
    size_t found[TALP_MAX_INTERVALS + 1];
    size_t stretches = talp_divide(scaled, count, length, rules, found);
    free(scaled);

    while (stretches > 1) {
        size_t weakest = 1;
        double least = INFINITY;
        for (size_t at = 1; at < stretches; at++) {
            double change = change_at(signals, count, found, stretches, at);
            if (change < least) {
                least = change;
                weakest = at;
            }
        }
        if (least >= 1 && stretches <= most)
            break;
        memmove(found + weakest, found + weakest + 1, (stretches-- - weakest) * sizeof *found);
    }
    memcpy(ends, found + 1, stretches * sizeof *ends);
    return stretches;
}
