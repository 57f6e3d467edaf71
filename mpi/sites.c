#include "mpi/sites.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/hash.h"
#include "mpi/trace/shapes.h"
#include "src/base/code_location.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"

typedef struct site {
    talp_sample_site call;
    _Atomic(talp_mpi_tally *) tallies;
    struct site *next;
    uint16_t number;
} site;

typedef struct {
    int64_t calls;
    double time; /* nanoseconds, rounded for each site so that the tables add up */
    double compute;
    double bytes;
} sums;

/* Written under the lock. */
static _Atomic(site *) sites_of[TALP_MPI_MAX_FUNCTIONS];
static _Atomic int site_count;
static uint64_t site_ids[TALP_MPI_MAX_SITES + TALP_MPI_MAX_FUNCTIONS];

TALP_READ_MOSTLY _Atomic bool talp_mpi_reads_arguments;

static const talp_code_location nowhere = {"", "", 0};

/* On cache lines of its own, since other threads write theirs at the same time. */
static void *new_record(size_t size) {
    size = (size + TALP_CACHE_LINE - 1) / TALP_CACHE_LINE * TALP_CACHE_LINE;
    void *record = aligned_alloc(TALP_CACHE_LINE, size);
    return record ? memset(record, 0, size) : NULL;
}

talp_mpi_thread *talp_mpi_thread_create(talp_thread *thread) {
    talp_lock();
    talp_mpi_thread *own = new_record(sizeof *own);
    if (own && talp_pair_map_reserve(&own->tallies)) {
        TALP_STORE(own->changed_at, talp_clock_now());
        TALP_RELEASE(thread->mpi, own);
    } else {
        free(own);
        own = NULL;
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return own;
}

static site *find_site(unsigned function, const talp_code_location *location) {
    site *found = TALP_LOAD(sites_of[function]);
    while (found && (found->call.location.offset != location->offset ||
                     strcmp(found->call.location.module, location->module) != 0 ||
                     strcmp(found->call.location.build_id, location->build_id) != 0))
        found = found->next;
    return found;
}

static site *site_at(unsigned function, const talp_code_location *location) {
    site *found = find_site(function, location);
    if (!found && site_count >= TALP_MPI_MAX_SITES && location != &nowhere)
        return site_at(function, &nowhere);
    if (!found && (found = calloc(1, sizeof *found))) {
        found->call = (talp_sample_site){talp_mpi_function_name(function), *location};
        found->next = TALP_LOAD(sites_of[function]);
        TALP_RELEASE(sites_of[function], found);
        site_ids[site_count] =
            talp_site_id(talp_mpi_function_name(function), location->module, location->offset);
        found->number = (uint16_t)++site_count;
    }
    return found;
}

const uint64_t *talp_mpi_site_ids(unsigned *count) {
    *count = (unsigned)site_count;
    return site_ids;
}

static const char *category_of(unsigned function) {
    return talp_mpi_names + talp_mpi_functions[function].category;
}

static talp_mpi_shape shape_of(unsigned function) {
    return talp_mpi_shape_of(talp_mpi_function_name(function), category_of(function));
}

bool talp_mpi_is_landmark(unsigned function) {
    const char *name = talp_mpi_function_name(function);
    talp_mpi_meaning meaning = shape_of(function).meaning;
    bool is_local = meaning == TALP_SHAPE_LOCAL || meaning == TALP_SHAPE_FREE_REQUEST;
    return !is_local || strcmp(category_of(function), "management") != 0 ||
           strcmp(name, "MPI_Finalize") == 0 || strcmp(name, "MPI_Abort") == 0;
}

static talp_mpi_tally *new_tally(const site *place, const talp_thread *thread, unsigned function) {
    talp_mpi_shape shape = shape_of(function);
    talp_sizes *sizes = NULL;
    if ((shape.payload || shape.meaning == TALP_SHAPE_START) &&
        !(sizes = talp_traffic_sizes(&TALP_LOAD(thread->mpi)->traffic, function)))
        return NULL;
    talp_mpi_tally *tally = new_record(sizeof *tally);
    if (tally) {
        tally->sizes = sizes;
        tally->site_number = place->number;
        tally->is_kept = shape.meaning < TALP_SHAPE_LOCAL;
        tally->is_landmark = talp_mpi_is_landmark(function);
    }
    return tally;
}

/* The thread has one already if the site was called from another address, or before an unload. */
static talp_mpi_tally *tally_at(site *place, const talp_thread *thread, unsigned function) {
    talp_mpi_tally *tally = TALP_LOAD(place->tallies);
    while (tally && tally->thread != thread)
        tally = tally->next;
    if (!tally && (tally = new_tally(place, thread, function))) {
        tally->function = function;
        tally->thread = thread;
        tally->site = &place->call;
        tally->next = TALP_LOAD(place->tallies);
        TALP_RELEASE(place->tallies, tally);
    }
    return tally;
}

static const void *function_key(unsigned function) {
    return (const void *)(uintptr_t)function;
}

static talp_mpi_tally *learn(talp_thread *thread, const void *caller, unsigned function) {
    talp_pair_map *tallies = &TALP_LOAD(thread->mpi)->tallies;
    talp_code_location location = caller ? talp_locate_code(caller) : nowhere;
    talp_lock();
    site *place = site_at(function, &location);
    talp_mpi_tally *tally = place ? tally_at(place, thread, function) : NULL;
    if (!tally)
        talp_drop(TALP_DROP_MEMORY);
    else if (talp_pair_map_reserve(tallies))
        talp_pair_map_put(tallies, caller, function_key(function), tally);
    talp_unlock();
    return tally;
}

talp_mpi_tally *talp_mpi_tally_find(talp_thread *thread, const void *caller, unsigned function) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    uint64_t unloads = TALP_LOAD(talp_unloads);
    if (TALP_UNLIKELY(own->unloads != unloads)) {
        talp_pair_map_clear(&own->tallies);
        memset(own->recent, 0, sizeof own->recent);
        own->unloads = unloads;
    }
    uint64_t key = talp_mpi_site_key(caller, function);
    talp_mpi_tally *tally = talp_pair_map_get(&own->tallies, caller, function_key(function));
    if (TALP_UNLIKELY(!tally) && own->tallies.count >= TALP_MPI_MAX_SITES) {
        caller = NULL;
        tally = talp_pair_map_get(&own->tallies, caller, function_key(function));
    }
    if (TALP_UNLIKELY(!tally))
        return TALP_GUARDED(learn, thread, caller, function);
    talp_mpi_recent_site *recent = talp_mpi_recent_slot(own, key);
    /* By chance, so that sites which displace each other come to rest where they can. */
    if (recent->key)
        recent += !recent[1].key || (talp_hash_word(key, (uint64_t)TALP_LOAD(tally->calls)) & 1);
    /* A signal handler may leave this by longjmp. */
    recent->key = 0;
    atomic_signal_fence(memory_order_seq_cst);
    recent->tally = tally;
    atomic_signal_fence(memory_order_seq_cst);
    recent->key = key;
    return tally;
}

