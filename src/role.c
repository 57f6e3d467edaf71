#include "src/role.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/saved_file.h"
#include "output/saved_process.h"
#include "src/launcher.h"
#include "src/region.h"
#include "src/world.h"

/* A process shows what it is by a mapping of such a name. Unlike a variable, a descriptor or a
 * file, that changes nothing for the application and goes with the process. */
#define APPLICATION_MARK "talp-application"
#define RANK_MARK "talp-rank"

enum { MAX_ANCESTORS = 64 };

/* Less CPU time than these tells nothing of who did the work. */
static const double telling_lead_s = 0.05;
static const double own_work_s = 1;

/* A script may run commands and then exec the application, which inherits their account. */
static struct rusage earlier_children;
static double start_time;

/* Written under the monitor's lock, or inside MPI_Init. */
static bool is_below_application;
static bool is_below_rank;
static bool is_spawned;

/* That of children grows with every one that has ended and been waited for. */
static struct rusage usage_of(int who) {
    struct rusage usage = {0};
    getrusage(who, &usage);
    return usage;
}

static double cpu_seconds(struct rusage usage) {
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static bool has_run_children(void) {
    return usage_of(RUSAGE_CHILDREN).ru_minflt != earlier_children.ru_minflt;
}

void talp_role_note_start(void) {
    earlier_children = usage_of(RUSAGE_CHILDREN);
    start_time = talp_saver_now();
}

double talp_role_start_time(void) {
    return start_time;
}

bool talp_role_began_before(struct timespec file_time) {
    return start_time <= (double)file_time.tv_sec + (double)file_time.tv_nsec / 1e9;
}

static bool was_started_by_talp_run(void) {
    const char *pid = getenv("TALP_RUN_PID");
    return pid && strtol(pid, NULL, 10) == getpid();
}

bool talp_role_was_launched_alone(void) {
    return was_started_by_talp_run() && !has_run_children();
}

bool talp_role_is_interpreter(void) {
    static const char *const patterns[] = {"python*", "pypy*",   "perl*", "ruby*", "julia*",
                                           "R",       "octave*", "java",  "node"};
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return false;
    for (size_t at = 0; at < sizeof patterns / sizeof *patterns; at++)
        if (fnmatch(patterns[at], basename(program), 0) == 0)
            return true;
    return false;
}

static void show_mark(const char *name) {
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file < 0)
        return;
    /* Checkpointers read every mapping, which past a file's end is fatal. */
    if (talp_write_all(file, "", 1))
        (void)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
}

static void read_marks(int64_t pid) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%" PRId64 "/maps", pid);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return;
    while (fgets(line, sizeof line, maps)) {
        is_below_application |= strstr(line, "/memfd:" APPLICATION_MARK) != NULL;
        is_below_rank |= strstr(line, "/memfd:" RANK_MARK) != NULL;
    }
    fclose(maps);
}

void talp_role_settle(void) {
    talp_process_status status = {.parent = was_started_by_talp_run() ? 0 : getppid()};
    for (int depth = 0; depth < MAX_ANCESTORS && status.parent > 0; depth++) {
        read_marks(status.parent);
        if (!talp_process_read(status.parent, &status))
            break;
    }
    /* What a script without MPI starts is more likely the job than a helper. */
    if (!talp_role_is_interpreter())
        show_mark(APPLICATION_MARK);
}

void talp_role_set_spawned(void) {
    is_spawned = true;
}

bool talp_role_is_spawned(void) {
    return is_spawned;
}

void talp_role_mpi_begin(void) {
    show_mark(RANK_MARK);
}

static bool uses_mpi(void) {
    return TALP_LOAD(talp_world.rank) >= 0;
}

bool talp_role_is_helper(void) {
    return (is_below_application || is_below_rank) && !uses_mpi();
}

talp_name_suffix talp_role_suffix(bool file_is_appended_to) {
    talp_name_suffix suffix = {""};
    if (is_spawned || is_below_rank)
        snprintf(suffix.text, sizeof suffix.text, "_spawned_%d", getpid());
    else if (!uses_mpi() && !file_is_appended_to && talp_launcher_rank() > 0)
        snprintf(suffix.text, sizeof suffix.text, "_rank%d", talp_launcher_rank());
    return suffix;
}

bool talp_role_children_outworked_it(void) {
    double children = cpu_seconds(usage_of(RUSAGE_CHILDREN)) - cpu_seconds(earlier_children);
    return children > cpu_seconds(usage_of(RUSAGE_SELF)) + telling_lead_s;
}

bool talp_role_may_be_driver(bool file_is_appended_to) {
    if (uses_mpi() || !has_run_children())
        return false;
    /* A job under srun is on nobody's account here; but any job may have appended to a table. */
    return talp_role_children_outworked_it() ||
           (talp_role_is_interpreter() && !file_is_appended_to);
}

bool talp_role_did_own_work(void) {
    return !talp_role_is_interpreter() || TALP_ACQUIRE(talp_regions) ||
           cpu_seconds(usage_of(RUSAGE_SELF)) >= own_work_s;
}
