#include <stdlib.h>

#include "output/page.h"
#include "output/summary_saved.h"
#include "saved/file.h"
#include "src/report/findings/kinds.h"

/* A smaller share of the elapsed time is no finding. */
#define LEAST_GAIN 0.02

const char *const talp_verdict_names[] = {"healthy", "inefficient", "unknown"};

static const struct {
    const char *key;
    const char *title;
    talp_describer *describe;
} kinds[TALP_LOSS_COUNT] = {
    [TALP_LOSS_PLACEMENT] = {"placement", "Threads share CPUs", talp_describe_placement},
    [TALP_LOSS_WITHIN_NODES] = {"imbalanceWithinNodes", "Load imbalance between ranks",
                                talp_describe_within_nodes},
    [TALP_LOSS_BETWEEN_NODES] = {"imbalanceBetweenNodes", "Load imbalance between nodes",
                                 talp_describe_between_nodes},
    [TALP_LOSS_COMMUNICATION] = {"communication", "Communication", talp_describe_communication},
    [TALP_LOSS_SERIALIZATION] = {"serialization", "Ranks wait for each other's work",
                                 talp_describe_serialization},
    [TALP_LOSS_TRANSFER] = {"transfer", "Data transfer", talp_describe_transfer},
    [TALP_LOSS_POLLING] = {"polling", "Polling", talp_describe_polling},
    [TALP_LOSS_IO] = {"mpiIo", "MPI I/O", talp_describe_io},
    [TALP_LOSS_SERIAL] = {"serialCode", "Serial code", talp_describe_serial},
    [TALP_LOSS_UNEVEN_THREADS] = {"unevenThreads", "Uneven work between threads",
                                  talp_describe_uneven_threads},
    [TALP_LOSS_FINE_GRAIN] = {"fineGrain", "OpenMP work in too small pieces",
                              talp_describe_fine_grain},
    [TALP_LOSS_LOCKS] = {"locks", "Threads queue for locks", talp_describe_locks},
    [TALP_LOSS_IDLE_GPU] = {"idleGpu", "Idle GPU", talp_describe_idle_gpu},
    [TALP_LOSS_GPU_COPIES] = {"gpuCopies", "Time lost to GPU copies", talp_describe_gpu_copies},
    [TALP_LOSS_UNEVEN_GPUS] = {"unevenGpus", "Uneven work between GPUs", talp_describe_uneven_gpus},
};

static void add_findings(const talp_case *subject, talp_diagnosis *diagnosis) {
    bool told[TALP_LOSS_COUNT] = {false};
    while (diagnosis->finding_count < TALP_MAX_FINDINGS) {
        int next = -1;
        for (int kind = 0; kind < TALP_LOSS_COUNT; kind++)
            if (!told[kind] && subject->gain[kind] >= LEAST_GAIN * diagnosis->elapsed_ns &&
                (next < 0 || subject->gain[kind] > subject->gain[next]))
                next = kind;
        if (next < 0)
            return;
        told[next] = true;
        talp_finding *finding = &diagnosis->findings[diagnosis->finding_count++];
        *finding = (talp_finding){.kind = kinds[next].key,
                                  .title = talp_printed("%s", kinds[next].title),
                                  .gain_ns = subject->gain[next],
                                  .rank = NAN,
                                  .node = NAN};
        kinds[next].describe(&(talp_draft){subject, subject->loss[next], finding, diagnosis});
    }
}

/* POP's threshold of 0.8, as the colours have it. */
static bool is_good(double efficiency) {
    return talp_style_of_efficiency(efficiency) == TALP_STYLE_GOOD;
}

static void summarise_losses(talp_diagnosis *diagnosis) {
    double gain = 0;
    for (size_t at = 0; at < diagnosis->finding_count; at++)
        gain += diagnosis->findings[at].gain_ns;
    if (diagnosis->finding_count)
        talp_append(&diagnosis->summary, "The findings below could save up to %s of its %s.",
                    AS_TIME(gain), AS_TIME(diagnosis->elapsed_ns));
    else
        talp_append(&diagnosis->summary, "The file does not tell why.");
}

