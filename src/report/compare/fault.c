#include "src/report/compare/fault.h"

#include <stdlib.h>
#include <string.h>

#include "src/report/findings/findings.h"

/* Shares of the change. As for a finding, the innermost region with MOST is named, or else the one
 * with the greatest share, from SOME on. */
#define MOST 0.6
#define SOME 0.25
#define NEARLY_ALL 0.9

typedef enum { BY_WORK, BY_MPI, BY_ELAPSED } measure;

static double time_of(const talp_change *change, int side, measure by) {
    if (!change->side[side].run_count)
        return 0;
    double elapsed = talp_change_median(change, side, TALP_FACTOR_ELAPSED);
    double work = fmin(talp_change_outside_mpi(change, side), elapsed);
    return by == BY_WORK ? work : by == BY_MPI ? elapsed - work : elapsed;
}

static double growth_of(const talp_change *change, measure by) {
    return time_of(change, TALP_NEW, by) - time_of(change, TALP_BASE, by);
}

/* 1 if the tree has `inner` below `outer`, 0 if only elsewhere, and -1 if it lacks one of them. */
static int nesting_in(const talp_run *run, const char *inner, const char *outer) {
    bool has_inner = false;
    bool has_outer = false;
    TALP_EACH_RAW_ROW(row, run->profile, TALP_T_TREE) {
        has_outer |= strcmp(row.texts[0], outer) == 0;
        if (strcmp(row.texts[0], inner) != 0)
            continue;
        has_inner = true;
        while (row.number >= 0) {
            talp_profile_get_raw(run->profile, TALP_T_TREE, (size_t)row.number, &row);
            if (strcmp(row.texts[0], outer) == 0)
                return 1;
        }
    }
    return has_inner && has_outer ? 0 : -1;
}

typedef struct {
    const char *name;
    double growth[BY_ELAPSED + 1]; /* in the direction of the whole's change */
    double elapsed;                /* on the slower side */
} candidate;

typedef struct {
    const talp_run *run; /* of the slower side */
    candidate whole;
    candidate *items;
    size_t count;
} candidates;

/* Without a tree, the shorter of two regions that hold the same change is the inner one. */
static bool lies_within(const candidates *all, const candidate *inner, const candidate *outer) {
    if (strcmp(outer->name, TALP_GLOBAL_NAME) == 0)
        return true;
    int nesting = nesting_in(all->run, inner->name, outer->name);
    return nesting < 0 ? inner->elapsed < outer->elapsed : nesting;
}

static candidate candidate_of(const talp_change *change, int slower) {
    candidate made = {.name = change->name, .elapsed = time_of(change, slower, BY_ELAPSED)};
    for (measure by = BY_WORK; by <= BY_ELAPSED; by++)
        made.growth[by] = (slower == TALP_NEW ? 1 : -1) * growth_of(change, by);
    return made;
}

static talp_region_list regions_of(const talp_setup *setup) {
    talp_run first = *setup->runs[0];
    return talp_select_regions(&(talp_selection){0}, &(talp_runs){&first, 1}, 1);
}

/* A region that only one side has may be the other side's under a new name. */
static double time_of_lost_regions(const talp_setup *const setups[TALP_SIDE_COUNT], int slower) {
    talp_region_list list = regions_of(setups[!slower]);
    double lost = 0;
    for (size_t at = 0; at < list.count; at++) {
        talp_row row;
        if (!talp_run_region(setups[slower]->runs[0], list.names[at], &row) &&
            talp_run_region(setups[!slower]->runs[0], list.names[at], &row))
            lost += row.value[TALP_F_ELAPSED];
    }
    free(list.names);
    return lost;
}

