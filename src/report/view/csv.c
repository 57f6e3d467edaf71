/* Runs, studies and comparisons as CSV; doc/talp-report.md gives the layouts. */
#include "output/escape.h"
#include "output/writers.h"
#include "src/report/view/formats.h"
#include "src/report/view/words.h"

void talp_csv_runs(talp_view *view, const talp_runs *runs, const talp_selection *selection) {
    FILE *out = view->page.out;
    bool with_replay = false;
    talp_row whole;
    for (size_t at = 0; at < runs->count; at++)
        with_replay |=
            talp_run_whole(&runs->items[at], &whole) && !isnan(whole.value[TALP_F_IDEAL_TIME]);
    for (size_t at = 0; at < runs->count; at++) {
        talp_excerpt excerpt = talp_excerpt_of(selection, &runs->items[at]);
        view->page.failed |= !talp_write_csv_regions(out, &excerpt.report, at == 0, with_replay);
        talp_profile_free(excerpt.copy);
    }
}

static void put_range(FILE *out, const talp_region_stats *figures, talp_factor_id factor) {
    const talp_range *range = &figures->factor[factor];
    fprintf(out, ",%s,%s,%s", talp_factor_for_machines(factor, range->median).text,
            talp_factor_for_machines(factor, range->min).text,
            talp_factor_for_machines(factor, range->max).text);
}

static void put_column(FILE *out, const talp_study *study, const talp_study_region *region,
                       size_t at) {
    const talp_setup *setup = &study->setups.items[at];
    const talp_region_stats *column = &region->columns[at];
    for (talp_factor_id factor = 0; column->run_count && factor < TALP_FACTOR_COUNT; factor++) {
        if (talp_factor_is_absent(factor, column, 1))
            continue;
        talp_put_csv(out, region->name);
        fprintf(out, ",%s,%.0f,%.0f,%.0f,%zu,%s", talp_scaling_names[study->scaling], setup->cpus,
                setup->ranks, setup->nodes, column->run_count, talp_factor_key(factor));
        put_range(out, column, factor);
        fputc('\n', out);
    }
}

void talp_csv_study(talp_view *view, const talp_study *study) {
    FILE *out = view->page.out;
    fputs("region,scaling,numCpus,numMpiRanks,numNodes,numRuns,metric,median,min,max\n", out);
    for (size_t region = 0; region < study->region_count; region++)
        for (size_t at = 0; at < study->setups.count; at++)
            put_column(out, study, &study->regions[region], at);
}

void talp_csv_comparison(talp_view *view, const talp_comparison *comparison) {
    FILE *out = view->page.out;
    fputs("region,status,metric,base,baseMin,baseMax,new,newMin,newMax,change,effect,isCause,"
          "failed\n",
          out);
    for (size_t at = 0; at < comparison->change_count; at++) {
        const talp_change *change = &comparison->changes[at];
        for (talp_factor_id factor = 0; change->shown && factor < TALP_FACTOR_COUNT; factor++) {
            if (talp_factors[factor].kind != TALP_FACTOR_MEASURED ||
                talp_factor_is_absent(factor, change->side, TALP_SIDE_COUNT))
                continue;
            talp_put_csv(out, change->name);
            fprintf(out, ",%s,%s", talp_change_status_names[change->status],
                    talp_factor_key(factor));
            for (int side = 0; side < TALP_SIDE_COUNT; side++)
                put_range(out, &change->side[side], factor);
            fprintf(out, ",%s,%s,%d,%d\n",
                    talp_factor_for_machines(factor, talp_change_difference(change, factor)).text,
                    talp_format_integer(change->effect[factor]).text, change->cause == (int)factor,
                    change->exceeds[factor]);
        }
    }
}
