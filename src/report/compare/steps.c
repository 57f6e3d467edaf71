#include "src/report/compare/steps.h"

#include <stdlib.h>
#include <string.h>

#include "src/report/division.h"
#include "src/report/factors.h"
#include "src/report/support.h"

/* A level lasts longer than a spike. At either end there is no telling how long. */
enum { SHORTEST_LEVEL = 3, SHORTEST_AT_END = 2, SPIKE_WINDOW = 5 };

/* As an efficiency, or as a share of a time. */
#define LEAST_STEP 0.02
#define LEAST_NOISE 0.0005
#define SPIKE_DEVIATIONS 4
#define FALSE_ALARMS 0.02

typedef struct {
    const double *given;
    size_t *index; /* of each measured value among the given ones */
    double *raw;   /* the measured values, or their logarithms */
    double *value; /* without spikes */
    size_t count;
    double threshold; /* the square of a normal deviate that chance hardly reaches */
    size_t *bounds;   /* of the stretches: from 0 to `count` */
    size_t stretches;
} series;

static double median_of(const double *values, size_t count) {
    double *copy = memcpy(talp_array(count, sizeof *copy), values, count * sizeof *copy);
    double median = talp_range_of(copy, count).median;
    free(copy);
    return median;
}

/* From the distances of neighbours, which steps and spikes hardly touch. */
static double rough_noise_of(const series *all) {
    double *distances = talp_array(all->count, sizeof *distances);
    for (size_t at = 1; at < all->count; at++)
        distances[at - 1] = fabs(all->raw[at] - all->raw[at - 1]);
    /* Half of all normal deviates lie within 0.6745. */
    double noise = talp_range_of(distances, all->count - 1).median / 0.6745 / sqrt(2);
    free(distances);
    return fmax(noise, LEAST_NOISE);
}

static void drop_spikes(series *all, double noise) {
    for (size_t at = 0; at < all->count; at++) {
        size_t width = at >= 2 && at + 2 < all->count ? SPIKE_WINDOW : SHORTEST_LEVEL;
        size_t first = at < width / 2 ? 0 : at - width / 2;
        first = first + width > all->count ? all->count - width : first;
        double usual = median_of(all->raw + first, width);
        all->value[at] =
            fabs(all->raw[at] - usual) > SPIKE_DEVIATIONS * noise ? usual : all->raw[at];
    }
}

static size_t length_of(const series *all, size_t stretch) {
    return all->bounds[stretch + 1] - all->bounds[stretch];
}

static double mean_of(const series *all, size_t stretch) {
    return talp_mean_of(all->value + all->bounds[stretch], length_of(all, stretch));
}

/* The least step between two single values that noise does not explain, over the root of 2. A
 * machine may be slow for days, so neighbours that vary together count as fewer. */
static double reach_of_noise(const series *all) {
    talp_residuals left = talp_residuals_of(all->value, all->bounds, all->stretches);
    double freedom = (double)(all->count - all->stretches);
    /* Each mean that was taken off lowers the correlation that is seen. */
    double correlation = left.correlation + (double)all->stretches / (double)all->count;
    double variance = fmax(left.squares / freedom, LEAST_NOISE * LEAST_NOISE);
    /* Wallace's approximation of Student's t. */
    double t_squared = freedom * expm1(all->threshold / (freedom - 0.5));
    return sqrt(variance * t_squared * talp_variance_inflation(correlation));
}

/* Spikes that lie close together pass for a short level, but for the usual values among them. */
static bool is_made_of_spikes(const series *all, size_t stretch, double other_level) {
    size_t length = length_of(all, stretch);
    double step = mean_of(all, stretch) - other_level;
    /* The last value may begin a level of its own. */
    size_t end =
        all->bounds[stretch + 1] - (stretch + 1 == all->stretches && length > SHORTEST_LEVEL);
    for (size_t at = all->bounds[stretch]; at < end && length <= SPIKE_WINDOW; at++)
        if ((all->raw[at] - other_level) / step < 0.5)
            return true;
    return false;
}