static void judge(const talp_case *subject, talp_diagnosis *diagnosis) {
    const double *value = subject->region.value;
    char **summary = &diagnosis->summary;
    /* A host that waits for a busy GPU has nothing to fix. */
    bool by_gpu = !isnan(value[TALP_F_GPU_PARALLEL_EFF]);
    talp_field_id judged = by_gpu ? TALP_F_GPU_PARALLEL_EFF : TALP_F_PARALLEL_EFF;
    /* With one runtime unmeasured, the other's efficiency is the most that the whole can be. */
    bool complete = !isnan(value[judged]);
    double efficiency = complete
                            ? value[judged]
                            : fmin(value[TALP_F_MPI_PARALLEL_EFF], value[TALP_F_OMP_PARALLEL_EFF]);
    double on_cpus = by_gpu ? 1 : 1 - subject->gain[TALP_LOSS_PLACEMENT] / diagnosis->elapsed_ns;
    diagnosis->verdict = !isnan(efficiency) && !is_good(efficiency * on_cpus)
                             ? TALP_VERDICT_INEFFICIENT
                         : complete ? TALP_VERDICT_HEALTHY
                                    : TALP_VERDICT_UNKNOWN;
    static const char *const words[] = {"Healthy", "Inefficient", "No verdict"};
    talp_append(summary, "%s: ", words[diagnosis->verdict]);
    if (subject->is_global)
        talp_append(summary, "the run's");
    else
        talp_append(summary, "in region %s,", diagnosis->region);
    if (by_gpu)
        talp_append(summary, " GPU");
    if (isnan(efficiency))
        talp_append(summary, " parallel efficiency was not measured.");
    else
        talp_append(summary, " parallel efficiency is %s%s, %s.", complete ? "" : "at most ",
                    AS_EFFICIENCY(efficiency),
                    diagnosis->verdict == TALP_VERDICT_UNKNOWN ? "and the rest was not measured"
                    : diagnosis->verdict == TALP_VERDICT_INEFFICIENT && is_good(efficiency)
                        ? "but only because waiting for a CPU counts as work"
                        : "where 0.80 or more is good");

    if (diagnosis->verdict == TALP_VERDICT_INEFFICIENT) {
        add_findings(subject, diagnosis);
        summarise_losses(diagnosis);
    } else if (diagnosis->verdict == TALP_VERDICT_HEALTHY) {
        talp_append(summary, value[TALP_F_CPUS] == 1 && !by_gpu
                                 ? "On one CPU, though, there is little to lose."
                                 : "To go faster, speed up the computation itself.");
    }
}

/* The efficiencies compare ranks, so they need all of them, over the same stretch of the run. */
static bool explain_lack_of_figures(const talp_run *run, talp_diagnosis *diagnosis) {
    talp_row missing;
    double gap = talp_saved_gap_ns(run->profile, diagnosis->region);
    if (talp_profile_lookup(run->profile, TALP_T_STATES, 0,
                            talp_saved_state_names[TALP_SAVED_MISSING], &missing))
        talp_append(&diagnosis->summary,
                    "No verdict: the figures of some ranks are missing, and the others' waits for "
                    "them would look like communication.");
    else if (gap > 0)
        talp_append(&diagnosis->summary,
                    "No verdict: the ranks' figures end up to %s apart, which would look like load "
                    "imbalance or communication.",
                    AS_TIME(gap));
    return diagnosis->summary != NULL;
}

static bool choose_region(const talp_run *run, const talp_selection *selection, talp_row *region) {
    if (!selection->pattern_count)
        return talp_run_whole(run, region);
    talp_selection longest = {.patterns = selection->patterns,
                              .pattern_count = selection->pattern_count};
    talp_run only = *run;
    talp_region_list list = talp_select_regions(&longest, &(talp_runs){&only, 1}, 1);
    bool found = list.count && talp_run_region(run, list.names[0], region);
    free(list.names);
    return found;
}

talp_diagnosis talp_diagnose(const talp_run *run, const talp_selection *selection) {
    talp_diagnosis diagnosis = {.verdict = TALP_VERDICT_UNKNOWN, .elapsed_ns = NAN};
    talp_row region;
    if (!choose_region(run, selection, &region)) {
        talp_append(&diagnosis.summary, "No verdict: the run has no region to judge.");
        return diagnosis;
    }
    diagnosis.region = region.texts[0];
    diagnosis.elapsed_ns = region.value[TALP_F_ELAPSED];
    talp_case subject;
    talp_case_open(&subject, run, &region);
    if (!explain_lack_of_figures(run, &diagnosis))
        judge(&subject, &diagnosis);
    talp_add_caveats(&subject, &diagnosis);
    return diagnosis;
}

void talp_diagnosis_free(talp_diagnosis *diagnosis) {
    for (size_t at = 0; at < diagnosis->finding_count; at++) {
        talp_finding *finding = &diagnosis->findings[at];
        free(finding->title);
        free(finding->evidence);
        free(finding->who);
        free(finding->advice);
        free(finding->region);
        free(finding->place);
    }
    while (diagnosis->caveat_count)
        free(diagnosis->caveats[--diagnosis->caveat_count]);
    free(diagnosis->caveats);
    free(diagnosis->summary);
    *diagnosis = (talp_diagnosis){0};
}
