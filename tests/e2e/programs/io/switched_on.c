/* Nothing asks for talp, so its wrappers only forward, until a thread switches it on. By then the
 * first thread waits for that one. */
#define _GNU_SOURCE
#include <semaphore.h>
#include <stdbool.h>

#include "habits/habit.h"

int DLB_Init(int ncpus, const void *mask, const char *flags) __attribute__((weak));

static int file;
static sem_t done;

static bool first_thread_sleeps(void) {
    char path[64];
    char state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    FILE *stat = fopen(path, "r");
    CHECK(stat && fscanf(stat, "%*d %*s %c", &state) == 1 && fclose(stat) == 0);
    return state == 'S';
}

static void *switch_on(void *unused) {
    for (int times = 0; times < 3; usleep(1000))
        times = first_thread_sleeps() ? times + 1 : 0;
    CHECK(DLB_Init(0, NULL, "--talp --talp-output-file=report.json") == 0);
    talp_region_begin("work");
    burn_ms(50);
    CHECK(write(file, "abc", 3) == 3);
    talp_region_end("work");
    sem_post(&done);
    return unused;
}

int main(void) {
    file = open("written", O_WRONLY | O_CREAT, 0600);
    CHECK(write(file, "a", 1) == 1 && write(file, "a", 1) == 1);
    CHECK(sem_init(&done, 0, 1) == 0 && sem_wait(&done) == 0);
    pthread_t worker = start_thread(switch_on, NULL);
    CHECK(sem_wait(&done) == 0);
    return pthread_join(worker, NULL);
}
