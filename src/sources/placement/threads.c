/* Where each of this process's threads may run. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/lock.h"
#include "src/base/private_library.h"
#include "src/core/affinity.h"
#include "src/core/component.h"

/* Joins neighbours that have the same mask. */
typedef struct {
    char *list;
    size_t length;
    bool cut;
    talp_cpuset cpus;
    int threads;
} list_writer;

static void flush(list_writer *writer) {
    const size_t room = TALP_THREAD_LIST_SIZE - sizeof ";*2147483647";
    writer->cut |= writer->length >= room;
    if (!writer->threads || writer->cut)
        return;
    char *at = writer->list + writer->length;
    if (writer->length)
        *at++ = ';';
    writer->cut = !talp_cpuset_format(&writer->cpus, at, room - writer->length);
    at += strlen(at);
    if (writer->threads > 1) {
        *at++ = '*';
        at = talp_cpuset_put_number(at, writer->threads);
    }
    *at = '\0';
    writer->length = (size_t)(at - writer->list);
}

static void put(list_writer *writer, const talp_cpuset *cpus, int threads) {
    if (memcmp(cpus, &writer->cpus, sizeof *cpus) != 0) {
        flush(writer);
        writer->cpus = *cpus;
        writer->threads = 0;
    }
    writer->threads += threads;
}

/* A kept mask is written again when its record's next thread ends, and read with no lock. */
static void copy_kept(talp_cpuset *to, const talp_cpuset *from) {
    for (int word = 0; word < TALP_CPUSET_WORDS; word++)
        __atomic_store_n(&to->words[word], __atomic_load_n(&from->words[word], __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
}

static void put_thread(list_writer *writer, const talp_thread *thread) {
    talp_cpuset cpus;
    int tid = TALP_ACQUIRE(thread->tid);
    if (!tid || !talp_affinity_of_thread(tid, &cpus)) {
        const talp_cpuset *last = TALP_ACQUIRE(thread->last_cpuset);
        if (last)
            copy_kept(&cpus, last);
        else
            talp_affinity_of_process(&cpus);
    }
    put(writer, &cpus, 1);
}

static bool is_worker(const talp_thread *thread) {
    return thread != TALP_LOAD(talp_main_thread) && talp_thread_is_counted(thread);
}

/* The main thread first, as in "0;1;2-3*2". A thread that has ended has the mask that it had then.
 */
static void list_threads(int threads, char list[TALP_THREAD_LIST_SIZE]) {
    list_writer writer = {.list = list};
    const talp_thread *newest = TALP_ACQUIRE(talp_threads);
    int surplus = 1 - threads;
    for (const talp_thread *thread = newest; thread; thread = thread->next)
        surplus += is_worker(thread);

    /* Workers beyond the count, those of a passing large team, are the newest. */
    put_thread(&writer, TALP_ACQUIRE(talp_main_thread));
    int listed = 1;
    for (const talp_thread *thread = newest; thread && listed < threads; thread = thread->next) {
        if (is_worker(thread) && surplus-- <= 0) {
            put_thread(&writer, thread);
            listed++;
        }
    }
    talp_cpuset anywhere;
    talp_affinity_of_process(&anywhere);
    put(&writer, &anywhere, threads - listed);
    flush(&writer);
    if (writer.cut) {
        writer = (list_writer){.list = list, .cpus = anywhere, .threads = threads};
        flush(&writer);
    }
}

/* LLVM's runtime ends its workers before we report. */
static void keep_mask(talp_thread *thread) {
    talp_cpuset cpus;
    if (!is_worker(thread) || !talp_affinity_of_thread(0, &cpus))
        return;
    talp_lock();
    talp_cpuset *kept = TALP_LOAD(thread->last_cpuset);
    if (!kept)
        kept = calloc(1, sizeof *kept);
    if (kept)
        copy_kept(kept, &cpus);
    TALP_RELEASE(thread->last_cpuset, kept);
    talp_unlock();
}

/* GCC's runtime binds the main thread before we are loaded, so the CPUs that the process was given
 * show only in its places. LLVM's binds later, and must not be woken. */
static void add_places_of_libgomp(void) {
    static const char *const names[] = {"num_places", "place_num_procs", "place_proc_ids", NULL};
    struct {
        int (*count)(void);
        int (*size)(int place);
        void (*list)(int place, int *cpus);
    } places;
    if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES") && !getenv("GOMP_CPU_AFFINITY"))
        return;
    /* Not by dlopen, which at exit would run the runtime's constructor a second time. */
    bool found = dlsym(RTLD_NEXT, "GOMP_offload_register") &&
                 !dlsym(RTLD_NEXT, "__kmpc_fork_call") &&
                 talp_library_bind(RTLD_NEXT, "omp_get_", names, &places);
    int *listed = found ? calloc(TALP_MAX_CPUS, sizeof *listed) : NULL;
    talp_cpuset cpus = {0};
    for (int place = 0; listed && place < places.count(); place++) {
        int size = places.size(place) <= TALP_MAX_CPUS ? places.size(place) : 0;
        if (size)
            places.list(place, listed);
        for (int at = 0; at < size && listed[at] < TALP_MAX_CPUS; at++)
            talp_cpuset_add(&cpus, listed[at]);
    }
    talp_affinity_widen(&cpus);
    free(listed);
    dlerror();
}

TALP_COMPONENT(thread_masks) = {
    .thread_end = keep_mask, .list_threads = list_threads, .after_close = add_places_of_libgomp};