/* Of the step before a stretch, over the least that counts. */
static double strength_of(const series *all, size_t stretch, double reach) {
    size_t earlier = length_of(all, stretch - 1);
    size_t later = length_of(all, stretch);
    if (is_made_of_spikes(all, stretch, mean_of(all, stretch - 1)) ||
        is_made_of_spikes(all, stretch - 1, mean_of(all, stretch)))
        return 0;
    const double *after = all->value + all->bounds[stretch];
    double of_mean = fabs(mean_of(all, stretch) - mean_of(all, stretch - 1));
    double of_median = fabs(median_of(after, later) - median_of(after - earlier, earlier));
    return fmin(of_median / LEAST_STEP,
                of_mean / (reach * sqrt(1 / (double)earlier + 1 / (double)later)));
}

static void drop_weak_steps(series *all) {
    while (all->stretches > 1) {
        double reach = reach_of_noise(all);
        size_t weakest = 1;
        double least = INFINITY;
        for (size_t stretch = 1; stretch < all->stretches; stretch++) {
            double strength = strength_of(all, stretch, reach);
            if (!(strength >= least)) {
                least = strength;
                weakest = stretch;
            }
        }
        if (least >= 1)
            return;
        memmove(all->bounds + weakest, all->bounds + weakest + 1,
                (all->stretches-- - weakest) * sizeof *all->bounds);
    }
}

/* Whether the last value leaves the level of those before it. */
static bool has_fresh_step(series *all) {
    size_t last = all->stretches - 1;
    all->count--;
    all->bounds[all->stretches]--;
    double step = fabs(all->raw[all->count] - mean_of(all, last));
    bool is_step = step >= LEAST_STEP && length_of(all, last) >= SHORTEST_AT_END &&
                   step >= reach_of_noise(all) * sqrt(1 + 1 / (double)length_of(all, last));
    all->count++;
    all->bounds[all->stretches]++;
    return is_step;
}

static talp_step step_of(const series *all, size_t from, size_t at, size_t end) {
    talp_step step = {.at = all->index[at],
                      .from = all->index[from],
                      .end = all->index[end - 1] + 1,
                      .is_confirmed = end - at >= SHORTEST_AT_END};
    step.before = median_of(all->given + step.from, step.at - step.from);
    step.after = median_of(all->given + step.at, step.end - step.at);
    return step;
}

talp_steps talp_find_steps(const double *values, size_t count, bool is_relative, double searches) {
    series all = {.given = values,
                  .index = talp_array(count, sizeof *all.index),
                  .raw = talp_array(count, sizeof *all.raw),
                  .value = talp_array(count, sizeof *all.value),
                  .bounds = talp_array(count + 2, sizeof *all.bounds)};
    for (size_t at = count > TALP_MOST_FOR_STEPS ? count - TALP_MOST_FOR_STEPS : 0; at < count;
         at++) {
        all.index[all.count] = at;
        all.raw[all.count] = is_relative ? log(values[at]) : values[at];
        all.count += isfinite(all.raw[all.count]) != 0;
    }
    if (all.count >= TALP_FEWEST_FOR_STEPS) {
        all.threshold = 2 * log((double)all.count * searches / FALSE_ALARMS) - 3;
        double noise = rough_noise_of(&all);
        drop_spikes(&all, noise);
        talp_division_rules rules = {SHORTEST_LEVEL, SHORTEST_AT_END,
                                     2 * log((double)all.count) * noise * noise};
        all.stretches = talp_divide(all.value, 1, all.count, rules, all.bounds);
        drop_weak_steps(&all);
        if (has_fresh_step(&all)) {
            all.bounds[all.stretches]--;
            all.bounds[++all.stretches] = all.count;
        }
    }
    talp_steps steps = {.items = talp_array(all.stretches, sizeof *steps.items)};
    for (size_t at = 1; at < all.stretches; at++)
        steps.items[steps.count++] =
            step_of(&all, all.bounds[at - 1], all.bounds[at], all.bounds[at + 1]);
    free(all.index);
    free(all.raw);
    free(all.value);
    free(all.bounds);
    return steps;
}
