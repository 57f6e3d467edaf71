/* Plays the scene that its argument names, telling the mock of PAPI what it counts. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dlb.h"
#include "dlb_talp.h"
#include "injection.h"
#include "talp.h"
#include "work.h"

injected_counts *injected(void) {
    static _Thread_local injected_counts counts;
    return &counts;
}

static void count(long long cycles, long long instructions) {
    injected()->cycles += cycles;
    injected()->instructions += instructions;
    injected()->misses += cycles / 100;
}

static void regions(void) {
    count(1000, 500); /* before anything has started the monitor */
    dlb_monitor_t *outer = dlb_monitoring_region_register("outer");
    dlb_monitor_t *inner = dlb_monitoring_region_register("inner");
    dlb_monitoring_region_register("unused");
    dlb_monitoring_region_start(outer);
    count(2000, 2000);
    dlb_monitoring_region_start(inner);
    count(4000, 12000);
    talp_measurement_pause();
    count(500000, 1);
    talp_measurement_resume();
    dlb_monitoring_region_stop(outer);
    CHECK(outer->cycles == 6000 && outer->instructions == 14000);
    count(8000, 12000);
    dlb_monitoring_region_stop(inner);
    CHECK(inner->cycles == 12000 && inner->instructions == 24000);

    dlb_monitor_t *global = DLB_MonitoringRegionGetGlobal();
    count(100, 100);
    DLB_MonitoringRegionsUpdate();
    CHECK(global->cycles == 15100);
    count(900, 400);
    dlb_monitoring_region_stop(global);
    CHECK(global->cycles == 16000);
    count(4000, 3000);
}

static void count_from_init(void) {
    count(700000, 1);
    CHECK(DLB_Init(0, NULL, "--talp-papi") == DLB_SUCCESS);
    count(1000, 3000);
}

static void fault(const char *kind) {
    dlb_monitor_t *region = dlb_monitoring_region_register("region");
    bool stuck = strcmp(kind, "stuck") == 0;
    dlb_monitoring_region_start(region);
    count(stuck ? 0 : 5000, stuck || strcmp(kind, "no-instructions") == 0 ? 0 : 5000);
    work_ms(2);
    dlb_monitoring_region_stop(region);
    dlb_monitoring_region_start(region);
    if (strcmp(kind, "failed") == 0)
        injected()->error = -3;
    else if (strcmp(kind, "backwards") == 0)
        count(-1000, 1000);
    else if (strcmp(kind, "ipc900") == 0)
        count(100000, 90000000);
    else if (strcmp(kind, "huge") == 0)
        count(1LL << 47, 1LL << 47);
    dlb_monitoring_region_stop(region);
    printf("%lld\n", (long long)region->cycles);
}

static void *exit_soon(void *unused) {
    work_ms(20);
    exit(unused != NULL);
}

static void exit_elsewhere(void) {
    talp_region_begin("first");
    count(1000, 1000);
    talp_region_end("first");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, exit_soon, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *pause_for_a_while(void *unused) {
    work_ms(50);
    talp_measurement_pause();
    work_ms(150);
    talp_measurement_resume();
    return unused;
}

/* Prints the wall time of the region, the pause included. */
static void pause_elsewhere(void) {
    pthread_t thread;
    talp_region_begin("region");
    double start = now_ms();
    count(1000000, 2000000);
    CHECK(pthread_create(&thread, NULL, pause_for_a_while, NULL) == 0);
    pthread_join(thread, NULL);
    double wall = now_ms() - start;
    talp_region_end("region");
    printf("%f\n", wall);
}

#ifdef _OPENMP
#include <omp.h>
#include <signal.h>

static _Atomic int disturbed;

/* Stands for a runtime that spins: a signal reaches a worker while it waits for the next team. */
static void count_while_waiting(int number) {
    count(700000, number);
    disturbed = 1;
}

static void threads(void) {
    pthread_t worker = pthread_self();
    signal(SIGUSR1, count_while_waiting);
    count(1000, 1000);
    talp_region_begin("around");
    for (int round = 0; round < 2; round++) {
#pragma omp parallel num_threads(3)
        {
            if (omp_get_thread_num() == 1)
                worker = pthread_self();
            talp_region_begin("within");
            count(1000, 1000LL * (omp_get_thread_num() + 1));
            talp_region_end("within");
#pragma omp barrier
#pragma omp single
            for (int task = 0; task < 10; task++) {
#pragma omp task
                count(100, 100);
            }
        }
        disturbed = 0;
        pthread_kill(worker, SIGUSR1);
        while (!disturbed)
            work_ms(1);
    }
    talp_region_end("around");
}
#endif

#ifdef WITH_MPI
#include <mpi.h>

static void count_in_mpi(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)in;
    (void)inout;
    (void)type;
    count(700000, *length);
}

static void ranks_after_fork(void) {
    int status;
    talp_region_begin("parent");
    talp_region_end("parent");
    if (fork() > 0) {
        wait(&status);
        _exit(status != 0);
    }
    injected()->error = -3; /* were it to read its parent's counters */
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

static void ranks(bool second_fails) {
    int rank;
    count(300000, 1);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    talp_region_begin(rank ? "second" : "first");
    count(1000, rank ? 3000 : 1000);
    MPI_Op operation;
    int values[2] = {0};
    MPI_Op_create(count_in_mpi, 1, &operation);
    MPI_Reduce_local(&values[0], &values[1], 1, MPI_INT, operation);
    talp_region_end(rank ? "second" : "first");

    dlb_pop_metrics_t so_far;
    count(500, 500);
    CHECK(DLB_TALP_CollectPOPMetrics(DLB_GLOBAL_REGION, &so_far) == 0 && so_far.cycles == 3000);
    injected()->error = second_fails && rank ? -3 : 0;
    count(500, 500);
    MPI_Finalize();
    count(300000, 1);
}
#endif

int main(int argc, char **argv) {
    CHECK(argc == 2);
    const char *scene = argv[1];
    if (strcmp(scene, "regions") == 0)
        regions();
    else if (strcmp(scene, "exit") == 0)
        exit_elsewhere();
    else if (strcmp(scene, "init") == 0)
        count_from_init();
    else if (strcmp(scene, "pause") == 0)
        pause_elsewhere();
#ifdef _OPENMP
    else if (strcmp(scene, "threads") == 0)
        threads();
#endif
#ifdef WITH_MPI
    else if (strcmp(scene, "fork") == 0)
        ranks_after_fork();
    else if (strcmp(scene, "ranks") == 0 || strcmp(scene, "second-fails") == 0)
        ranks(strcmp(scene, "second-fails") == 0);
#endif
    else
        fault(scene);
    return 0;
}
