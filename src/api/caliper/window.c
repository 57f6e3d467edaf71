#include "src/api/caliper/window.h"

#include <stdlib.h>

#include "src/sources/gpu/device.h"
#include "src/sources/gpu/gpu.h"

static talp_cali_window *running_windows;

static talp_cali_amounts of_tally(const talp_tally *tally, talp_ticks now) {
    return (talp_cali_amounts){
        .time = talp_span_read(&tally->narrow[TALP_SLOT_ELAPSED], now),
        .exclusive = talp_span_read(&((const talp_path_tally *)tally)->exclusive, now),
        .calls = TALP_LOAD(tally->visits)};
}

static int64_t gpu_ns_of(const void *owner) {
    return talp_gpu_is_measured() ? talp_device_times_of(owner).active : 0;
}

static talp_cali_amounts of_probe(const talp_cali_probe *probe, talp_ticks now) {
    int64_t time = talp_span_read(&probe->time, now);
    return (talp_cali_amounts){time,
                               time,
                               TALP_LOAD(probe->calls),
                               TALP_LOAD(probe->read),
                               TALP_LOAD(probe->written),
                               TALP_LOAD(probe->recent_peak),
                               gpu_ns_of(probe)};
}

/* A peak cannot be taken away again, so it counts only when adding. */
static void add(talp_cali_amounts *to, talp_cali_amounts amounts, int sign) {
    to->time += sign * amounts.time;
    to->exclusive += sign * amounts.exclusive;
    to->calls += sign * amounts.calls;
    to->read += sign * amounts.read;
    to->written += sign * amounts.written;
    to->gpu_ns += sign * amounts.gpu_ns;
    if (sign > 0 && amounts.peak > to->peak)
        to->peak = amounts.peak;
}

static void shift(talp_cali_window *window, const void *record, talp_cali_amounts amounts,
                  int sign) {
    talp_cali_amounts *offset = talp_pair_map_get(&window->offsets, record, NULL);
    if (!offset && talp_pair_map_reserve(&window->offsets) && (offset = calloc(1, sizeof *offset)))
        talp_pair_map_put(&window->offsets, record, NULL, offset);
    if (offset)
        add(offset, amounts, sign);
    window->failed |= !offset;
}

/* A window that starts must not see earlier peaks, so those that are running keep them now. */
static void take_peak(talp_cali_probe *probe) {
    int64_t peak = atomic_exchange(&probe->recent_peak, 0);
    for (talp_cali_window *each = running_windows; peak && each; each = each->next_running)
        shift(each, probe, (talp_cali_amounts){.peak = peak}, 1);
}

/* Starting subtracts everything as it is now, and stopping adds it. */
static void shift_all(talp_cali_window *window, int sign) {
    talp_gpu_update();
    talp_ticks now = talp_clock_now();
    window->offset += sign * now;
    for (const talp_path *path = &talp_root_path; path; path = TALP_ACQUIRE(path->next)) {
        for (const talp_tally *tally = TALP_ACQUIRE(path->tallies); tally; tally = tally->next)
            shift(window, tally, of_tally(tally, now), sign);
        if (talp_gpu_is_measured())
            shift(window, path, (talp_cali_amounts){.gpu_ns = gpu_ns_of(path)}, sign);
        for (talp_cali_site *site = talp_cali_sites_of(path); site; site = TALP_ACQUIRE(site->next))
            for (talp_cali_probe *probe = TALP_ACQUIRE(site->probes); probe; probe = probe->next) {
                shift(window, probe, of_probe(probe, now), sign);
                if (sign < 0)
                    take_peak(probe);
            }
    }
}

void talp_cali_window_start(talp_cali_window *window) {
    shift_all(window, -1);
    window->running = true;
    window->next_running = running_windows;
    running_windows = window;
}

void talp_cali_window_stop(talp_cali_window *window) {
    shift_all(window, 1);
    window->running = false;
    talp_cali_window **link = &running_windows;
    while (*link != window)
        link = &(*link)->next_running;
    *link = window->next_running;
}

void talp_cali_window_free(talp_cali_window *window) {
    for (size_t at = 0; at < window->offsets.capacity; at++)
        free(window->offsets.entries[at].value);
    free(window->offsets.entries);
}

talp_ticks talp_cali_window_length(const talp_cali_window *window, talp_ticks now) {
    return !window ? now : window->offset + (window->running ? now : 0);
}

static talp_cali_amounts within(const talp_cali_window *window, const void *record,
                                talp_cali_amounts present) {
    if (!window)
        return present;
    const talp_cali_amounts *offset = talp_pair_map_get(&window->offsets, record, NULL);
    talp_cali_amounts amounts = offset ? *offset : (talp_cali_amounts){0};
    if (window->running)
        add(&amounts, present, 1);
    return amounts;
}

int64_t talp_cali_window_gpu_ns(const talp_cali_window *window, const talp_path *path) {
    return within(window, path, (talp_cali_amounts){.gpu_ns = gpu_ns_of(path)}).gpu_ns;
}

talp_cali_amounts talp_cali_window_tally(const talp_cali_window *window, const talp_tally *tally,
                                         talp_ticks now) {
    return within(window, tally, of_tally(tally, now));
}

talp_cali_amounts talp_cali_window_probe(const talp_cali_window *window,
                                         const talp_cali_probe *probe, talp_ticks now) {
    talp_cali_amounts present = of_probe(probe, now);
    if (!window)
        present.peak = TALP_LOAD(probe->peak);
    return within(window, probe, present);
}
