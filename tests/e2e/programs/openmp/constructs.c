/* One OpenMP construct with planned work, chosen by name, inside the region "case". A unit of work
 * is UNIT_MS. Prints milliseconds: the region's time as read inside and outside its calls, and by
 * how much the sleeps overshot and threads came late, in all. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "talp.h"
#include "work.h"

enum { UNIT_MS = 60 };

static _Atomic long overshoot_us;
static double began_ms;
static _Atomic int most_units; /* of any one thread */

static void work(int units) {
    static _Thread_local int own_units;
    own_units += units;
    for (int most = most_units; most < own_units;)
        atomic_compare_exchange_weak(&most_units, &most, own_units);
    overshoot_us += (long)((work_ms((long)units * UNIT_MS) - units * UNIT_MS) * 1000);
}

/* A thread that comes late to a lock waits that much less for it, and delays nothing. */
static void arrive(void) {
    overshoot_us += (long)((now_ms() - began_ms) * 1000);
}

static int me(void) {
    return omp_get_thread_num();
}

static void serial_then_uneven(void) {
    work(1);
#pragma omp parallel num_threads(2)
    work(me() ? 1 : 3);
}

static void barrier(void) {
#pragma omp parallel num_threads(2)
    {
        work(me() ? 3 : 1);
#pragma omp barrier
        work(me() ? 1 : 3);
    }
}

static void loop_static(void) {
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 4; i++)
        work(i < 2 ? 2 : 1);
}

static void loop_dynamic(void) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 0; i < 3; i++)
        work(i == 0 ? 4 : 1);
}

static void loop_of_mostly_empty_chunks(void) {
#pragma omp parallel for num_threads(2) schedule(monotonic : dynamic)
    for (int i = 0; i < 3000; i++)
        if (i % 1000 == 500)
            work(i == 500 ? 4 : 1);
}

static void loop_guided(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(guided)
        for (size_t i = 0; i < 2; i++)
            work(i == 0 ? 3 : 1);
        work(1);
    }
}

static void loop_ordered(void) {
#pragma omp parallel for num_threads(2) ordered schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        arrive();
#pragma omp ordered
        work(2);
    }
}

static void loop_doacross(void) {
#pragma omp parallel for num_threads(2) ordered(1) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        arrive();
#pragma omp ordered depend(sink : i - 1)
        work(2);
#pragma omp ordered depend(source)
    }
}

static void sections(void) {
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        work(3);
#pragma omp section
        work(1);
    }
}

static void single(void) {
#pragma omp parallel num_threads(2)
    {
        int units = 0;
#pragma omp single copyprivate(units)
        {
            work(2);
            units = 1;
        }
        work(units);
    }
}

static void critical(void) {
#pragma omp parallel num_threads(2)
    {
        arrive();
#pragma omp critical(named)
        work(2);
    }
}

static void lock(void) {
    omp_lock_t held;
    omp_init_lock(&held);
#pragma omp parallel num_threads(2)
    {
        arrive();
        omp_set_lock(&held);
        work(2);
        omp_unset_lock(&held);
    }
    omp_destroy_lock(&held);
}

/* A test that fails is no wait, and a lock taken again by its holder is none either. */
static void failed_test(void) {
    omp_nest_lock_t held;
    omp_init_nest_lock(&held);
#pragma omp parallel num_threads(2)
    {
        if (me() == 0)
            omp_set_nest_lock(&held);
#pragma omp barrier
        CHECK((omp_test_nest_lock(&held) > 0) == (me() == 0));
        work(2);
#pragma omp barrier
        for (int times = 0; me() == 0 && times < 2; times++)
            omp_unset_nest_lock(&held);
    }
    omp_destroy_nest_lock(&held);
}

static void reduction(void) {
    int sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < 2; i++) {
        work(i ? 3 : 1);
        sum += i + 1;
    }
    CHECK(sum == 3);
}

#if defined __clang__ || __GNUC__ >= 9
static void task_reduction(void) {
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        {
            work(2);
            sum += 5;
        }
    }
    CHECK(sum == 10);
}
#endif

static void tasks_in_barrier(void) {
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    for (int i = 0; i < 3; i++) {
#pragma omp task
        work(2);
    }
}

static void untied_tasks(int threads) {
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (int i = 0; i < 3; i++) {
#pragma omp task untied
        {
            work(1);
#pragma omp taskyield
            work(1);
        }
    }
}

static void untied(void) {
    untied_tasks(3);
}

static void untied_alone(void) {
    untied_tasks(1);
}

static void taskwait(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task untied
        work(2);
#pragma omp taskwait
#pragma omp task if (0)
        work(1);
    }
}

static void taskgroup(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task
        work(3);
        work(1);
    }
}

