/* The summary's sections on one region: its efficiencies, and what each loss cost. */
#include <string.h>

#include "metrics/parts.h"
#include "metrics/pop.h"
#include "output/grid.h"
#include "output/number.h"
#include "output/summary.h"

enum { BAR_CELLS = 25, MAX_MPI_LOSSES = 4, MAX_LOSSES = MAX_MPI_LOSSES + TALP_PART_COUNT };

/* An unmeasured runtime counts as used, so that its lines show n/a. */
static bool uses_mpi(const double *value) {
    return value[TALP_F_RANKS] > 0 || value[TALP_F_MPI_CALLS] != 0;
}

static bool uses_openmp(const double *value) {
    return value[TALP_F_CPUS] > value[TALP_F_RANKS] + (value[TALP_F_RANKS] == 0) ||
           !(value[TALP_F_OMP_PARALLEL_EFF] >= 0.995);
}

static void add_level(talp_grid *grid, const talp_page *page, const char *label,
                      double efficiency) {
    const char *full = page->unicode ? "█" : "#";
    const char *empty = page->unicode ? "░" : ".";
    char bar[BAR_CELLS * sizeof "█"] = "";
    char *end = bar;
    for (int cell = 0; cell < BAR_CELLS && !isnan(efficiency); cell++)
        end = stpcpy(end, cell + 0.5 <= efficiency * BAR_CELLS ? full : empty);
    talp_grid_add_styled(grid, grid->count ? TALP_STYLE_PLAIN : TALP_STYLE_BOLD, label);
    talp_grid_add_efficiency(grid, true, efficiency);
    talp_grid_add_styled(grid, talp_style_of_efficiency(efficiency), bar);
}

static void add_mpi_levels(talp_grid *grid, const talp_page *page, const double *value) {
    add_level(grid, page, "  MPI parallel efficiency", value[TALP_F_MPI_PARALLEL_EFF]);
    if (isnan(value[TALP_F_MPI_PARALLEL_EFF]))
        return;
    add_level(grid, page, "    Communication efficiency", value[TALP_F_MPI_COMMUNICATION_EFF]);
    if (!isnan(value[TALP_F_MPI_TRANSFER_EFF])) {
        add_level(grid, page, "      Serialization efficiency",
                  value[TALP_F_MPI_SERIALIZATION_EFF]);
        add_level(grid, page, "      Transfer efficiency", value[TALP_F_MPI_TRANSFER_EFF]);
    }
    add_level(grid, page, "    Load balance", value[TALP_F_MPI_BALANCE]);
    if (value[TALP_F_NODES] > 1) {
        add_level(grid, page, "      within nodes", value[TALP_F_MPI_BALANCE_IN]);
        add_level(grid, page, "      between nodes", value[TALP_F_MPI_BALANCE_OUT]);
    }
}

static void add_openmp_levels(talp_grid *grid, const talp_page *page, const double *value) {
    add_level(grid, page, "  OpenMP parallel efficiency", value[TALP_F_OMP_PARALLEL_EFF]);
    if (isnan(value[TALP_F_OMP_PARALLEL_EFF]))
        return;
    add_level(grid, page, "    Serialization efficiency", value[TALP_F_OMP_SERIALIZATION_EFF]);
    add_level(grid, page, "    Load balance", value[TALP_F_OMP_BALANCE]);
    add_level(grid, page, "    Scheduling efficiency", value[TALP_F_OMP_SCHEDULING_EFF]);
}

static void add_gpu_levels(talp_grid *grid, const talp_page *page, const double *value) {
    add_level(grid, page, "  Device offload efficiency", value[TALP_F_OFFLOAD_EFF]);
    if (isnan(value[TALP_F_GPU_PARALLEL_EFF]))
        return;
    add_level(grid, page, "GPU parallel efficiency", value[TALP_F_GPU_PARALLEL_EFF]);
    add_level(grid, page, "  Load balance", value[TALP_F_GPU_BALANCE]);
    add_level(grid, page, "  Communication efficiency", value[TALP_F_GPU_COMMUNICATION_EFF]);
    add_level(grid, page, "  Orchestration efficiency", value[TALP_F_GPU_ORCHESTRATION_EFF]);
}

void talp_summary_efficiency(talp_page *page, const talp_row *region) {
    const double *value = region->value;
    if (value[TALP_F_CPUS] == 0)
        return;
    talp_grid grid = {.columns = "lrl", .headless = true};
    add_level(&grid, page, "Parallel efficiency", value[TALP_F_PARALLEL_EFF]);
    if (uses_mpi(value))
        add_mpi_levels(&grid, page, value);
    if (uses_openmp(value))
        add_openmp_levels(&grid, page, value);
    if (talp_pop_uses_gpu(region))
        add_gpu_levels(&grid, page, value);
    talp_page_section(page);
    talp_grid_print(&grid, page);
}

typedef struct {
    char words[96];
    double share; /* of all CPU time */
} loss;

/* The greatest first. */
typedef struct {
    loss items[MAX_LOSSES];
    size_t count;
} loss_list;

