/* A study's plots against the number of CPUs: speed-up, and the efficiencies that explain it. */
#include <stdlib.h>

#include "src/report/html/drawings.h"
#include "src/report/html/markup.h"
#include "src/report/view/words.h"

enum { PLOT_HEIGHT = 220, AXIS_HEIGHT = 44, MOST_TICKS = 6 };

/* In percent of the width. */
#define MARGIN 5.0
#define LEAST_LABEL_DISTANCE 13.0

/* Series differ in their markers, and by the style sheet in colour and dashes. */
static const char *const markers[] = {"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                      "M-4-4h8v8h-8z",
                                      "M0-5l5 9h-10z",
                                      "M0-5l5 5-5 5-5-5z",
                                      "M0 5l5-9h-10z",
                                      "M-5-2h3v-3h4v3h3v4h-3v3h-4v-3h-3z"};

static const talp_factor_id efficiencies[] = {
    TALP_FACTOR_GLOBAL_EFF,  TALP_FACTOR_PARALLEL_EFF,     TALP_FACTOR_MPI_COMMUNICATION_EFF,
    TALP_FACTOR_MPI_BALANCE, TALP_FACTOR_OMP_PARALLEL_EFF, TALP_FACTOR_COMPUTATION};
enum { SERIES_COUNT = sizeof efficiencies / sizeof *efficiencies };

typedef struct {
    FILE *out;
    const talp_setups *setups;
    const talp_study_region *region;
    bool by_cpus; /* each setup has a number of its own; otherwise they are evenly spaced */
    bool logarithmic;
    double bottom; /* on a logarithmic axis, powers of two */
    double top;
} plot;

static double x_of(const plot *on, size_t setup) {
    const talp_setup *all = on->setups->items;
    size_t last = on->setups->count - 1;
    double share = on->by_cpus ? log(all[setup].cpus / all->cpus) / log(all[last].cpus / all->cpus)
                               : (double)setup / (double)last;
    return MARGIN + share * (100 - 2 * MARGIN);
}

static double y_of(const plot *on, double value) {
    return PLOT_HEIGHT * (on->top - (on->logarithmic ? log2(value) : value)) /
           (on->top - on->bottom);
}

static const talp_range *range_at(const plot *on, size_t setup, talp_factor_id factor) {
    return &on->region->columns[setup].factor[factor];
}

static void put_level(const plot *on, const char *kind, double value) {
    double y = y_of(on, value);
    fprintf(on->out,
            "<line class=%s x2=100%% y1=%.1f y2=%.1f /><text class=label x=-8 y=%.1f>%g</text>",
            kind, y, y, y, value);
}

static void begin_plot(const plot *on, const char *title) {
    fprintf(on->out, "<figure><h3>%s</h3><svg class=plot height=%d role=img aria-label=\"%s\">",
            title, PLOT_HEIGHT + AXIS_HEIGHT, title);
    double labelled = -INFINITY;
    for (size_t at = 0; at < on->setups->count; at++) {
        const talp_setup *setup = &on->setups->items[at];
        double x = x_of(on, at);
        fprintf(on->out, "<line class=grid x1=%.1f%% x2=%.1f%% y2=%d />", x, x, PLOT_HEIGHT + 4);
        if (x - labelled < LEAST_LABEL_DISTANCE)
            continue;
        labelled = x;
        fprintf(on->out, "<text class=tick x=%.1f%% y=%d>%s%s%s</text>", x, PLOT_HEIGHT + 19,
                talp_format_fixed(setup->cpus, 0).text, on->by_cpus ? "" : "/",
                on->by_cpus ? "" : talp_format_fixed(setup->ranks, 0).text);
    }
    fprintf(on->out, "<text class=tick x=50%% y=%d>%s</text>\n", PLOT_HEIGHT + AXIS_HEIGHT - 5,
            on->by_cpus ? "CPUs" : "CPUs/ranks");
}

static void put_segment(const plot *on, size_t to_setup, double from, double to) {
    if (isfinite(y_of(on, from) + y_of(on, to)))
        fprintf(on->out, "<line x1=%.1f%% x2=%.1f%% y1=%.1f y2=%.1f />", x_of(on, to_setup - 1),
                x_of(on, to_setup), y_of(on, from), y_of(on, to));
}

static void put_series(const plot *on, size_t series, talp_factor_id factor) {
    fprintf(on->out, "<g class=\"series s%zu\">", series);
    for (size_t at = 0; at < on->setups->count; at++) {
        const talp_range *range = range_at(on, at, factor);
        double x = x_of(on, at);
        if (!isfinite(y_of(on, range->median)))
            continue;
        if (at > 0)
            put_segment(on, at, range_at(on, at - 1, factor)->median, range->median);
        if (range->max > range->min)
            fprintf(on->out, "<line class=range x1=%.1f%% x2=%.1f%% y1=%.1f y2=%.1f />", x, x,
                    y_of(on, range->min), y_of(on, range->max));
        fprintf(on->out, "<svg x=%.1f%% y=%.1f><path d=\"%s\"><title>%s: %s</title></path></svg>",
                x, y_of(on, range->median), markers[series], talp_factors[factor].label,
                talp_factor_for_people(factor, range->median).text);
    }
    fputs("</g>\n", on->out);
}

