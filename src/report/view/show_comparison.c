/* A comparison for people: the verdict, the regions, and the factors of those that matter most. */
#include <stdlib.h>
#include <string.h>

#include "src/report/view/formats.h"
#include "src/report/view/words.h"

/* Puts the sign before a formatted magnitude, unless that shows as zero. */
static talp_number with_sign(double value, talp_number magnitude) {
    talp_number result;
    bool zero = strpbrk(magnitude.text, "123456789") == NULL;
    snprintf(result.text, sizeof result.text, "%s%.46s", zero ? "" : (value < 0 ? "-" : "+"),
             magnitude.text);
    return result;
}

static talp_number change_of(const talp_change *change, talp_factor_id factor) {
    if (talp_factor_unit(factor) == TALP_UNIT_EFFICIENCY) {
        double difference = talp_change_difference(change, factor);
        return with_sign(difference, talp_format_fixed(fabs(difference), 2));
    }
    double relative = talp_change_relative(change, factor);
    return with_sign(relative, talp_format_percent(fabs(relative)));
}

static talp_number effect_of(const talp_change *change, int factor) {
    double effect = change->effect[factor];
    return isnan(effect) || fabs(effect) < 1
               ? (talp_number){""}
               : with_sign(effect, talp_format_duration(fabs(effect)));
}

static talp_number median_of(const talp_change *change, int side, talp_factor_id factor) {
    return talp_factor_for_people(factor, change->side[side].factor[factor].median);
}

static bool is_on_both_sides(const talp_change *change) {
    return change->side[TALP_BASE].run_count && change->side[TALP_NEW].run_count;
}

static void show_side(talp_view *view, const char *role, const talp_setup *setup) {
    char *others = setup->run_count > 1
                       ? talp_printed(" and %zu more, as medians", setup->run_count - 1)
                       : NULL;
    talp_view_say(view, TALP_STYLE_PLAIN, "%s: %s%s (CPUs %.0f, ranks %.0f, nodes %.0f)", role,
                  setup->runs[0]->label, others ? others : "", setup->cpus, setup->ranks,
                  setup->nodes);
    free(others);
}

static void show_verdict(talp_view *view, const talp_comparison *comparison) {
    if (!talp_gate_is_set(&comparison->gate))
        talp_view_heading(view, "Comparison");
    else if (!comparison->failed_count)
        talp_view_heading(view, "Comparison: passed");
    else
        talp_view_heading(view, "Comparison: FAILED in %zu region%s", comparison->failed_count,
                          comparison->failed_count > 1 ? "s" : "");
    show_side(view, "Base", comparison->side[TALP_BASE].items);
    show_side(view, "New", comparison->side[TALP_NEW].items);
    if (!isnan(comparison->gate.max_drop))
        talp_view_say(view, TALP_STYLE_PLAIN, "No efficiency may fall by more than %g.",
                      comparison->gate.max_drop);
    if (!isnan(comparison->gate.max_slowdown))
        talp_view_say(view, TALP_STYLE_PLAIN, "No region may slow by more than %g%%.",
                      100 * comparison->gate.max_slowdown);
}

static void add_region(talp_sheet *sheet, const talp_change *change) {
    talp_style style = change->failed ? TALP_STYLE_POOR : TALP_STYLE_PLAIN;
    talp_sheet_add(sheet, style, change->name);
    for (int side = 0; side < TALP_SIDE_COUNT; side++)
        talp_sheet_add(sheet, TALP_STYLE_PLAIN, median_of(change, side, TALP_FACTOR_ELAPSED).text);
    talp_sheet_add(sheet, style, change_of(change, TALP_FACTOR_ELAPSED).text);
    talp_sheet_addf(sheet, TALP_STYLE_PLAIN, "%s to %s",
                    median_of(change, TALP_BASE, TALP_FACTOR_PARALLEL_EFF).text,
                    median_of(change, TALP_NEW, TALP_FACTOR_PARALLEL_EFF).text);
    if (change->status == TALP_CHANGE_NEGLIGIBLE)
        talp_sheet_add(sheet, TALP_STYLE_DIM, "(negligible)");
    else
        talp_sheet_add(sheet, TALP_STYLE_PLAIN,
                       change->cause < 0 ? "" : talp_factors[change->cause].cause);
}

