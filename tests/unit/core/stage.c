#include "tests/unit/core/stage.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <unistd.h>

#include "src/core/capture.h"
#include "src/core/global.h"
#include "src/core/handle.h"
#include "src/job/monitor.h"

static int64_t now_ns;
static talp_thread *threads[STAGE_THREADS];
static sem_t adopted;

static int64_t fake_clock(void) {
    return now_ns;
}

/* It must stay alive, or its record would go to the next one. */
static void *lend_record(void *record) {
    *(talp_thread **)record = talp_thread_adopt(threads[0], NULL);
    sem_post(&adopted);
    for (;;)
        pause();
    return NULL;
}

static void start_monitor(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CU_ASSERT_FATAL(sched_setaffinity(0, sizeof one, &one) == 0);
    talp_clock_inject(fake_clock);
    CU_ASSERT_FATAL(talp_monitor_switch_on());
    threads[0] = talp_thread_get();
    sem_init(&adopted, 0, 0);
    for (int number = 1; number < STAGE_THREADS; number++) {
        pthread_t lender;
        CU_ASSERT_FATAL(pthread_create(&lender, NULL, lend_record, &threads[number]) == 0);
        pthread_detach(lender);
        sem_wait(&adopted);
    }
}

void stage_begin(void) {
    if (!threads[0])
        start_monitor();
    as_thread(0);
    advance(1000);
    talp_cpus_restart(talp_clock_now());
    talp_global_restart(talp_clock_now(), 0);
    TALP_STORE(talp_live.valid_until, 0);
}

void advance(int64_t ns) {
    now_ns += ns;
}

talp_thread *as_thread(int number) {
    return talp_this_thread = threads[number];
}

void mpi_call(int64_t ns) {
    talp_ledger_enter_mpi(&talp_this_thread->ledger, talp_clock_now());
    advance(ns);
    talp_ledger_leave_mpi(&talp_this_thread->ledger, talp_clock_now());
}

static talp_profile *report(void) {
    static talp_profile *profile;
    talp_profile_free(profile);
    talp_reduction all = {.source = talp_capture_all, .tables = TALP_ALL_TABLES};
    CU_ASSERT_FATAL(talp_reduce_alone(&all, &profile));
    return profile;
}

talp_row region_row(const char *name) {
    talp_row row;
    CU_ASSERT_FATAL(talp_profile_lookup(report(), TALP_T_REGIONS, 0, name, &row));
    return row;
}

talp_row path_row(const char *name, ...) {
    const talp_profile *profile = report();
    talp_row row;
    talp_row_clear(&row);
    row.number = -1;
    va_list names;
    va_start(names, name);
    for (bool first = true; name && (first || row.number >= 0); first = false) {
        row.texts[0] = name;
        row.number = talp_profile_find(profile, TALP_T_TREE, &row);
        name = va_arg(names, const char *);
    }
    va_end(names);
    CU_ASSERT_FATAL(row.number >= 0);
    talp_profile_get(profile, TALP_T_TREE, (size_t)row.number, &row);
    return row;
}

void assert_parts_sum(const talp_row *row) {
    const double *value = row->value;
    ASSERT_EXACT(value[TALP_F_USEFUL] + value[TALP_F_MPI] + value[TALP_F_OMP_IMBALANCE] +
                     value[TALP_F_OMP_SCHEDULING] + value[TALP_F_OMP_SERIALIZATION],
                 value[TALP_F_CPUS] * value[TALP_F_ELAPSED]);
}