static void put_key(FILE *out, size_t series, talp_factor_id factor) {
    fprintf(out,
            "<li><svg class=\"series s%zu\"><line x2=100%% y1=6 y2=6 /><svg x=50%% y=6>"
            "<path d=\"%s\"/></svg></svg>%s",
            series, markers[series], talp_factors[factor].label);
}

static double ideal_speedup(const plot *on, size_t setup) {
    return on->setups->items[setup].cpus / on->setups->items[on->region->reference].cpus;
}

static void make_room(plot *on, double speedup) {
    if (!isfinite(log2(speedup)))
        return;
    on->bottom = fmin(on->bottom, log2(speedup));
    on->top = fmax(on->top, ceil(log2(speedup)));
}

static void draw_speedup(plot on, talp_factor_id factor) {
    on.logarithmic = true;
    on.top = 1;
    for (size_t at = on.region->reference; at < on.setups->count; at++) {
        make_room(&on, range_at(&on, at, factor)->min);
        make_room(&on, range_at(&on, at, factor)->max);
        make_room(&on, ideal_speedup(&on, at));
    }
    begin_plot(&on, talp_factors[factor].label);
    int step = (int)ceil((on.top - on.bottom) / MOST_TICKS);
    for (int power = (int)ceil(on.bottom / step) * step; power <= (int)on.top; power += step)
        put_level(&on, "grid", ldexp(1, power));
    fputs("<g class=ideal>", on.out);
    for (size_t at = on.region->reference + 1; at < on.setups->count; at++)
        put_segment(&on, at, ideal_speedup(&on, at - 1), ideal_speedup(&on, at));
    fputs("</g>", on.out);
    put_series(&on, 0, factor);
    fputs("</svg><ul class=legend>", on.out);
    put_key(on.out, 0, factor);
    fputs("<li><svg class=ideal><line x2=100% y1=6 y2=6 /></svg>Ideal</ul></figure>", on.out);
}

static void draw_efficiencies(plot on) {
    bool shown[SERIES_COUNT];
    on.top = 1;
    for (size_t series = 0; series < SERIES_COUNT; series++) {
        shown[series] =
            talp_factor_matters(efficiencies[series], on.region->columns, on.setups->count);
        for (size_t at = 0; at < on.setups->count; at++)
            on.top = fmax(on.top, range_at(&on, at, efficiencies[series])->max);
    }
    begin_plot(&on, "Efficiency");
    double step = 0.2 * fmax(1, floor(on.top));
    for (int tick = 0; tick * step <= on.top; tick++)
        put_level(&on, tick == 4 && on.top < 2 ? "threshold" : "grid", tick * step);
    /* Backwards, so that the first is on top. */
    for (size_t series = SERIES_COUNT; series-- > 0;)
        if (shown[series])
            put_series(&on, series, efficiencies[series]);
    fputs("</svg><ul class=legend>", on.out);
    for (size_t series = 0; series < SERIES_COUNT; series++)
        if (shown[series])
            put_key(on.out, series, efficiencies[series]);
    fputs("</ul></figure>", on.out);
}

static void put_tiles(const plot *on, talp_factor_id speedup) {
    size_t last = on->setups->count - 1;
    talp_factor_id factors[] = {speedup, TALP_FACTOR_GLOBAL_EFF, TALP_FACTOR_PARALLEL_EFF,
                                TALP_FACTOR_COMPUTATION};
    talp_number cpus = talp_format_fixed(on->setups->items[last].cpus, 0);
    char *where = talp_printed("on %s CPUs", cpus.text);
    char *ideal =
        talp_printed("%s; ideal is %s", where, talp_format_fixed(ideal_speedup(on, last), 2).text);
    fputs("<dl class=tiles>", on->out);
    for (size_t at = 0; at < sizeof factors / sizeof *factors; at++)
        talp_draw_factor_tile(on->out, factors[at], range_at(on, last, factors[at])->median,
                              at ? where : ideal);
    fputs("</dl>\n", on->out);
    free(where);
    free(ideal);
}

void talp_draw_scaling(talp_page *page, const talp_study *study, const talp_study_region *region) {
    const talp_setups *setups = &study->setups;
    if (setups->count < 2)
        return;
    plot on = {page->out, setups, region, .by_cpus = setups->items->cpus > 0};
    for (size_t at = 1; at < setups->count; at++)
        on.by_cpus &= setups->items[at].cpus > setups->items[at - 1].cpus;
    talp_factor_id speedup =
        study->scaling == TALP_SCALING_WEAK ? TALP_FACTOR_SCALED_SPEEDUP : TALP_FACTOR_SPEEDUP;
    if (region == study->regions)
        put_tiles(&on, speedup);
    fputs("<div class=plots>", on.out);
    draw_speedup(on, speedup);
    draw_efficiencies(on);
    fputs("</div>\n", on.out);
}
