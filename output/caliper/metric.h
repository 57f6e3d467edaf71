/* What Caliper's outputs can show of a node: its metrics, and each layout's columns. */
#ifndef TALP_OUTPUT_CALIPER_METRIC_H
#define TALP_OUTPUT_CALIPER_METRIC_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
#define METRIC(id, ...) TALP_CALI_##id,
#include "output/caliper/metric.def"
#undef METRIC
    TALP_CALI_METRIC_COUNT
} talp_cali_metric;

#define TALP_CALI_BIT(member) (1U << (member))

typedef struct {
    const char *key;
    const char *unit;
    double divisor;
    bool whole;
} talp_cali_metric_info;

extern const talp_cali_metric_info talp_cali_metrics[TALP_CALI_METRIC_COUNT];

/* Over the ranks that entered the node. For one process all but the share are its value. */
typedef enum {
    TALP_CALI_SUM,
    TALP_CALI_MIN,
    TALP_CALI_AVG,
    TALP_CALI_MAX,
    TALP_CALI_SHARE, /* the sum, in percent of all time inside regions */
    TALP_CALI_RATIO, /* the sum, in percent of the node's inclusive time */
} talp_cali_statistic;

typedef enum {
    TALP_CALI_OWN_TABLE = 1,   /* runtime-report for one process */
    TALP_CALI_RANKS_TABLE = 2, /* runtime-report across ranks */
    TALP_CALI_RECORDS = 4,     /* a record for each node and rank */
    TALP_CALI_SPOT = 8,
    TALP_CALI_CUDA_TABLE = 16, /* cuda-activity */
} talp_cali_layout;

typedef struct {
    unsigned layouts;
    talp_cali_metric metric;
    talp_cali_statistic statistic;
    const char *heading;   /* in a .cali file, the attribute's alias */
    const char *attribute; /* its name there */
} talp_cali_column;

enum { TALP_CALI_MAX_COLUMNS = 32 };

typedef struct {
    const talp_cali_column *items[TALP_CALI_MAX_COLUMNS];
    size_t count;
} talp_cali_columns;

/* A layout's columns for a set of metrics. */
talp_cali_columns talp_cali_columns_of(talp_cali_layout layout, unsigned metrics);

bool talp_cali_column_is_whole(const talp_cali_column *column);

#endif
