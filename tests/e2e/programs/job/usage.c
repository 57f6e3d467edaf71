/* Does what its arguments say, in their order, and prints its own clocks' readings as JSON.
 * Most words take milliseconds of CPU time:
 *   compute MS, sleep MS   in the main thread
 *   threads MS, mutex MS   in each of two threads, which are joined; the second under one mutex
 *   beside MS              in the main thread and in one more, which is never joined
 *   pool MS                four times: a sleep, then work in each of two threads that never end
 *   writer MS              in the main thread, while another writes for half of the time
 *   crowd MS               in each of 200 threads at once
 *   relay MS               in each of 200 threads, two at a time
 *   scribes MS             in each of two threads, half of it in short calls on a file
 *   brief COUNT            threads that do nothing, one after another
 *   team MS                in each thread of an OpenMP team of two
 *   aside MS               in a thread that is joined, with MPI barriers and an OpenMP team if any
 *   overlap STEPS          from now on, the main thread computes during so many of its 10 steps
 *   early MIB              from now on, such a thread or a child first writes so much
 *   child MS               in a forked child, which is waited for
 *   children MS            in one such child, and a quarter more in another beside it
 *   run 0                  the remaining words are a command, which is waited for
 *   write MIB, touch MIB, exit STATUS, kill SIGNAL, exec 0 (with the remaining words)
 *   init 0, finalize 0, pcontrol LEVEL, rank R (only that rank does the next word), with WITH_MPI
 *   slow MS, nap MS        from now on, each step aside also spins, or sleeps, so long in MPI
 *   rest MS                from now on, it also sleeps so long outside MPI
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { CROWD = 200 };

static _Atomic long computed_ns;
static _Atomic long asleep_ns; /* of the threads, waiting for the mutex */
static long lag_ns;            /* between the main thread and the one beside it */
static long amount;
static long rest_ms;
static long early_mib;
static _Atomic int step_aside;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static long turn;

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Returns the CPU time. Reading that is a system call, and so no computing: it is done seldom. */
static inline __attribute__((always_inline)) long spin(long ms) {
    long start = now(CLOCK_THREAD_CPUTIME_ID);
    long used = 0;
    for (; used < ms * 1000000; used = now(CLOCK_THREAD_CPUTIME_ID) - start)
        for (long end = now(CLOCK_MONOTONIC) + ms * 1000000 - used; now(CLOCK_MONOTONIC) < end;)
            for (volatile int count = 0; count < 200000; count++)
                continue;
    return used;
}

static __attribute__((noinline)) void compute(long ms) {
    computed_ns += spin(ms);
}

static void *work(void *unused) {
    compute(amount);
    return unused;
}

static void *work_and_stay(void *done) {
    compute(amount);
    *(_Atomic long *)done = now(CLOCK_MONOTONIC);
    for (;;)
        pause();
}

/* In turns, since a mutex alone would let one thread finish first. */
static void *work_under_mutex(void *own) {
    enum { TURNS = 20 };
    for (int round = 0; round < TURNS; round++) {
        long start = now(CLOCK_MONOTONIC);
        pthread_mutex_lock(&mutex);
        while (turn % 2 != (long)own)
            pthread_cond_wait(&turn_changed, &mutex);
        asleep_ns += now(CLOCK_MONOTONIC) - start;
        compute(amount / TURNS);
        turn++;
        pthread_cond_signal(&turn_changed);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *nothing(void *unused) {
    return unused;
}

static void run_two(void *(*routine)(void *)) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, routine, (void *)0);
    pthread_create(&threads[1], NULL, routine, (void *)1);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void run_crowd(void) {
    pthread_t threads[CROWD];
    for (int at = 0; at < CROWD; at++)
        pthread_create(&threads[at], NULL, work, NULL);
    for (int at = 0; at < CROWD; at++)
        pthread_join(threads[at], NULL);
}

static void work_beside(void) {
    static _Atomic long done;
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_stay, &done);
    compute(amount);
    long start = now(CLOCK_MONOTONIC);
    while (!done)
        usleep(1000);
    lag_ns += now(CLOCK_MONOTONIC) - (done < start ? done : start);
}

static pthread_barrier_t round_begins_or_ends;

static void *work_in_pool(void *unused) {
    for (;;) {
        pthread_barrier_wait(&round_begins_or_ends);
        compute(amount);
        pthread_barrier_wait(&round_begins_or_ends);
    }
    return unused;
}

static void run_pool(void) {
    pthread_t thread;
    pthread_barrier_init(&round_begins_or_ends, NULL, 3);
    for (int count = 0; count < 2; count++)
        pthread_create(&thread, NULL, work_in_pool, NULL);
    for (int round = 0; round < 4; round++) {
        usleep(amount * 1000);
        pthread_barrier_wait(&round_begins_or_ends);
        pthread_barrier_wait(&round_begins_or_ends);
    }
}

static void run_team(void) {
#pragma omp parallel num_threads(2)
    compute(amount);
}

#ifdef WITH_MPI
static long slow_ms;
static long nap_ms;

static void stay_in_mpi(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    (void)code;
    spin(slow_ms);
    if (nap_ms)
        usleep(nap_ms * 1000);
}
#endif

static void write_file(long mib) {
    static char block[1 << 20];
    FILE *file = fopen("data", "w");
    for (long count = 0; count < mib; count++)
        fwrite(block, 1, sizeof block, file);
    fclose(file);
    remove("data");
}

static void *write_half_of_the_time(void *is_done) {
    static char block[1 << 20];
    int file = open("data", O_WRONLY | O_CREAT, 0600);
    while (!*(_Atomic int *)is_done) {
        for (long end = now(CLOCK_MONOTONIC) + 10000000; now(CLOCK_MONOTONIC) < end;)
            if (pwrite(file, block, sizeof block, 0) < 0)
                abort();
        usleep(10000);
    }
    return NULL;
}

