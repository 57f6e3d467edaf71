/* Threads that take turns on a CPU. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/findings/kinds.h"

static const struct {
    const char *cause;
    const char *advice;
} oversubscriptions[] = {
    [TALP_OVERSUBSCRIBED] = {"the node has no more",
                             "Keep ranks times OMP_NUM_THREADS within each node's CPUs, or ask the "
                             "batch system for more."},
    [TALP_RANKS_OVERLAP] = {"ranks are bound to the same ones, though the node has enough",
                            "Bind each rank to its own cores: mpirun --bind-to core, or srun "
                            "--cpu-bind=cores. Look for a taskset or numactl in the job script."},
    [TALP_THREADS_OUTNUMBER] = {"a process is bound to fewer CPUs than it has threads",
                                "Give each rank a core for each thread: mpirun --map-by slot:PE=N, "
                                "or srun -c N. Otherwise lower OMP_NUM_THREADS."},
    [TALP_THREADS_OVERLAP] = {"they are pinned to the same ones, though their process has more",
                              "Spread them with OMP_PLACES=cores and OMP_PROC_BIND=spread."},
};

void talp_describe_placement(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    const talp_row *placement = &subject->placement;
    talp_finding *finding = draft->finding;
    double cpus = placement->value[TALP_F_PLACES];
    talp_append(&finding->who, "%s threads take turns on %s CPU%s: %s.",
                AS_COUNT(placement->value[TALP_F_PLACED_THREADS]), AS_COUNT(cpus),
                cpus == 1 ? "" : "s", oversubscriptions[subject->oversubscription].cause);

    const char *ranks = placement->texts[TALP_PLACEMENT_RANKS];
    const char *cpuset = placement->texts[TALP_PLACEMENT_CPUSET];
    talp_append(&finding->place, "CPU%s %s of %s", strpbrk(cpuset, ",-") ? "s" : "", cpuset,
                placement->texts[TALP_PLACEMENT_HOSTNAME]);
    bool has_ranks = subject->region.value[TALP_F_RANKS] > 0;
    if (has_ranks && isdigit((unsigned char)*ranks))
        finding->rank = (double)strtol(ranks, NULL, 10);
    if (has_ranks)
        talp_append(&finding->who, "This affects rank%s %s on %s", strpbrk(ranks, ",-") ? "s" : "",
                    ranks, finding->place);
    else
        talp_append(&finding->who, "They run on %s", finding->place);
    if (placement->value[TALP_F_NODES] > 1)
        talp_append(&finding->who, ", the first of %s such nodes",
                    AS_COUNT(placement->value[TALP_F_NODES]));
    talp_append(&finding->who, ".");

    talp_row queue;
    double share = talp_disturbed_share(subject->run, TALP_RUN_QUEUE, &queue);
    if (isnan(share))
        talp_append(&finding->evidence, "The kernel did not say how long they waited for a CPU, so "
                                        "the gain is estimated from their number.");
    else
        talp_append(&finding->evidence,
                    "Threads were ready to run but had no CPU for up to %s of the time. The "
                    "efficiencies count that as work, or as time in MPI or OpenMP.",
                    AS_PERCENT(share));
    talp_append(&finding->advice, "%s", oversubscriptions[subject->oversubscription].advice);
}
