/* The summary's section on the GPUs: what each region had them do, and what the figures lack. */
#include <stdlib.h>

#include "metrics/pop.h"
#include "output/summary.h"
#include "output/summary_cells.h"

static bool has_gpu_time(const double *value) {
    return value[TALP_F_GPU_CALLS] > 0 || value[TALP_F_GPU_USEFUL] > 0 ||
           value[TALP_F_GPU_COMMUNICATION] > 0;
}

static void add_region(talp_grid *grid, const talp_row *region) {
    const double *value = region->value;
    double gpus = value[TALP_F_GPUS];
    bool timed = value[TALP_F_CPUS] > 0;
    talp_cells_add_name(grid, region->texts[0]);
    talp_cells_add(grid, timed, talp_format_count, value[TALP_F_GPU_CALLS]);
    talp_cells_add(grid, timed, talp_format_duration,
                   value[TALP_F_GPU_RUNTIME] / value[TALP_F_CPUS]);
    talp_cells_add(grid, gpus > 0, talp_format_duration, value[TALP_F_GPU_USEFUL] / gpus);
    talp_cells_add(grid, gpus > 0, talp_format_duration, value[TALP_F_GPU_COMMUNICATION] / gpus);
    talp_cells_add_efficiency(grid, timed, value[TALP_F_OFFLOAD_EFF]);
    talp_cells_add_efficiency(grid, timed && value[TALP_F_MAX_GPU_ACTIVE] > 0,
                              value[TALP_F_GPU_PARALLEL_EFF]);
}

static void show_regions(talp_page *page, const talp_report *report, size_t limit) {
    size_t *order = talp_cells_order(page, report, TALP_T_REGIONS, TALP_F_GPU_USEFUL);
    talp_grid grid = {.columns = "nrrrrrr"};
    talp_cells_head(&grid, (const char *[]){"GPU use by region", "CUDA calls", "In CUDA", "Kernels",
                                            "Copies", "Offload", "GPU eff."});
    size_t found = 0;
    for (size_t at = 0; order && at < talp_profile_count(report->profile, TALP_T_REGIONS); at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_REGIONS, order[at], &row);
        if (has_gpu_time(row.value) && talp_report_lists(report, row.texts[0]) && found++ < limit)
            add_region(&grid, &row);
    }
    free(order);
    talp_cells_print(&grid, page, found > limit ? found - limit : 0, "region");
}

void talp_summary_gpu(talp_page *page, const talp_report *report, size_t limit) {
    talp_row row;
    talp_profile_lookup(report->profile, TALP_T_REGIONS, 0, TALP_GLOBAL_NAME, &row);
    if (talp_pop_uses_gpu(&row))
        show_regions(page, report, limit);
    talp_report_run(report, &row);
    double dropped = row.value[TALP_F_GPU_DROPPED];
    if (dropped > 0) {
        talp_page_section(page);
        talp_page_say(page, TALP_STYLE_FAIR,
                      "Dropped, unfinished or too late: %s of the records of kernels, copies and "
                      "memsets. The GPU times are too low by their share.",
                      talp_format_count(dropped).text);
    } else if (dropped == 0 && row.value[TALP_F_GPUS] == 0) {
        talp_page_section(page);
        talp_page_say(page, TALP_STYLE_PLAIN, "No kernel, copy or memset ran on a GPU.");
    }
}
