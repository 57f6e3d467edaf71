#include "src/report/time/phases.h"

#include <stdlib.h>
#include <string.h>

#include "output/number.h"
#include "src/report/time/changes.h"

enum { MOST_LEADERS = 4, MOST_SIGNALS = TALP_BILL_LINE_COUNT + MOST_LEADERS };

#define SHORTEST_RUN_NS 1e9
#define SHORTEST_PHASE_NS 0.2e9
#define SHORTEST_PHASE 0.04 /* of the run */
/* Quicker bursts, other than of I/O, are the steps of a steady loop. */
#define SHORTEST_PERIOD_NS 0.5e9
#define NOTABLE_LOSS 0.05
/* The share of a loss that one rank, stretch or train of bursts must hold to be named. */
#define MOST 0.7

static double begin_of(const talp_series *series, size_t at) {
    return at < series->count ? (double)series->rows[at].number
                              : series->rows[series->count - 1].value[TALP_F_END];
}

static double length_of(const talp_series *series) {
    return begin_of(series, series->count) - begin_of(series, 0);
}

/* A last interval that was cut short is noisier than the others. */
static size_t whole_intervals(const talp_series *series) {
    const talp_row *rows = series->rows;
    return series->count -
           (rows[series->count - 1].value[TALP_F_ELAPSED] < rows->value[TALP_F_ELAPSED] / 2);
}

static bool measure(const talp_series *series, size_t first, size_t end, talp_phase *phase) {
    talp_run part = talp_series_part(series, first, end);
    talp_bill bill;
    talp_row global;
    bool has_bill = talp_bill_of(part.profile, &bill) && bill.total > 0 && isfinite(bill.total);
    talp_profile_lookup(part.profile, TALP_T_REGIONS, 0, TALP_GLOBAL_NAME, &global);
    talp_profile_free(part.profile);
    if (!has_bill)
        return false;
    *phase = (talp_phase){.begin = begin_of(series, first),
                          .end = begin_of(series, end),
                          .efficiency = bill.efficiency,
                          .parallel_efficiency = global.value[TALP_F_PARALLEL_EFF],
                          .unseen = bill.unseen,
                          .memory = NAN};
    if (bill.unseen & TALP_UNSEEN_THREADS)
        bill.line[TALP_BILL_UNUSED] = 0;
    double greatest = NOTABLE_LOSS;
    for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++) {
        phase->share[line] = bill.line[line] / bill.total;
        if (line != TALP_BILL_COMPUTING && phase->share[line] > greatest) {
            greatest = phase->share[line];
            phase->main_loss = line;
        }
    }
    for (size_t at = first; at < end; at++) {
        phase->lead += talp_interval_lead(&series->rows[at]);
        phase->memory = fmax(phase->memory, series->rows[at].value[TALP_F_RESIDENT]);
    }
    double share;
    phase->rank = talp_series_leader(series, first, end, TALP_F_SLOWEST_RANK, &share);
    if (share < MOST || phase->lead < NOTABLE_LOSS * (phase->end - phase->begin))
        phase->rank = NAN;
    return true;
}

static talp_signal signal_of(const talp_phases *phases, unsigned lines) {
    talp_signal signal = {0};
    for (size_t at = 0; at < phases->series.count; at++)
        for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++)
            signal.value[at] += lines >> line & 1 ? phases->shares[at][line] : 0;
    return signal;
}

static double sum_of(const talp_signal *signal, size_t first, size_t end) {
    double sum = 0;
    for (size_t at = first; at < end; at++)
        sum += signal->value[at];
    return sum;
}

/* Whether less is computed when the signal is high. Otherwise one loss only replaces another. */
static bool displaces_computing(const talp_phases *phases, const talp_signal *signal, size_t first,
                                size_t end) {
    talp_signal computing = signal_of(phases, 1U << TALP_BILL_COMPUTING);
    double weighted = 0;
    for (size_t at = first; at < end; at++)
        weighted += signal->value[at] * computing.value[at];
    return weighted / sum_of(signal, first, end) <
           (1 - NOTABLE_LOSS) * sum_of(&computing, first, end) / (double)(end - first);
}