static candidates candidates_of(const talp_setup *const setups[TALP_SIDE_COUNT],
                                const talp_change *whole, int slower, talp_scaling scaling) {
    talp_region_list list = regions_of(setups[slower]);
    candidates all = {setups[slower]->runs[0], candidate_of(whole, slower),
                      talp_array(list.count, sizeof *all.items), 0};
    double lost = time_of_lost_regions(setups, slower);
    for (size_t at = 0; at < list.count; at++) {
        if (strcmp(list.names[at], whole->name) == 0 ||
            strcmp(list.names[at], TALP_GLOBAL_NAME) == 0)
            continue;
        talp_change change = talp_change_of(setups, list.names[at], scaling);
        candidate next = candidate_of(&change, slower);
        for (measure by = BY_WORK; by <= BY_ELAPSED && !talp_change_has_both_sides(&change); by++)
            next.growth[by] -= lost;
        /* Time that only moved from work to MPI, or back, did not slow the region. */
        next.growth[BY_MPI] = fmin(next.growth[BY_MPI], next.growth[BY_ELAPSED]);
        double most = fmax(next.growth[BY_WORK], next.growth[BY_ELAPSED]);
        if (next.growth[BY_ELAPSED] > 0 && most >= SOME * SOME * all.whole.growth[BY_ELAPSED] &&
            lies_within(&all, &next, &all.whole))
            all.items[all.count++] = next;
    }
    free(list.names);
    return all;
}

static const candidate *innermost(const candidates *all, measure by, double total, double least) {
    const candidate *best = NULL;
    TALP_EACH(each, all->items, all->count)
        if (each->growth[by] >= least && (!best || each->growth[by] > best->growth[by]))
            best = each;
    if (!best || !(total > 0))
        return NULL;
    double enough = fmin(MOST * fmax(total, best->growth[by]), NEARLY_ALL * best->growth[by]);
    /* Bounded, since regions that recur lie within each other. */
    for (size_t depth = 0; depth < all->count; depth++) {
        const candidate *next = NULL;
        TALP_EACH(each, all->items, all->count)
            if (each != best && each->growth[by] >= enough &&
                (!next || each->growth[by] > next->growth[by]) && lies_within(all, each, best) &&
                !lies_within(all, best, each))
                next = each;
        if (!next)
            break;
        best = next;
    }
    return best;
}

/* A region that waits grows as much as the one that it waits for, so work is asked first. More work
 * on a rank that is not the busiest of the run shows there as communication. */
static void find_region(talp_fault *fault, const talp_setup *const setups[TALP_SIDE_COUNT],
                        int slower, talp_scaling scaling) {
    candidates all = candidates_of(setups, &fault->whole, slower, scaling);
    const double *total = all.whole.growth;
    measure by = fault->whole.cause < 0 ? BY_ELAPSED : BY_WORK;
    const candidate *found;
    if (fault->whole.cause != TALP_FACTOR_MPI_COMMUNICATION_EFF) {
        found = innermost(&all, by, total[by], SOME * total[by]);
    } else if (!(found = innermost(&all, by, total[BY_ELAPSED],
                                   fmax(total[BY_WORK], 0) + MOST * total[BY_MPI]))) {
        by = BY_MPI;
        found = innermost(&all, by, total[by], SOME * total[by]);
    }
    if (found) {
        fault->inner = talp_change_of(setups, found->name, scaling);
        talp_explain_change(&fault->inner, setups);
        fault->inner_growth = growth_of(&fault->inner, by == BY_MPI ? BY_ELAPSED : by);
        fault->is_work = by == BY_WORK;
    }
    free(all.items);
}

