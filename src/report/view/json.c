/* Runs, studies and comparisons as JSON; doc/talp-report.md gives the layouts. */
#include <stdlib.h>

#include "output/escape.h"
#include "output/writers.h"
#include "src/report/view/findings.h"
#include "src/report/view/formats.h"
#include "src/report/view/words.h"

typedef struct {
    const talp_run *run;
    const talp_selection *selection;
} appendix;

static void append_findings(talp_document *document, const void *context) {
    const appendix *of = context;
    talp_put_findings(document, of->run, of->selection);
}

void talp_json_runs(talp_view *view, const talp_runs *runs, const talp_selection *selection) {
    FILE *out = view->page.out;
    if (runs->count > 1)
        fputs("[\n", out);
    for (size_t at = 0; at < runs->count; at++) {
        talp_excerpt excerpt = talp_excerpt_of(selection, &runs->items[at]);
        excerpt.report.append = append_findings;
        excerpt.report.append_context = &(appendix){&runs->items[at], selection};
        fputs(at ? ",\n" : "", out);
        view->page.failed |= !talp_write_json(out, &excerpt.report);
        talp_profile_free(excerpt.copy);
    }
    if (runs->count > 1)
        fputs("]\n", out);
}

static void put_number(FILE *out, const char *prefix, talp_number number) {
    fprintf(out, "%s%s", prefix, *number.text ? number.text : "null");
}

static void put_text(FILE *out, const char *prefix, const char *text) {
    fputs(prefix, out);
    if (text)
        talp_put_json(out, text);
    else
        fputs("null", out);
}

static void put_flag(FILE *out, const char *prefix, bool flag) {
    fprintf(out, "%s%s", prefix, flag ? "true" : "false");
}

static void put_opening(FILE *out, const char *report) {
    fprintf(out,
            "{\n  \"generator\": \"talp-report " TALP_VERSION_STRING "\",\n"
            "  \"formatVersion\": %d,\n  \"report\": \"%s\"",
            TALP_FORMAT_VERSION, report);
}

static void put_setup(FILE *out, const char *prefix, const talp_setup *setup) {
    fprintf(out, "%s{\"numCpus\": %.0f, \"numMpiRanks\": %.0f, \"numNodes\": %.0f, \"runs\": [",
            prefix, setup->cpus, setup->ranks, setup->nodes);
    for (size_t at = 0; at < setup->run_count; at++)
        put_text(out, at ? ", " : "", setup->runs[at]->label);
    fputs("]}", out);
}

static void put_range(FILE *out, const talp_region_stats *figures, talp_factor_id factor) {
    const talp_range *range = &figures->factor[factor];
    if (isnan(range->median)) {
        fputs("null", out);
        return;
    }
    put_number(out, "{\"median\": ", talp_factor_for_machines(factor, range->median));
    put_number(out, ", \"min\": ", talp_factor_for_machines(factor, range->min));
    put_number(out, ", \"max\": ", talp_factor_for_machines(factor, range->max));
    fputc('}', out);
}

static void put_column(FILE *out, const talp_region_stats *column) {
    fprintf(out, "      {\n        \"numRuns\": %zu", column->run_count);
    for (talp_factor_id factor = 0; factor < TALP_FACTOR_COUNT; factor++) {
        if (talp_factor_is_absent(factor, column, 1))
            continue;
        fprintf(out, ",\n        \"%s\": ", talp_factor_key(factor));
        put_range(out, column, factor);
    }
    fputs("\n      }", out);
}

void talp_json_study(talp_view *view, const talp_study *study) {
    FILE *out = view->page.out;
    put_opening(out, "scaling");
    put_text(out, ",\n  \"scaling\": ", talp_scaling_names[study->scaling]);
    char *reason = talp_study_reason(study);
    put_text(out, ",\n  \"reason\": ", reason);
    free(reason);
    fputs(",\n  \"setups\": [", out);
    for (size_t at = 0; at < study->setups.count; at++)
        put_setup(out, at ? ",\n    " : "\n    ", &study->setups.items[at]);
    fputs("\n  ],\n  \"regions\": {", out);
    for (size_t at = 0; at < study->region_count; at++) {
        put_text(out, at ? ",\n    " : "\n    ", study->regions[at].name);
        for (size_t setup = 0; setup < study->setups.count; setup++) {
            fputs(setup ? ",\n" : ": [\n", out);
            put_column(out, &study->regions[at].columns[setup]);
        }
        fputs("\n    ]", out);
    }
    fputs("\n  }\n}\n", out);
}

static void put_change(FILE *out, const talp_change *change) {
    put_text(out, ": {\n      \"status\": ", talp_change_status_names[change->status]);
    put_flag(out, ",\n      \"failed\": ", change->failed);
    put_text(out, ",\n      \"cause\": ",
             change->cause < 0 ? NULL : talp_factor_key((talp_factor_id)change->cause));
    for (talp_factor_id factor = 0; factor < TALP_FACTOR_COUNT; factor++) {
        if (talp_factors[factor].kind != TALP_FACTOR_MEASURED ||
            talp_factor_is_absent(factor, change->side, TALP_SIDE_COUNT))
            continue;
        fprintf(out, ",\n      \"%s\": {\"base\": ", talp_factor_key(factor));
        put_range(out, &change->side[TALP_BASE], factor);
        fputs(", \"new\": ", out);
        put_range(out, &change->side[TALP_NEW], factor);
        put_number(out, ", \"change\": ",
                   talp_factor_for_machines(factor, talp_change_difference(change, factor)));
        put_number(out, ", \"effect\": ", talp_format_integer(change->effect[factor]));
        put_flag(out, ", \"failed\": ", change->exceeds[factor]);
        fputc('}', out);
    }
    fputs("\n    }", out);
}

void talp_json_comparison(talp_view *view, const talp_comparison *comparison) {
    FILE *out = view->page.out;
    put_opening(out, "compare");
    put_setup(out, ",\n  \"base\": ", comparison->side[TALP_BASE].items);
    put_setup(out, ",\n  \"new\": ", comparison->side[TALP_NEW].items);
    put_number(out, ",\n  \"maxDrop\": ", talp_format_real(comparison->gate.max_drop));
    put_number(out, ",\n  \"maxSlowdown\": ", talp_format_real(comparison->gate.max_slowdown));
    put_number(out, ",\n  \"minShare\": ", talp_format_real(comparison->gate.min_share));
    put_flag(out, ",\n  \"failed\": ", comparison->failed_count > 0);
    fputs(",\n  \"regions\": {", out);
    const char *separator = "\n    ";
    for (size_t at = 0; at < comparison->change_count; at++) {
        if (!comparison->changes[at].shown)
            continue;
        put_text(out, separator, comparison->changes[at].name);
        put_change(out, &comparison->changes[at]);
        separator = ",\n    ";
    }
    fputs("\n  }\n}\n", out);
}
