#include "src/api/caliper/probe.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/sources/gpu/calls.h"

/* More than a program calls functions in one place. */
enum { MAX_SITES_OF_A_PATH = 1024 };
enum { PATHS_PER_CHUNK = 2048 };

typedef _Atomic(talp_cali_site *) site_list;

/* By a path's index + 1. Written under the lock. */
static _Atomic(site_list *) chunks[TALP_MAX_PATHS / PATHS_PER_CHUNK + 1];

static _Atomic int64_t epoch = 1;

typedef enum { UNTRIED, WORKING, FAILED } source_state;
static _Atomic source_state io_state;
static _Atomic source_state memory_state;

talp_cali_site *talp_cali_sites_of(const talp_path *path) {
    site_list *chunk = TALP_ACQUIRE(chunks[(path->index + 1) / PATHS_PER_CHUNK]);
    return chunk ? TALP_ACQUIRE(chunk[(path->index + 1) % PATHS_PER_CHUNK]) : NULL;
}

const talp_path *talp_cali_last_path(void) {
    static const talp_path *last = &talp_root_path;
    talp_lock();
    while (TALP_LOAD(last->next))
        last = TALP_LOAD(last->next);
    const talp_path *found = last;
    talp_unlock();
    return found;
}

static bool same_function(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static talp_cali_site *site_for(const talp_path *path, const char *function) {
    _Atomic(site_list *) *chunk = &chunks[(path->index + 1) / PATHS_PER_CHUNK];
    if (!TALP_LOAD(*chunk))
        TALP_RELEASE(*chunk, calloc(PATHS_PER_CHUNK, sizeof(site_list)));
    if (!TALP_LOAD(*chunk))
        return NULL;
    site_list *link = &TALP_LOAD(*chunk)[(path->index + 1) % PATHS_PER_CHUNK];
    int position = 1;
    talp_cali_site *site;
    for (; (site = TALP_LOAD(*link)) && !same_function(site->function, function); position++)
        link = &site->next;
    if (!site && (site = calloc(1, sizeof *site))) {
        site->function = function;
        site->order = talp_cali_last_path()->index + (double)position / MAX_SITES_OF_A_PATH;
        TALP_RELEASE(*link, site);
    }
    return site;
}

static TALP_COLD talp_cali_probe *add_probe(talp_pair_map *map, const talp_tally_scope *scope,
                                            const talp_path *path, const char *function) {
    talp_lock();
    talp_cali_site *site = talp_pair_map_reserve(map) ? site_for(path, function) : NULL;
    talp_cali_probe *probe = site ? aligned_alloc(TALP_CACHE_LINE, TALP_CACHE_LINE) : NULL;
    _Static_assert(sizeof *probe <= TALP_CACHE_LINE, "a probe has a cache line to itself");
    if (probe) {
        memset(probe, 0, sizeof *probe);
        probe->scope = scope;
        probe->next = TALP_LOAD(site->probes);
        TALP_RELEASE(site->probes, probe);
        talp_pair_map_put(map, path, function, probe);
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return probe;
}

static talp_cali_probe *probe_for(talp_cali_thread *own, const talp_path *path,
                                  const char *function) {
    const talp_tally_scope *scope = own->thread->scope;
    talp_pair_map *map = &own->probes[scope->in_team];
    talp_cali_probe *probe = talp_pair_map_get(map, path, function);
    return TALP_LIKELY(probe) ? probe : TALP_GUARDED(add_probe, map, scope, path, function);
}

void talp_cali_probe_enter_call(talp_cali_thread *own, const talp_path *path,
                                const char *function) {
    talp_cali_probe_leave_call(own);
    talp_cali_probe *probe = own->open_call = probe_for(own, path, function);
    talp_gpu_extra_owner = probe;
    if (probe) {
        TALP_ADD(probe->calls, TALP_LOAD(talp_clock.running));
        talp_span_open(&probe->time, talp_clock_now());
    }
}

void talp_cali_probe_leave_call(talp_cali_thread *own) {
    if (own->open_call)
        talp_span_close(&own->open_call->time, talp_clock_now());
    talp_gpu_extra_owner = own->open_call = NULL;
}

/* Takes the result of a call of kernel.h. */
static bool note_reading(_Atomic source_state *state, int64_t size) {
    source_state untried = UNTRIED;
    if (!size)
        TALP_STORE(*state, FAILED);
    else if (TALP_LOAD(*state) == UNTRIED)
        atomic_compare_exchange_strong(state, &untried, WORKING);
    return size != 0;
}

static talp_cali_io read_io(talp_cali_thread *own) {
    talp_cali_io now;
    int64_t size = TALP_LOAD(io_state) == FAILED ? 0 : talp_cali_thread_io(&own->text, &now);
    if (!note_reading(&io_state, size))
        return (talp_cali_io){0};
    talp_cali_io moved = {now.read - own->read, now.written - own->written};
    own->read = now.read + size;
    own->written = now.written;
    return moved;
}

static int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The most that is known to have been resident since the thread's last reading. */
static int64_t read_memory(talp_cali_thread *own, bool has_reading) {
    talp_cali_memory now;
    int64_t size =
        TALP_LOAD(memory_state) == FAILED ? 0 : talp_cali_process_memory(&own->text, &now);
    if (!note_reading(&memory_state, size))
        return 0;
    int64_t most = !has_reading           ? now.resident
                   : now.peak > own->peak ? now.peak
                                          : greater(now.resident, own->resident);
    own->read += size;
    own->resident = now.resident;
    own->peak = now.peak;
    return most;
}

static void raise_peaks(talp_cali_thread *own, const talp_path *path, int64_t bytes) {
    for (; path; path = path->parent) {
        talp_cali_probe *probe = probe_for(own, path, NULL);
        if (!probe || TALP_LOAD(probe->recent_peak) >= bytes)
            return;
        TALP_STORE(probe->recent_peak, bytes);
        TALP_STORE(probe->peak, greater(TALP_LOAD(probe->peak), bytes));
    }
}

talp_cali_io talp_cali_probe_read(talp_cali_thread *own, const talp_path *path, bool io,
                                  bool memory) {
    bool has_reading = talp_cali_probe_has_reading(own);
    own->epoch = TALP_LOAD(epoch);
    talp_cali_io moved = io ? read_io(own) : (talp_cali_io){0};
    int64_t most = memory ? read_memory(own, has_reading) : 0;
    if (!TALP_LOAD(talp_clock.running))
        return (talp_cali_io){0};
    if (most)
        raise_peaks(own, path, most);
    if (!has_reading)
        return (talp_cali_io){0};
    talp_cali_probe *probe = moved.read || moved.written ? probe_for(own, path, NULL) : NULL;
    if (probe) {
        TALP_ADD(probe->read, moved.read);
        TALP_ADD(probe->written, moved.written);
    }
    return moved;
}

bool talp_cali_probe_has_reading(const talp_cali_thread *own) {
    return own->epoch == TALP_LOAD(epoch);
}

void talp_cali_probe_forget_readings(void) {
    atomic_fetch_add(&epoch, 1);
}

void talp_cali_probe_disown_io(void) {
    if (talp_cali_this_thread && talp_cali_probe_knows_io())
        read_io(talp_cali_this_thread);
}

bool talp_cali_probe_knows_io(void) {
    return TALP_LOAD(io_state) == WORKING;
}

bool talp_cali_probe_knows_memory(void) {
    return TALP_LOAD(memory_state) == WORKING;
}
