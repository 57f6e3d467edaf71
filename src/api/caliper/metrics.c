#include "src/api/caliper/metrics.h"

#include "output/caliper/outline.h"
#include "output/number.h"
#include "src/sources/gpu/gpu.h"

/* Threads that run side by side give one wall time, as in the table TREE: the main thread's
 * outside parallel regions, plus the longest inside them, plus the longest of any other thread. */
enum { MAIN, TEAM, OTHER, GROUPS };

typedef struct {
    int64_t time[GROUPS];
    int64_t exclusive[GROUPS];
    talp_cali_amounts total; /* without times */
} node_sum;

typedef struct {
    talp_encoder *encoder;
    const talp_instant *when;
    const talp_cali_window *window;
    talp_number rank;
    talp_row row;
} capture;

static void raise_to(int64_t *kept, int64_t value) {
    if (value > *kept)
        *kept = value;
}

static void add_thread(node_sum *sum, const talp_tally_scope *scope, talp_cali_amounts amounts) {
    int group = !talp_thread_is_counted(scope->thread)                            ? OTHER
                : scope->thread == TALP_LOAD(talp_main_thread) && !scope->in_team ? MAIN
                                                                                  : TEAM;
    raise_to(&sum->time[group], amounts.time);
    raise_to(&sum->exclusive[group], amounts.exclusive);
    raise_to(&sum->total.peak, amounts.peak);
    sum->total.calls += amounts.calls;
    sum->total.gpu_ns += amounts.gpu_ns;
    sum->total.read += amounts.read;
    sum->total.written += amounts.written;
}

static void add_site(node_sum *sum, const capture *run, const talp_cali_site *site) {
    for (const talp_cali_probe *probe = TALP_ACQUIRE(site->probes); probe; probe = probe->next)
        add_thread(sum, probe->scope, talp_cali_window_probe(run->window, probe, run->when->now));
}

static node_sum sum_of_path(const talp_cali_window *window, const talp_path *path, talp_ticks now) {
    node_sum sum = {0};
    for (const talp_tally *tally = TALP_ACQUIRE(path->tallies); tally; tally = tally->next)
        add_thread(&sum, tally->scope, talp_cali_window_tally(window, tally, now));
    return sum;
}

static int64_t wall(const int64_t ticks[GROUPS]) {
    return ticks[MAIN] + ticks[TEAM] + ticks[OTHER];
}

talp_cali_amounts talp_cali_path_amounts(const talp_cali_window *window, const talp_path *path,
                                         talp_ticks now) {
    node_sum sum = sum_of_path(window, path, now);
    return (talp_cali_amounts){
        .time = wall(sum.time), .exclusive = wall(sum.exclusive), .calls = sum.total.calls};
}

static void put(capture *run, talp_cali_metric metric, double value) {
    talp_row *row = &run->row;
    row->texts[0] = talp_cali_metrics[metric].key;
    row->value[TALP_F_METRIC_SUM] = value;
    row->value[TALP_F_METRIC_MIN] = value;
    row->value[TALP_F_METRIC_MAX] = value;
    talp_encoder_row(run->encoder, TALP_T_PATH_METRICS, row);
    talp_encoder_row(run->encoder, TALP_T_RANK_PATH_METRICS, row);
}

static void put_time(capture *run, talp_cali_metric metric, int64_t ticks) {
    put(run, metric, talp_instant_ns(run->when, (double)ticks));
}

/* Returns the function's wall time. */
static int64_t put_function(capture *run, const talp_cali_site *site) {
    node_sum sum = {0};
    add_site(&sum, run, site);
    if (!sum.total.calls && !wall(sum.time))
        return 0;
    run->row.texts[1] = site->function;
    put_time(run, TALP_CALI_INCLUSIVE, wall(sum.time));
    if (talp_gpu_is_measured())
        put(run, TALP_CALI_GPU, (double)sum.total.gpu_ns);
    put(run, TALP_CALI_CALLS, (double)sum.total.calls);
    put(run, TALP_CALI_ORDER, (double)run->encoder->origin * TALP_MAX_PATHS + site->order);
    return wall(sum.time);
}

static void put_readings(capture *run, const node_sum *sum) {
    if (talp_cali_probe_knows_memory() && sum->total.peak)
        put(run, TALP_CALI_PEAK, (double)sum->total.peak);
    if (!talp_cali_probe_knows_io())
        return;
    double ns = talp_instant_ns(run->when, (double)wall(sum->exclusive));
    put(run, TALP_CALI_READ, (double)sum->total.read);
    put(run, TALP_CALI_WRITTEN, (double)sum->total.written);
    put(run, TALP_CALI_READ_RATE, ns > 0 ? (double)sum->total.read / ns : NAN);
    put(run, TALP_CALI_WRITE_RATE, ns > 0 ? (double)sum->total.written / ns : NAN);
}

static void put_path(capture *run, const talp_path *path, node_sum sum) {
    run->row.number = path->index;
    int64_t in_mpi = 0;
    int64_t in_cuda = 0;
    for (const talp_cali_site *site = talp_cali_sites_of(path); site;
         site = TALP_ACQUIRE(site->next)) {
        if (!site->function)
            add_site(&sum, run, site);
        else if (talp_cali_family_of(site->function) == TALP_CALI_MPI_CALLS)
            in_mpi += put_function(run, site);
        else
            in_cuda += put_function(run, site);
    }
    if (path->region && !sum.total.calls && !wall(sum.time))
        return;
    run->row.texts[1] = "";
    put_time(run, TALP_CALI_INCLUSIVE, wall(sum.time));
    put_time(run, TALP_CALI_EXCLUSIVE, wall(sum.exclusive));
    put_time(run, TALP_CALI_OUTSIDE_MPI, wall(sum.exclusive) - in_mpi);
    if (talp_gpu_is_asked_for()) {
        put_time(run, TALP_CALI_OUTSIDE_CUDA, wall(sum.exclusive) - in_cuda);
        put_time(run, TALP_CALI_OUTSIDE_CALLS, wall(sum.exclusive) - in_mpi - in_cuda);
    }
    if (talp_gpu_is_measured() && path->region)
        put(run, TALP_CALI_GPU, (double)talp_cali_window_gpu_ns(run->window, path));
    if (path->region)
        put(run, TALP_CALI_CALLS, (double)sum.total.calls);
    put_readings(run, &sum);
}

void talp_cali_capture_metrics(talp_encoder *encoder, const talp_instant *when,
                               const talp_cali_window *window, const talp_path *last) {
    capture run = {encoder, when, window, talp_format_integer(encoder->origin), {0}};
    run.row.texts[2] = run.rank.text;
    run.row.value[TALP_F_PROCESSES] = 1;
    int64_t outside = talp_cali_window_length(window, when->now);
    for (const talp_path *path = &talp_root_path; path != last;) {
        path = TALP_ACQUIRE(path->next);
        node_sum sum = sum_of_path(window, path, when->now);
        if (path->depth == 1)
            outside -= sum.time[MAIN] + sum.time[TEAM];
        put_path(&run, path, sum);
    }
    put_path(&run, &talp_root_path, (node_sum){.time = {outside}, .exclusive = {outside}});
}
