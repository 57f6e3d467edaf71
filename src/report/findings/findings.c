#include "src/report/findings/findings.h"

#include <stdlib.h>

#include "output/number.h"

const char *const talp_verdict_names[] = {"healthy", "inefficient", "unknown"};

static const struct {
    const char *kind;
    const char *title;
    talp_field_id efficiency;
    const char *advice;
} kinds[TALP_MAX_FINDINGS] = {
    {"communication", "Communication", TALP_F_MPI_COMMUNICATION_EFF, "Send fewer messages."},
    {"imbalance", "Load imbalance between ranks", TALP_F_MPI_BALANCE, "Share the work evenly."},
    {"fineOpenMp", "OpenMP overhead", TALP_F_OMP_SCHEDULING_EFF, "Use larger parallel regions."},
    {"unevenOpenMp", "Uneven OpenMP work", TALP_F_OMP_BALANCE, "Try a dynamic schedule."},
    {"serial", "Serial code", TALP_F_OMP_SERIALIZATION_EFF, "Run fewer threads per rank."},
};

static int by_gain(const void *left, const void *right) {
    double one = ((const talp_finding *)left)->gain_ns;
    double other = ((const talp_finding *)right)->gain_ns;
    return (one < other) - (one > other);
}

talp_diagnosis talp_diagnose(const talp_run *run, const talp_selection *selection) {
    (void)selection;
    talp_row row;
    talp_diagnosis diagnosis = {.verdict = TALP_VERDICT_UNKNOWN, .elapsed_ns = NAN};
    if (!talp_run_whole(run, &row) || isnan(row.value[TALP_F_PARALLEL_EFF])) {
        diagnosis.summary = talp_printed("Too little was measured to judge this run.");
        return diagnosis;
    }
    bool healthy = row.value[TALP_F_PARALLEL_EFF] >= 0.8;
    diagnosis.verdict = healthy ? TALP_VERDICT_HEALTHY : TALP_VERDICT_INEFFICIENT;
    diagnosis.region = row.texts[0];
    diagnosis.elapsed_ns = row.value[TALP_F_ELAPSED];
    diagnosis.summary =
        talp_printed("%s: %s of the CPU time was useful.", healthy ? "Healthy" : "Inefficient",
                     talp_format_percent(row.value[TALP_F_PARALLEL_EFF]).text);
    double left = diagnosis.elapsed_ns;
    for (int at = 0; !healthy && at < TALP_MAX_FINDINGS; at++) {
        double efficiency = row.value[kinds[at].efficiency];
        if (!(efficiency < 0.95))
            continue;
        diagnosis.findings[diagnosis.finding_count++] =
            (talp_finding){.kind = kinds[at].kind,
                           .title = talp_printed("%s", kinds[at].title),
                           .gain_ns = left * (1 - efficiency),
                           .evidence = talp_printed("Its efficiency is %.2f.", efficiency),
                           .advice = talp_printed("%s", kinds[at].advice),
                           .rank = NAN,
                           .node = NAN};
        left *= efficiency;
    }
    qsort(diagnosis.findings, diagnosis.finding_count, sizeof *diagnosis.findings, by_gain);
    return diagnosis;
}

void talp_diagnosis_free(talp_diagnosis *diagnosis) {
    for (size_t at = 0; at < diagnosis->finding_count; at++) {
        free(diagnosis->findings[at].title);
        free(diagnosis->findings[at].evidence);
        free(diagnosis->findings[at].advice);
    }
    free(diagnosis->summary);
}