static bool is_finding_on(const talp_finding *finding, int cause) {
    static const struct {
        int cause;
        const char *kind;
    } kinds[] = {{TALP_FACTOR_MPI_COMMUNICATION_EFF, "communication"},
                 {TALP_FACTOR_MPI_COMMUNICATION_EFF, "serialization"},
                 {TALP_FACTOR_MPI_COMMUNICATION_EFF, "transfer"},
                 {TALP_FACTOR_MPI_COMMUNICATION_EFF, "polling"},
                 {TALP_FACTOR_MPI_COMMUNICATION_EFF, "mpiIo"},
                 {TALP_FACTOR_MPI_BALANCE, "imbalanceWithinNodes"},
                 {TALP_FACTOR_MPI_BALANCE, "imbalanceBetweenNodes"},
                 {TALP_FACTOR_OMP_SERIALIZATION_EFF, "serialCode"},
                 {TALP_FACTOR_OMP_BALANCE, "unevenThreads"},
                 {TALP_FACTOR_OMP_BALANCE, "locks"},
                 {TALP_FACTOR_OMP_SCHEDULING_EFF, "fineGrain"},
                 {TALP_FACTOR_IO, "fileIo"},
                 {TALP_FACTOR_SYSTEM, "systemTime"},
                 {TALP_FACTOR_BLOCKED, "blocked"}};
    for (size_t at = 0; at < sizeof kinds / sizeof *kinds; at++)
        if (kinds[at].cause == cause && strcmp(kinds[at].kind, finding->kind) == 0)
            return true;
    return false;
}

/* A finding tells where a loss is, not where it grew. So it counts only if most of it is new. */
static void find_place(talp_fault *fault, const talp_run *run) {
    int cause = fault->whole.cause;
    talp_diagnosis diagnosis = talp_diagnose(run, &(talp_selection){0});
    double effect = fabs(fault->whole.effect[cause]);
    const talp_finding *first = NULL;
    double loss = 0;
    for (size_t at = 0; at < diagnosis.finding_count; at++) {
        if (!is_finding_on(&diagnosis.findings[at], cause))
            continue;
        loss += diagnosis.findings[at].gain_ns;
        first = first ? first : &diagnosis.findings[at];
    }
    if (first && first->place && effect >= loss / 2 && first->gain_ns >= SOME * effect)
        fault->place = first->place;
    talp_diagnosis_free(&diagnosis);
}

talp_fault talp_fault_of(const talp_setup *const setups[TALP_SIDE_COUNT], const char *region,
                         talp_scaling scaling) {
    talp_fault fault = {.whole = talp_change_of(setups, region, scaling), .inner.cause = -1};
    talp_explain_change(&fault.whole, setups);
    double relative = talp_change_relative(&fault.whole, TALP_FACTOR_ELAPSED);
    if (scaling != TALP_SCALING_NONE && !(relative > 0)) {
        fault.whole.cause = -1;
        fault.whole.function = NULL;
        return fault;
    }
    if (!(fabs(relative) >= TALP_LEAST_EXPLAINED_CHANGE) || fault.whole.cause == TALP_FACTOR_CPUS)
        return fault;
    int slower = relative > 0 ? TALP_NEW : TALP_BASE;
    find_region(&fault, setups, slower, scaling);
    fault.function = fault.inner.function ? fault.inner.function : fault.whole.function;
    if (!fault.function && fault.whole.cause >= 0 && strcmp(region, TALP_GLOBAL_NAME) == 0)
        find_place(&fault, setups[slower]->runs[0]);
    return fault;
}

bool talp_only_waits(const talp_fault *fault, const talp_change *other) {
    if (!fault->is_work || !talp_change_has_both_sides(other) ||
        strcmp(other->name, fault->whole.name) == 0 || strcmp(other->name, fault->inner.name) == 0)
        return false;
    double growth = growth_of(other, BY_ELAPSED);
    double sign = fault->inner_growth > 0 ? 1 : -1;
    /* What no work accounts for is time in MPI that is really new. */
    double unexplained = sign * growth_of(&fault->whole, BY_ELAPSED) -
                         fmax(sign * growth_of(&fault->whole, BY_WORK), sign * fault->inner_growth);
    return other->cause == TALP_FACTOR_MPI_COMMUNICATION_EFF && sign * growth > 0 &&
           growth_of(other, BY_MPI) / growth >= NEARLY_ALL && unexplained < sign * growth / 2 &&
           fabs(fault->inner_growth) >= fabs(growth) / 2;
}