static void show_regions(talp_view *view, const talp_comparison *comparison) {
    talp_sheet sheet = {.columns = "lrrrrl"};
    talp_sheet_add_headings(
        &sheet, (const char *[]){"Region", "Base", "New", "Change", "Efficiency", "Main cause"});
    size_t left_out = 0;
    for (size_t at = 0; at < comparison->change_count; at++) {
        const talp_change *change = &comparison->changes[at];
        if (is_on_both_sides(change) && change->shown)
            add_region(&sheet, change);
        else
            left_out += is_on_both_sides(change);
    }
    if (sheet.count > strlen(sheet.columns))
        talp_view_heading(view, "Regions");
    talp_view_table(view, &sheet);
    talp_view_left_out(view, left_out);
}

static void show_one_sided(talp_view *view, const talp_comparison *comparison,
                           talp_change_status status, const char *title) {
    int side = status == TALP_CHANGE_MISSING ? TALP_BASE : TALP_NEW;
    talp_sheet sheet = {.columns = "lr"};
    talp_sheet_add_headings(&sheet, (const char *[]){"Region", "Time"});
    for (size_t at = 0; at < comparison->change_count; at++) {
        const talp_change *change = &comparison->changes[at];
        if (change->status != status)
            continue;
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, change->name);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, median_of(change, side, TALP_FACTOR_ELAPSED).text);
    }
    if (sheet.count > strlen(sheet.columns))
        talp_view_heading(view, "%s", title);
    talp_view_table(view, &sheet);
}

static void say_cause(talp_view *view, const talp_change *change) {
    if (change->cause < 0)
        return;
    double difference = talp_change_difference(change, TALP_FACTOR_ELAPSED);
    talp_view_say(view, TALP_STYLE_PLAIN, "%s %s. Main cause: %s, with %s.",
                  talp_format_duration(fabs(difference)).text, difference > 0 ? "slower" : "faster",
                  talp_factors[change->cause].cause, effect_of(change, change->cause).text);
}

static void show_factors(talp_view *view, const talp_change *change) {
    talp_view_heading(view, "Region %s", change->name);
    say_cause(view, change);
    if (view->drawings)
        view->drawings->effects(view, change);
    talp_sheet sheet = {.columns = "lrlrlrrl"};
    talp_sheet_add_headings(
        &sheet, (const char *[]){"Factor", "Base", "", "New", "", "Change", "Effect", ""});
    for (talp_factor_id factor = 0; factor < TALP_FACTOR_COUNT; factor++) {
        if (!talp_factor_matters(factor, change->side, TALP_SIDE_COUNT))
            continue;
        int depth = talp_factors[factor].depth;
        talp_sheet_add_indented(&sheet, depth ? depth - 1 : 0, talp_factors[factor].label);
        for (int side = 0; side < TALP_SIDE_COUNT; side++)
            talp_sheet_add_range(&sheet, &view->page, &change->side[side], factor);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, change_of(change, factor).text);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, effect_of(change, (int)factor).text);
        talp_sheet_add(&sheet, TALP_STYLE_POOR, change->exceeds[factor] ? "FAIL" : "");
    }
    talp_view_table(view, &sheet);
}

void talp_show_comparison(talp_view *view, const talp_comparison *comparison) {
    show_verdict(view, comparison);
    if (view->drawings)
        view->drawings->changes(view, comparison);
    show_regions(view, comparison);
    show_one_sided(view, comparison, TALP_CHANGE_MISSING, "Missing from the new run");
    show_one_sided(view, comparison, TALP_CHANGE_ADDED, "Only in the new run");
    for (size_t at = 0; at < comparison->change_count; at++) {
        const talp_change *change = &comparison->changes[at];
        if (is_on_both_sides(change) &&
            (at == 0 || change->failed || (comparison->by_request && change->shown)))
            show_factors(view, change);
    }
    if (comparison->unchecked_count)
        talp_view_note(view,
                       "Not compared: efficiencies that the base measured and the new run did "
                       "not (regions: %zu).",
                       comparison->unchecked_count);
    if (comparison->mixed_formulas)
        talp_view_note(view, "DLB measured only some of these runs. Its formulas differ "
                             "from talp's, so efficiencies can differ for that alone.");
    talp_view_warnings(view, comparison->side, TALP_SIDE_COUNT);
}