/* Those that are worth telling. */
static talp_bursts bursts_of(const talp_phases *phases, const talp_signal *signal,
                             const talp_burst_train *train, unsigned lines) {
    const talp_series *series = &phases->series;
    if (!train->count)
        return (talp_bursts){0};
    talp_bursts bursts = {.count = (int)train->count,
                          .begin = begin_of(series, train->first[0]),
                          .end = begin_of(series, train->first[train->count - 1]),
                          .duration = series->rows->value[TALP_F_ELAPSED] *
                                      (double)train->intervals / (double)train->count,
                          .share = train->sum / sum_of(signal, 0, whole_intervals(series))};
    bursts.period = (bursts.end - bursts.begin) / (bursts.count - 1);
    bool is_loop = lines != 1U << TALP_BILL_IO &&
                   (bursts.period < SHORTEST_PERIOD_NS || bursts.duration > bursts.period / 2 ||
                    !displaces_computing(phases, signal, train->first[0], whole_intervals(series)));
    double meanwhile = sum_of(signal, train->first[0], whole_intervals(series));
    return is_loop || train->sum < 0.55 * meanwhile ? (talp_bursts){0} : bursts;
}

/* Finds the run's bursts, and evens out the signals over each period, so that they are no phases.
 * I/O comes first, since other ranks wait for it. */
static void take_out_bursts(talp_phases *phases, talp_signal *signals, size_t count) {
    size_t length = whole_intervals(&phases->series);
    talp_burst_train best = {0};
    for (talp_bill_line line = TALP_BILL_COMPUTING + 1; line < TALP_BILL_LINE_COUNT; line++) {
        talp_burst_train train = talp_find_bursts(&signals[line], length);
        if (train.count && (line == TALP_BILL_IO || !best.count ||
                            (train.sum > best.sum && phases->bursts_of != TALP_BILL_IO))) {
            best = train;
            phases->bursts_of = line;
        }
    }
    if (!best.count)
        return;
    phases->bursts = bursts_of(phases, &signals[phases->bursts_of], &best, 1U << phases->bursts_of);
    /* The calm before the first and after the last belongs to the pattern too. */
    size_t period = (best.first[best.count - 1] - best.first[0]) / (best.count - 1);
    size_t calm = period - best.intervals / best.count;
    size_t first = best.first[0] > calm + 2 ? best.first[0] - calm : 0;
    size_t end = best.first[best.count - 1] + period;
    end = end + period / 4 < length ? end : length;
    for (talp_signal *signal = signals; signal < signals + count; signal++) {
        double means[TALP_MAX_INTERVALS];
        for (size_t at = 0; at + 1 < best.count; at++)
            means[at] = sum_of(signal, best.first[at], best.first[at + 1]) /
                        (double)(best.first[at + 1] - best.first[at]);
        for (size_t at = first, burst = 0; at < end; at++) {
            burst += burst + 2 < best.count && at == best.first[burst + 1];
            signal->value[at] = means[burst];
        }
    }
}

/* For each rank that has much of all lead: the imbalance while it is the busiest. */
static size_t add_leaders(const talp_phases *phases, talp_signal *signals) {
    const talp_series *series = &phases->series;
    talp_signal left = signal_of(phases, 1U << TALP_BILL_MPI_IMBALANCE);
    double all = sum_of(&left, 0, series->count);
    size_t count = 0;
    for (size_t first = 0; first < series->count && count < MOST_LEADERS; first++) {
        signals[count] = (talp_signal){0};
        for (size_t at = first; at < series->count; at++) {
            if (series->rows[at].value[TALP_F_SLOWEST_RANK] ==
                series->rows[first].value[TALP_F_SLOWEST_RANK]) {
                signals[count].value[at] = left.value[at];
                left.value[at] = 0;
            }
        }
        count += sum_of(&signals[count], 0, series->count) > 0.15 * all;
    }
    return count;
}

static size_t find_ends(talp_phases *phases, size_t *ends) {
    const talp_series *series = &phases->series;
    if (length_of(series) < SHORTEST_RUN_NS) {
        ends[0] = series->count;
        return 1;
    }
    talp_signal signals[MOST_SIGNALS];
    for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++)
        signals[line] = signal_of(phases, 1U << line);
    size_t count = TALP_BILL_LINE_COUNT + add_leaders(phases, signals + TALP_BILL_LINE_COUNT);
    take_out_bursts(phases, signals, count);
    double shortest = fmax(SHORTEST_PHASE_NS, SHORTEST_PHASE * length_of(series)) /
                      series->rows->value[TALP_F_ELAPSED];
    size_t found = talp_find_changes(signals, count, whole_intervals(series),
                                     (size_t)fmin(fmax(shortest, 3), TALP_MAX_INTERVALS),
                                     TALP_MAX_PHASES, ends);
    ends[found - 1] = series->count;
    return found;
}