static sums sums_of(const site *place, const talp_instant *when) {
    int64_t calls = 0;
    talp_ticks time = 0;
    talp_ticks compute = 0;
    double bytes = 0;
    for (const talp_mpi_tally *tally = TALP_ACQUIRE(place->tallies); tally; tally = tally->next) {
        if (!talp_thread_is_counted(tally->thread))
            continue;
        calls += TALP_LOAD(tally->calls);
        time += talp_span_read(&tally->time, when->now);
        compute += TALP_LOAD(tally->compute);
        bool is_known =
            !tally->sizes || (TALP_LOAD(talp_mpi_reads_arguments) && !TALP_LOAD(tally->is_unread));
        bytes += is_known ? (double)TALP_LOAD(tally->bytes) : NAN;
    }
    /* Untimed calls may have been booked with a little more than they took. */
    compute = compute > 0 ? compute : 0;
    return (sums){calls, talp_instant_ns(when, (double)time),
                  talp_instant_ns(when, (double)compute), bytes};
}

/* Writes the row, whose keys are set, and adds its sums to those of the next larger table. */
static void emit(talp_encoder *encoder, talp_table_id table, talp_row *row, sums own, sums *total) {
    if (!own.calls && own.time == 0)
        return;
    double *value = row->value;
    value[TALP_F_RANKS] = 1;
    value[TALP_F_MPI_CALLS] = (double)own.calls;
    value[TALP_F_CALL_TIME] = value[TALP_F_MIN_CALL_TIME] = value[TALP_F_MAX_CALL_TIME] = own.time;
    value[TALP_F_COMPUTE] = value[TALP_F_MIN_COMPUTE] = value[TALP_F_MAX_COMPUTE] = own.compute;
    value[TALP_F_MAX_CALL_TIME_RANK] = value[TALP_F_MAX_COMPUTE_RANK] = encoder->origin;
    value[TALP_F_BYTES] = own.bytes;
    talp_encoder_row(encoder, table, row);
    total->bytes += own.bytes;
    total->calls += own.calls;
    total->time += own.time;
}

static void capture_function(talp_encoder *encoder, const talp_instant *when, unsigned function,
                             talp_row *row, sums *of_category) {
    const char *category = category_of(function);
    sums of_function = {0};
    row->texts[0] = talp_mpi_function_name(function);
    row->texts[3] = category;
    for (const site *place = TALP_ACQUIRE(sites_of[function]); place; place = place->next) {
        row->number = place->call.location.offset;
        row->texts[1] = place->call.location.module;
        row->texts[2] = place->call.location.build_id;
        emit(encoder, TALP_T_CALL_SITES, row, sums_of(place, when), &of_function);
    }
    row->number = 0;
    row->texts[1] = category;
    emit(encoder, TALP_T_MPI_FUNCTIONS, row, of_function, of_category);
}

void talp_mpi_sites_capture(talp_encoder *encoder, const talp_instant *when) {
    talp_row row;
    talp_row_clear(&row);
    sums of_all = {0};
    for (unsigned function = 0; function < talp_mpi_function_count;) {
        uint32_t category = talp_mpi_functions[function].category;
        sums of_category = {0};
        while (function < talp_mpi_function_count &&
               talp_mpi_functions[function].category == category)
            capture_function(encoder, when, function++, &row, &of_category);
        row.texts[0] = talp_mpi_names + category;
        emit(encoder, TALP_T_MPI_CATEGORIES, &row, of_category, &of_all);
    }
}
