/* What the job held and did not work with: time before and after the run, and CPUs. */
#include <string.h>

#include "metrics/job.h"
#include "src/report/factors.h"
#include "src/report/findings/kinds.h"

/* Of the start-up's time: what makes a cause the main one. */
#define MUCH 0.4

static double time_outside_global(const talp_case *subject, const talp_row *file) {
    (void)subject;
    return file->value[TALP_F_BACKGROUND_IO];
}

/* Returns the time per process in files that Global's I/O lacks. */
static double tell_files(talp_draft *draft, double outside) {
    const talp_case *subject = draft->subject;
    talp_finding *finding = draft->finding;
    double time = (talp_table_sum(subject->run->profile, TALP_T_FILES, TALP_F_BACKGROUND_IO) -
                   fmax(subject->job.value[TALP_F_OTHER_IO], 0)) /
                  subject->region.value[TALP_F_PROCESSES];
    talp_row file;
    if (!(time >= 0.1 * outside) ||
        talp_find_greatest(subject, TALP_T_FILES, time_outside_global, &file) <= 0)
        return 0;
    talp_append(&finding->evidence, "File calls take %s of it on each process", AS_TIME(time));
    if (*file.texts[1]) {
        finding->file = file.texts[1];
        talp_append(&finding->evidence, ", above all on %s", finding->file);
    }
    talp_append(&finding->evidence, ".");
    return time;
}

void talp_describe_startup(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    const double *job = subject->job.value;
    talp_finding *finding = draft->finding;
    bool has_mpi = subject->region.value[TALP_F_RANKS] > 0;
    double before = fmax(job[TALP_F_STARTUP], 0);
    double after = fmax(job[TALP_F_SHUTDOWN], 0);
    const char *start = has_mpi ? "before MPI_Init returns" : "before measuring begins";
    const char *end = has_mpi ? "after MPI_Finalize is called" : "after measuring ends";
    finding->place = before >= after ? start : end;
    talp_append(&finding->who, "%s pass %s, and %s %s.", AS_TIME(before), start, AS_TIME(after),
                end);
    talp_append(&finding->evidence, "The job holds its CPUs for %s, and runs for %s of that.",
                AS_TIME(subject->span_ns), AS_TIME(subject->region.value[TALP_F_ELAPSED]));
    double busy = job[TALP_F_STARTUP_CPU] / subject->region.value[TALP_F_PROCESSES] / before;
    if (before >= after && isfinite(busy))
        talp_append(&finding->evidence, "A process is on a CPU for %s of the start-up.",
                    AS_PERCENT(busy));
    const char *advice =
        tell_files(draft, before + after) >= MUCH * (before + after)
            ? "Open fewer files there: put libraries and Python packages on a local disk or into "
              "an image, and let one rank read the input and broadcast it."
        : before < after ? "Move the final work to where all CPUs share it, or into a smaller job."
        : busy >= MUCH   ? "Do the set-up once and store its result, share it among the ranks, or "
                           "do more work in each run."
                         : "The processes wait: for a sleep, for each other in MPI_Init, or for "
                           "their libraries to load. Time an empty program on the same nodes to "
                           "tell which, and do more work in each run.";
    talp_append(&finding->advice, "%s", advice);
    if (has_mpi && (before < after || busy >= MUCH))
        talp_append(&finding->advice,
                    "To have that work measured and its functions named, call %s.",
                    before < after ? "MPI_Finalize after it" : "MPI_Init before it");
}

void talp_describe_unused(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    const talp_bill *bill = &subject->bill;
    const double *value = subject->region.value;
    talp_finding *finding = draft->finding;
    const char *source = subject->job.texts[TALP_JOB_ALLOCATED_BY];
    const char *hosts = subject->job.texts[TALP_JOB_HOSTS];
    double idle = bill->line[TALP_BILL_UNUSED] / value[TALP_F_ELAPSED];
    double needed = talp_cpus_in_use(bill, &subject->region);
    finding->place = *hosts ? hosts : NULL;
    talp_append(&finding->who, "On average, %s of the job's %s CPUs%s%s have no thread to run.",
                talp_format_fixed(idle, 1).text, AS_COUNT(bill->cpus), *hosts ? " on " : "", hosts);
    if (bill->background_io >= 0.05 * value[TALP_F_ELAPSED])
        talp_append(&finding->who,
                    "Another %s make file calls in the background, which hold up nothing.",
                    talp_format_fixed(bill->background_io / value[TALP_F_ELAPSED], 1).text);
    if (strcmp(source, TALP_ALLOCATED_BY_USE) == 0) {
        talp_append(
            &finding->evidence,
            "Up to %s threads or processes are busy at once, but only for part of the time.",
            AS_COUNT(bill->cpus));
        talp_append(
            &finding->advice,
            "Share out the parts of the program that run on fewer, or use fewer throughout.");
        return;
    }
    double processes = value[TALP_F_PROCESSES];
    double threads = fmax(subject->job.value[TALP_F_TEAM_CPUS], processes);
    talp_append(&finding->evidence, "%s %s CPUs, and it runs %s process%s with %s thread%s in all",
                strcmp(source, TALP_ALLOCATED_BY_FLAG) == 0 ? "--talp-cpus gives the job"
                                                            : "The batch system gave the job",
                AS_COUNT(bill->cpus), AS_COUNT(processes), processes == 1 ? "" : "es",
                AS_COUNT(threads), talp_plural(threads));
    talp_append(&finding->evidence,
                bill->of_other_threads[TALP_BILL_COMPUTING] > 0.1 * value[TALP_F_ELAPSED]
                    ? ", besides children and threads outside OpenMP."
                    : ".");
    if (needed < bill->cpus)
        talp_append(&finding->advice, "Ask for %s CPU%s, which takes as long and costs less.",
                    AS_COUNT(needed), talp_plural(needed));
    talp_append(&finding->advice,
                "%s them all: start more ranks (srun, mpirun -n) or threads (OMP_NUM_THREADS). The "
                "gain needs the program to scale.",
                needed < bill->cpus ? "Or use" : "Use");
}