static void work_beside_writer(void) {
    static _Atomic int is_done;
    pthread_t thread;
    pthread_create(&thread, NULL, write_half_of_the_time, &is_done);
    compute(amount);
    is_done = 1;
    pthread_join(thread, NULL);
}

/* Each step takes 100 microseconds of the wall clock, half of it in short calls on a file. */
static void *alternate(void *unused) {
    int file = open("data", O_WRONLY | O_CREAT, 0600);
    for (long steps = 0; steps < amount * 10; steps++) {
        for (long end = now(CLOCK_MONOTONIC) + 50000; now(CLOCK_MONOTONIC) < end;)
            for (volatile int count = 0; count < 500; count++)
                continue;
        for (long end = now(CLOCK_MONOTONIC) + 50000; now(CLOCK_MONOTONIC) < end;)
            if (pwrite(file, "x", 1, 0) < 0)
                abort();
    }
    computed_ns += now(CLOCK_THREAD_CPUTIME_ID) / 2;
    return unused;
}

static void *work_aside(void *unused) {
    if (early_mib)
        write_file(early_mib);
    for (step_aside = 0; step_aside < 10; step_aside++) {
        compute(amount / 10);
        if (rest_ms)
            usleep(rest_ms * 1000);
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
        if (slow_ms || nap_ms)
            MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
        compute(1);
#endif
    }
    return unused;
}

static void run_children(int count) {
    for (int at = 0; at < count; at++) {
        if (fork() == 0) {
            if (early_mib)
                write_file(early_mib);
            compute(amount * (at + 4) / 4);
            _exit(0);
        }
        computed_ns += amount * (at + 4) / 4 * 1000000;
    }
    while (count--)
        wait(NULL);
}

static void run_command(char **words) {
    if (fork() == 0) {
        execvp(words[0], words);
        _exit(99);
    }
    wait(NULL);
}

int main(int argc, char **argv) {
    long start = now(CLOCK_MONOTONIC);
    long began = start;
    long ended = 0;
    int rank = 0;
    int status = 0;
    long overlap = 0;
    for (int at = 1; at + 1 < argc; at += 2) {
        const char *word = argv[at];
        amount = atol(argv[at + 1]);
        if (!strcmp(word, "compute")) {
            compute(amount);
        } else if (!strcmp(word, "sleep")) {
            usleep(amount * 1000);
        } else if (!strcmp(word, "threads")) {
            run_two(work);
        } else if (!strcmp(word, "mutex")) {
            run_two(work_under_mutex);
        } else if (!strcmp(word, "beside")) {
            work_beside();
        } else if (!strcmp(word, "brief")) {
            for (long count = 0; count < amount / 2; count++)
                run_two(nothing);
        } else if (!strcmp(word, "writer")) {
            work_beside_writer();
        } else if (!strcmp(word, "scribes")) {
            run_two(alternate);
        } else if (!strcmp(word, "pool")) {
            run_pool();
        } else if (!strcmp(word, "team")) {
            run_team();
        } else if (!strcmp(word, "overlap")) {
            overlap = amount;
        } else if (!strcmp(word, "early")) {
            early_mib = amount;
        } else if (!strcmp(word, "rest")) {
            rest_ms = amount;
        } else if (!strcmp(word, "aside")) {
            pthread_t thread;
            pthread_create(&thread, NULL, work_aside, NULL);
            while (step_aside < overlap)
                compute(1);
            pthread_join(thread, NULL);
        } else if (!strcmp(word, "child")) {
            run_children(1);
        } else if (!strcmp(word, "children")) {
            run_children(2);
        } else if (!strcmp(word, "run")) {
            run_command(argv + at + 2);
            break;
        } else if (!strcmp(word, "crowd")) {
            run_crowd();
        } else if (!strcmp(word, "relay")) {
            for (int count = 0; count < CROWD / 2; count++)
                run_two(work);
        } else if (!strcmp(word, "write")) {
            write_file(amount);
        } else if (!strcmp(word, "touch")) {
            volatile char *memory = malloc(amount << 20);
            for (long byte = 0; byte < amount << 20; byte += 4096)
                memory[byte] = 1;
            free((void *)memory);
        } else if (!strcmp(word, "exit")) {
            status = amount;
        } else if (!strcmp(word, "kill")) {
            raise(amount);
        } else if (!strcmp(word, "exec")) {
            argv[at + 1] = argv[0];
            execv(argv[0], argv + at + 1);
        } else if (!strcmp(word, "rank")) {
            at += rank == amount ? 0 : 2;
#ifdef WITH_MPI
        } else if (!strcmp(word, "init")) {
            MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
            began = now(CLOCK_MONOTONIC);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        } else if (!strcmp(word, "slow") || !strcmp(word, "nap")) {
            MPI_Errhandler handler;
            MPI_Comm_create_errhandler(stay_in_mpi, &handler);
            MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
            *(*word == 's' ? &slow_ms : &nap_ms) = amount;
        } else if (!strcmp(word, "pcontrol")) {
            MPI_Pcontrol(amount);
        } else if (!strcmp(word, "finalize")) {
            ended = now(CLOCK_MONOTONIC);
            MPI_Finalize();
#endif
        } else {
            return 99;
        }
    }
    long end = now(CLOCK_MONOTONIC);
    printf("{\"rank\": %d, \"life\": %ld, \"before\": %ld, \"after\": %ld, \"computed\": %ld, "
           "\"asleep\": %ld, \"lag\": %ld}\n",
           rank, end - start, began - start, ended ? end - ended : 0, computed_ns, asleep_ns,
           lag_ns);
    return status;
}
