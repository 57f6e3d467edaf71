/* Touches a known number of pages in each region, for PAPI's software events. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "busy.h"
#include "talp.h"

static void touch(long pages) {
    long size = pages * sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long at = 0; at < size; at += sysconf(_SC_PAGESIZE))
        memory[at] = 1;
    munmap(memory, size);
}

/* Its arguments, if any, are a command to become at the end. */
int main(int argc, char **argv) {
    touch(4000);
    errno = EDOM;
    talp_region_begin("touch");
    CHECK(errno == EDOM);
#pragma omp parallel num_threads(3)
    touch(1000);
    talp_measurement_pause();
    touch(3000);
    talp_measurement_resume();
    talp_region_end("touch");

    talp_region_begin("burn");
    burn_ms(30);
    work_ms(100);
    talp_region_end("burn");
    touch(2000);
    return argc > 1 ? execvp(argv[1], argv + 1) : 0;
}