/* `culprit` ends the words unless it is NaN. Losses that would show as 0.0% are left out. */
static void add_loss(loss_list *losses, double share, const char *words, const char *kind,
                     double culprit) {
    if (!(share >= 0.0005))
        return;
    size_t at = losses->count++;
    for (; at > 0 && losses->items[at - 1].share < share; at--)
        losses->items[at] = losses->items[at - 1];
    loss *added = &losses->items[at];
    added->share = share;
    if (isnan(culprit))
        snprintf(added->words, sizeof added->words, "%s", words);
    else
        snprintf(added->words, sizeof added->words, "%s (slowest: %s %s)", words, kind,
                 talp_format_integer(culprit).text);
}

/* Each factor takes its loss from what the factors before it left, so the shares add up to 1. */
static double take(double *left, double efficiency) {
    double lost = *left * (1 - efficiency);
    *left *= efficiency;
    return lost;
}

static double find_mpi_losses(loss_list *losses, const double *value) {
    double left = 1;
    if (isnan(value[TALP_F_MPI_TRANSFER_EFF])) {
        add_loss(losses, take(&left, value[TALP_F_MPI_COMMUNICATION_EFF]),
                 "MPI communication: transfers, and ranks taking turns", NULL, NAN);
    } else {
        add_loss(losses, take(&left, value[TALP_F_MPI_TRANSFER_EFF]), "MPI transfers", NULL, NAN);
        add_loss(losses, take(&left, value[TALP_F_MPI_SERIALIZATION_EFF]),
                 "Ranks taking turns (serialization)", NULL, NAN);
    }
    if (value[TALP_F_NODES] > 1) {
        add_loss(losses, take(&left, value[TALP_F_MPI_BALANCE_IN]), "Uneven work within nodes",
                 "rank", value[TALP_F_SLOWEST_RANK]);
        add_loss(losses, take(&left, value[TALP_F_MPI_BALANCE_OUT]), "Uneven work between nodes",
                 "node", value[TALP_F_SLOWEST_NODE]);
    } else {
        add_loss(losses, take(&left, value[TALP_F_MPI_BALANCE]), "Uneven work between ranks",
                 "rank", value[TALP_F_SLOWEST_RANK]);
    }
    return left;
}

/* Given the share of a part, that of a part within it; 0 for any other. */
static double share_within(const double *value, talp_part parent, double share, talp_part part) {
    double time = value[talp_parts[part].field];
    return talp_part_is_within(part, parent) && time > 0
               ? share * time / value[talp_parts[parent].field]
               : 0;
}

/* Lists a part, unless it is useful time, and those within it. Returns its share without them. */
static double add_part(loss_list *losses, const double *value, talp_part parent, double share) {
    double own = share;
    for (talp_part part = 0; part < TALP_PART_COUNT; part++)
        own -= share_within(value, parent, share, part);
    if (parent != TALP_PART_USEFUL)
        add_loss(losses, own, talp_parts[parent].bill, NULL, NAN);
    for (talp_part part = 0; part < TALP_PART_COUNT; part++)
        add_loss(losses, share_within(value, parent, share, part), talp_parts[part].bill, NULL,
                 NAN);
    return own;
}

static void add_share(talp_grid *grid, const char *words, double share, double cpu_ns) {
    /* The same for every row, so that the points line up: four digits of the whole. */
    int decimals = 9;
    for (int64_t size = 10000; decimals > 0 && cpu_ns >= (double)size; size *= 10)
        decimals--;
    talp_grid_add(grid, words);
    talp_grid_add(grid, talp_format_fixed(share * cpu_ns / 1e9, decimals).text);
    talp_grid_add_share(grid, share, "n/a");
}

void talp_summary_losses(talp_page *page, const talp_row *region) {
    const double *value = region->value;
    double cpu_ns = value[TALP_F_CPUS] * value[TALP_F_ELAPSED];
    loss_list losses = {0};
    double left = find_mpi_losses(&losses, value);
    bool uses_gpu = talp_pop_uses_gpu(region);
    bool sees_openmp = !isnan(value[TALP_F_OMP_PARALLEL_EFF]);
    for (talp_part part = TALP_PART_COUNT; part-- > 0;) {
        talp_field_id efficiency = talp_parts[part].efficiency;
        if (efficiency && (talp_field_is_of_gpu(efficiency) ? uses_gpu : sees_openmp))
            add_part(&losses, value, part, take(&left, value[efficiency]));
    }
    left = add_part(&losses, value, TALP_PART_USEFUL, left);
    if (!(cpu_ns > 0) || isnan(left) || losses.count == 0)
        return;

    talp_grid grid = {.columns = "lrr", .titled = true};
    talp_grid_add_headings(&grid,
                           (const char *[]){"Where the CPU time went", "CPU-seconds", "Share"});
    const char *outside = uses_gpu ? "Outside MPI and CUDA" : "Outside MPI";
    add_share(&grid, sees_openmp ? talp_parts[TALP_PART_USEFUL].bill : outside, left, cpu_ns);
    for (size_t at = 0; at < losses.count; at++)
        add_share(&grid, losses.items[at].words, losses.items[at].share, cpu_ns);
    talp_page_section(page);
    talp_grid_print(&grid, page);
}
