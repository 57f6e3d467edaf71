/* This process's rows of the tables PATH_METRICS and RANK_PATH_METRICS. */
#ifndef TALP_CALIPER_METRICS_H
#define TALP_CALIPER_METRICS_H

#include "metrics/wire.h"
#include "src/core/figures.h"
#include "src/sources/paths/window.h"

#define TALP_CALI_TABLES \
    (TALP_TABLE_BIT(TALP_T_PATH_METRICS) | TALP_TABLE_BIT(TALP_T_RANK_PATH_METRICS))

/* For the paths up to `last`, which the stream's table TREE must hold already. It allocates
 * nothing, and for the NULL window needs no lock. */
void talp_cali_capture_metrics(talp_encoder *encoder, const talp_instant *when,
                               const talp_window *window, const talp_path *last);

#endif