talp_phases talp_phases_of(const talp_run *run) {
    talp_phases phases = {.series = talp_series_of(run)};
    const talp_series *series = &phases.series;
    /* The bill misjudges waiting for ranks that are missing, and for a busy GPU. */
    talp_row row = talp_profile_only(run->profile, TALP_T_RUN);
    if (!series->count || row.value[TALP_F_WORLD_SIZE] > row.value[TALP_F_RANKS] ||
        row.value[TALP_F_GPUS] > 0)
        return phases;
    phases.shares = talp_array(series->count, sizeof *phases.shares);
    for (size_t at = 0; at < series->count; at++) {
        talp_phase interval;
        if (!measure(series, at, at + 1, &interval))
            return phases;
        phases.unseen |= interval.unseen;
        memcpy(phases.shares[at], interval.share, sizeof interval.share);
    }
    size_t ends[TALP_MAX_PHASES];
    size_t count = find_ends(&phases, ends);
    bool whole = true;
    for (size_t at = 0; at < count; at++)
        whole &= measure(series, at ? ends[at - 1] : 0, ends[at], &phases.items[at]);
    phases.count = whole ? count : 0;
    return phases;
}

double talp_phases_share(const talp_phases *phases, size_t interval, talp_bill_line line) {
    const double *shares = phases->shares[interval];
    if (line != TALP_BILL_PAUSED)
        return shares[line];
    double rest = 1;
    for (talp_bill_line other = 0; other < TALP_BILL_LINE_COUNT; other++)
        rest -= other == line ? 0 : shares[other];
    return fmax(rest, 0);
}

void talp_phases_free(talp_phases *phases) {
    free(phases->series.rows);
    free(phases->shares);
}

/* The stretch in which the signal exceeds its mean by most. */
static void find_peak(const talp_signal *signal, size_t length, size_t *first, size_t *end) {
    double mean = sum_of(signal, 0, length) / (double)length;
    double most = 0;
    double excess = 0;
    for (size_t at = 0, from = 0; at < length; at++) {
        excess += signal->value[at] - mean;
        if (excess <= 0) {
            excess = 0;
            from = at + 1;
        } else if (excess > most) {
            most = excess;
            *first = from;
            *end = at + 1;
        }
    }
}

static char *stretch_in_words(const talp_series *series, size_t first, size_t end) {
    size_t slack = 1 + series->count / 50;
    talp_number from = talp_format_duration(begin_of(series, first));
    talp_number to = talp_format_duration(begin_of(series, end));
    if (first <= slack && end + slack < series->count)
        return talp_printed(series->rows->number ? "until %s" : "in the first %s", to.text);
    if (end + slack < series->count)
        return talp_printed("from %s to %s", from.text, to.text);
    double rest = begin_of(series, series->count) - begin_of(series, first);
    return rest < length_of(series) / 5
               ? talp_printed("in the last %s", talp_format_duration(rest).text)
               : talp_printed("from %s on", from.text);
}

/* In intervals. Children's time is known only for the whole run. */
static double undivided_time(const talp_phases *phases, size_t length) {
    double sum = 0;
    for (size_t at = 0; at < length; at++)
        sum +=
            talp_phases_share(phases, at, TALP_BILL_PAUSED) - phases->shares[at][TALP_BILL_PAUSED];
    return sum;
}

char *talp_phases_when(const talp_phases *phases, unsigned lines) {
    const talp_series *series = &phases->series;
    if (!phases->count || length_of(series) < SHORTEST_RUN_NS)
        return NULL;
    size_t length = whole_intervals(series);
    talp_signal signal = signal_of(phases, lines);
    /* Most of the loss could lie there. */
    if (undivided_time(phases, length) > sum_of(&signal, 0, length))
        return NULL;
    talp_burst_train train = talp_find_bursts(&signal, length);
    talp_bursts bursts = bursts_of(phases, &signal, &train, lines);
    if (bursts.count && bursts.share >= MOST)
        return talp_printed("every %s", talp_format_duration(bursts.period).text);

    size_t first = 0;
    size_t end = 0;
    find_peak(&signal, length, &first, &end);
    double inside = sum_of(&signal, first, end);
    double outside = sum_of(&signal, 0, length) - inside;
    size_t count = end - first;
    bool is_confined = count && 5 * count <= 4 * length && inside >= MOST * (inside + outside) &&
                       inside * (double)(length - count) >= 2.5 * outside * (double)count &&
                       talp_stands_out(&signal, length, first, end);
    return is_confined ? stretch_in_words(series, first, end) : NULL;
}
