#include "output/caliper/metric.h"

const talp_cali_metric_info talp_cali_metrics[TALP_CALI_METRIC_COUNT] = {
#define METRIC(id, ...) {__VA_ARGS__},
#include "output/caliper/metric.def"
#undef METRIC
};

enum {
    OWN = TALP_CALI_OWN_TABLE,
    RANKS = TALP_CALI_RANKS_TABLE,
    RECORDS = TALP_CALI_RECORDS,
    SPOT = TALP_CALI_SPOT,
    CUDA = TALP_CALI_CUDA_TABLE,
};

#define COLUMN(layouts, metric, statistic, heading, attribute) \
    { layouts, TALP_CALI_##metric, TALP_CALI_##statistic, heading, attribute }

// clang-format off
static const talp_cali_column columns[] = {
    COLUMN(OWN, INCLUSIVE, SUM, "Inclusive time", NULL),
    COLUMN(OWN, EXCLUSIVE, SUM, "Exclusive time", NULL),
    COLUMN(OWN, EXCLUSIVE, SHARE, "Time %", NULL),
    COLUMN(RECORDS, EXCLUSIVE, SUM, "time", "sum#sum#time.duration"),
    COLUMN(RECORDS, INCLUSIVE, SUM, "time (inc)", "inclusive#sum#time.duration"),
    COLUMN(RANKS | SPOT, INCLUSIVE, MIN, "Min time/rank", "min#inclusive#sum#time.duration"),
    COLUMN(RANKS | SPOT, INCLUSIVE, AVG, "Avg time/rank", "avg#inclusive#sum#time.duration"),
    COLUMN(RANKS | SPOT, INCLUSIVE, MAX, "Max time/rank", "max#inclusive#sum#time.duration"),
    COLUMN(SPOT, INCLUSIVE, SUM, "Total time", "sum#inclusive#sum#time.duration"),
    COLUMN(RANKS, INCLUSIVE, SHARE, "Time %", NULL),
    COLUMN(RANKS | SPOT, EXCLUSIVE, MIN, "Min time/rank (exc)", "min#scale#sum#time.duration.ns"),
    COLUMN(RANKS | SPOT, EXCLUSIVE, AVG, "Avg time/rank (exc)", "avg#scale#sum#time.duration.ns"),
    COLUMN(RANKS | SPOT, EXCLUSIVE, MAX, "Max time/rank (exc)", "max#scale#sum#time.duration.ns"),
    COLUMN(SPOT, EXCLUSIVE, SUM, "Total time (exc)", "sum#scale#sum#time.duration.ns"),
    COLUMN(RANKS, EXCLUSIVE, SHARE, "Time % (exc)", NULL),

    COLUMN(CUDA, INCLUSIVE, AVG, "Avg Host Time", NULL),
    COLUMN(CUDA, INCLUSIVE, MAX, "Max Host Time", NULL),
    COLUMN(CUDA, GPU, AVG, "Avg GPU Time", NULL),
    COLUMN(CUDA, GPU, MAX, "Max GPU Time", NULL),
    COLUMN(CUDA, GPU, RATIO, "GPU %", NULL),

    COLUMN(OWN | RECORDS, CALLS, SUM, "Calls", "sum#rc.count"),
    COLUMN(RANKS | SPOT, CALLS, MIN, "Calls/rank (min)", "min#sum#rc.count"),
    COLUMN(RANKS | SPOT, CALLS, AVG, "Calls/rank (avg)", "avg#sum#rc.count"),
    COLUMN(RANKS | SPOT, CALLS, MAX, "Calls/rank (max)", "max#sum#rc.count"),
    COLUMN(RANKS | SPOT, CALLS, SUM, "Calls (total)", "sum#sum#rc.count"),

    COLUMN(OWN | RECORDS, PEAK, MAX, "Mem HWM MB", "max#mhwm"),
    COLUMN(RANKS | SPOT, PEAK, MAX, "Mem HWM MB", "max#max#mhwm"),

    COLUMN(OWN | RECORDS, READ, SUM, "Bytes read", "sum#ibr.bytes"),
    COLUMN(OWN | RECORDS, WRITTEN, SUM, "Bytes written", "sum#ibw.bytes"),
    COLUMN(RANKS | SPOT, READ, AVG, "Avg read", "avg#sum#ibr.bytes"),
    COLUMN(RANKS | SPOT, READ, SUM, "Total read", "sum#sum#ibr.bytes"),
    COLUMN(RANKS | SPOT, WRITTEN, AVG, "Avg written", "avg#sum#ibw.bytes"),
    COLUMN(RANKS | SPOT, WRITTEN, SUM, "Total written", "sum#sum#ibw.bytes"),

    COLUMN(OWN | RECORDS, READ_RATE, SUM, "Read Mbit/s", "ratio#ibr.bytes/time.duration.ns"),
    COLUMN(OWN | RECORDS, WRITE_RATE, SUM, "Write Mbit/s", "ratio#ibw.bytes/time.duration.ns"),
    COLUMN(RANKS | SPOT, READ_RATE, AVG, "Avg read Mbit/s", "avg#ratio#ibr.bytes/time.duration.ns"),
    COLUMN(RANKS | SPOT, READ_RATE, MAX, "Max read Mbit/s", "max#ratio#ibr.bytes/time.duration.ns"),
    COLUMN(RANKS | SPOT, WRITE_RATE, AVG, "Avg write Mbit/s", "avg#ratio#ibw.bytes/time.duration.ns"),
    COLUMN(RANKS | SPOT, WRITE_RATE, MAX, "Max write Mbit/s", "max#ratio#ibw.bytes/time.duration.ns"),
};
// clang-format on

talp_cali_columns talp_cali_columns_of(talp_cali_layout layout, unsigned metrics) {
    talp_cali_columns chosen = {0};
    for (size_t at = 0; at < sizeof columns / sizeof *columns; at++)
        if ((columns[at].layouts & layout) && (metrics & TALP_CALI_BIT(columns[at].metric)) &&
            chosen.count < TALP_CALI_MAX_COLUMNS)
            chosen.items[chosen.count++] = &columns[at];
    return chosen;
}

bool talp_cali_column_is_whole(const talp_cali_column *column) {
    return talp_cali_metrics[column->metric].whole && column->statistic != TALP_CALI_AVG;
}