static void taskloop(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop num_tasks(3)
    for (int i = 0; i < 3; i++)
        work(2);
}

static void dependences(void) {
    int value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : value) shared(value)
        {
            work(1);
            value = 2;
        }
#pragma omp task depend(inout : value) shared(value)
        work(value);
#pragma omp task if (0) depend(in : value)
        work(1);
    }
}

static void nested(void) {
    _Atomic int running = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        int outer = me();
#pragma omp parallel num_threads(2)
        {
            /* However late one is, all four run at once. */
            running++;
            while (atomic_load(&running) < 4)
                work_ms(1);
            arrive();
            work(outer == 1 && me() == 1 ? 3 : 1);
        }
    }
}

static void nested_inactive(void) {
    omp_set_max_active_levels(1);
#pragma omp parallel num_threads(2)
    {
        int outer = me();
#pragma omp parallel num_threads(2)
        work(outer ? 3 : 1);
    }
}

static void changing_teams(void) {
    for (int size = 3; size > 0; size--) {
#pragma omp parallel num_threads(3) if (size > 1)
        work(size == 3);
#pragma omp parallel num_threads(size)
        work(size < 3);
    }
}

static void cancellation(void) {
    CHECK(omp_get_cancellation());
#pragma omp parallel num_threads(2)
    {
        work(me() ? 3 : 1);
        if (me() == 1) {
#pragma omp cancel parallel
        }
#pragma omp barrier
        work(5);
    }
}

#if defined __clang__ || __GNUC__ >= 9
static void teams(void) {
#pragma omp teams num_teams(1) thread_limit(2)
#pragma omp parallel num_threads(2)
    work(me() ? 3 : 1);
}

static void league(void) {
#pragma omp teams num_teams(2) thread_limit(1)
    work(omp_get_team_num() ? 3 : 1);
}
#endif

static void *fork_often(void *unused) {
    for (int round = 0; round < 200; round++) {
#pragma omp parallel num_threads(2)
        {
            talp_region_begin("inside");
#pragma omp barrier
            talp_region_end("inside");
        }
    }
    return unused;
}

static void two_pthreads(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, fork_often, NULL) == 0);
    fork_often(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

static void region_inside(void) {
    dlb_monitor_t *inside = dlb_monitoring_region_register("inside");
#pragma omp parallel num_threads(3)
    if (me() > 0) {
        CHECK(dlb_monitoring_region_start(inside) == DLB_SUCCESS);
        work(me() == 1 ? 3 : 1);
        CHECK(dlb_monitoring_region_stop(inside) == DLB_SUCCESS);
    }
    CHECK(inside->num_measurements == 2 && inside->num_cpus == 2);
    CHECK(inside->elapsed_time >= 3L * UNIT_MS * 999000);
}

static void tiny_chunks(void) {
    long sum = 0;
#pragma omp parallel for num_threads(2) schedule(monotonic : dynamic) reduction(+ : sum)
    for (int i = 0; i < 2000000; i++)
        sum++;
    CHECK(sum == 2000000);
}

#define CASE(name) \
    { #name, name }
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(serial_then_uneven),
    CASE(barrier),
    CASE(loop_static),
    CASE(loop_dynamic),
    CASE(loop_of_mostly_empty_chunks),
    CASE(loop_guided),
    CASE(loop_ordered),
    CASE(loop_doacross),
    CASE(sections),
    CASE(single),
    CASE(critical),
    CASE(lock),
    CASE(failed_test),
    CASE(reduction),
    CASE(tasks_in_barrier),
    CASE(taskwait),
    CASE(taskgroup),
    CASE(taskloop),
    CASE(dependences),
    CASE(nested),
    CASE(nested_inactive),
    CASE(changing_teams),
    CASE(cancellation),
#if defined __clang__ || __GNUC__ >= 9
    CASE(task_reduction),
    CASE(teams),
    CASE(league),
#endif
    CASE(untied),
    CASE(untied_alone),
    CASE(two_pthreads),
    CASE(region_inside),
    CASE(tiny_chunks),
};

int main(int argc, char **argv) {
    CHECK(argc == 2);
    /* The runtime's start is no part of any case. */
#pragma omp parallel num_threads(2)
    work_ms(0);
    size_t at = 0;
    while (strcmp(cases[at].name, argv[1]) != 0)
        CHECK(++at < sizeof cases / sizeof *cases);
    double before_ms = now_ms();
    talp_region_begin("case");
    began_ms = now_ms();
    cases[at].run();
    double inside_ms = now_ms() - began_ms;
    talp_region_end("case");
    printf("%f %f %f %d\n", inside_ms, now_ms() - before_ms, (double)overshoot_us / 1000,
           most_units);
    return 0;
}
