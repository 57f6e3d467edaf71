/* Usage: soak STEPS [mixed]
 * A step is 50,000 events: MPI calls and region pairs, or with "mixed" also messages, polls,
 * collectives, OpenMP and calls on files. After each tenth of the steps, a rank notes in the file
 * use.RANK what it holds, and what is saved in r.json.partial. */
#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <mpi.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "caliper/cali.h"
#include "talp.h"
#include "work.h"

static dlb_monitor_t *handle;
static talp_timer *timer;
static int rank;

/* Four calls and four pairs, in each way of marking a region. */
static void mark_regions(void) {
    int value;
    dlb_monitoring_region_start(handle);
    MPI_Comm_rank(MPI_COMM_WORLD, &value);
    talp_region_begin("by name");
    MPI_Barrier(MPI_COMM_SELF);
    talp_region_end("by name");
    dlb_monitoring_region_stop(handle);

    cali_begin_region("annotation");
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    talp_timer_start(timer);
    MPI_Barrier(MPI_COMM_SELF);
    talp_timer_stop(timer);
    cali_end_region("annotation");
}

static void send_to_self(int sent) {
    MPI_Request request;
    int got;
    int found;
    MPI_Irecv(&got, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    MPI_Iprobe(rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Send(&sent, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &got, 1, MPI_INT, MPI_MAX, MPI_COMM_SELF);
    CHECK(got == sent);
}

static void exchange(int sent) {
    enum { MESSAGES = 499 };
    MPI_Request requests[2 * MESSAGES];
    MPI_Status statuses[2 * MESSAGES];
    int got[MESSAGES];
    for (int at = 0; at < MESSAGES; at++) {
        MPI_Irecv(&got[at], 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, &requests[at]);
        MPI_Isend(&sent, 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, &requests[MESSAGES + at]);
    }
    MPI_Waitall(2 * MESSAGES, requests, statuses);
    MPI_Allreduce(MPI_IN_PLACE, got, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(got[0] == 2 * sent);
}

static void run_tasks(void) {
    int done = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int at = 0; at < 99; at++) {
#pragma omp task
#pragma omp atomic
        done++;
    }
    CHECK(done == 99);
}

/* Each file has a new name. */
static void write_file(int step) {
    char name[32];
    snprintf(name, sizeof name, "data_%d_%d", rank, step);
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    for (int at = 0; at < 297; at++)
        CHECK(pwrite(file, "x", 1, at) == 1);
    CHECK(close(file) == 0 && unlink(name) == 0);
}

static void plain_step(void) {
    for (int round = 0; round < 6250; round++)
        mark_regions();
}

static void mixed_step(int step) {
    for (int round = 0; round < 3450; round++) {
        mark_regions();
        send_to_self(round);
    }
    exchange(step);
    for (int team = 0; team < 4; team++)
        run_tasks();
    write_file(step);
}

static long resident_bytes(void) {
    char line[128];
    char *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    CHECK(strtol(line, &rest, 10) > 0);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static long mappings(void) {
    long lines = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    CHECK(file);
    for (int letter; (letter = getc(file)) != EOF;)
        lines += letter == '\n';
    fclose(file);
    return lines;
}

typedef struct {
    long count;
    long bytes;
    long newest_s;
} files;

static files files_like(const char *pattern) {
    files all = {0};
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        struct stat file;
        if (lstat(found.gl_pathv[at], &file) != 0)
            continue;
        all.count++;
        all.bytes += file.st_size;
        all.newest_s = file.st_mtime > all.newest_s ? file.st_mtime : all.newest_s;
    }
    globfree(&found);
    return all;
}

static void note_use(int log, time_t began) {
    struct mallinfo2 heap = mallinfo2();
    long resident = resident_bytes();
    files saved = files_like("r.json.partial/*");
    dprintf(log,
            "{\"seconds\": %ld, \"resident\": %ld, \"heap\": %zu, \"descriptors\": %ld, "
            "\"mappings\": %ld, \"saved_files\": %ld, \"saved_bytes\": %ld, \"saved_at\": %ld}\n",
            (long)(time(NULL) - began), resident, heap.uordblks + heap.hblkhd,
            files_like("/proc/self/fd/*").count, mappings(), saved.count, saved.bytes,
            saved.count ? saved.newest_s - began : 0);
}

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    time_t began = time(NULL);
    int steps = (int)strtol(argv[1], NULL, 10);
    handle = dlb_monitoring_region_register("handle");
    timer = talp_timer_get("timer");
    char name[32];
    snprintf(name, sizeof name, "use.%d", rank);
    int log = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(log >= 0 && steps % 10 == 0);
    for (int step = 1; step <= steps; step++) {
        if (argc > 2 && strcmp(argv[2], "mixed") == 0)
            mixed_step(step);
        else
            plain_step();
        if (step % (steps / 10) == 0)
            note_use(log, began);
    }
    MPI_Finalize();
    return 0;
}
