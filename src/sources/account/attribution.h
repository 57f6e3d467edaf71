/* When to read a thread's times, and which stretch gets what a reading finds. Pure arithmetic, in
 * integer nanoseconds.
 *
 * Readings are taken as stretches end, as often as a thousandth of the thread's time pays for. If
 * more time is missing since the last reading than the earlier stretches can hold, the one that
 * ends now has it: that is evidence. Any other missing time goes into a pool. From time to time a
 * burst of readings measures a few short stretches one by one, and each piece of evidence draws its
 * share from the pool. So totals are exact, and their division is a sample. While readings find
 * next to nothing to divide, they are a quarter as frequent. */
#ifndef TALP_ACCOUNT_ATTRIBUTION_H
#define TALP_ACCOUNT_ATTRIBUTION_H

#include "src/core/charges.h"

enum { TALP_KERNEL_KINDS = TALP_CHARGE_STOPPED };

/* The time between two readings. */
typedef struct {
    int64_t length;
    int64_t last;           /* the part of it in the stretch that ends now */
    bool is_useful;         /* that stretch */
    struct talp_path *path; /* where that stretch is, if it is useful */
    int64_t faults;         /* page faults, in a burst; otherwise 0 */
    int64_t tick;           /* the grain of system time */
    bool is_sampled;        /* so that system time may be left to kernel_samples.h */
    int64_t found[TALP_KERNEL_KINDS];
} talp_interval;

typedef struct {
    int64_t amount;
    /* Of the recent past. */
    int64_t added;
    int64_t evidence;
    int64_t useful_evidence;
    int pieces;
    int useful_pieces;
    /* The path with most of the useful evidence, by majority vote. */
    struct talp_path *path;
    int64_t lead;
} talp_pool;

/* Begins as zeros. */
typedef struct {
    talp_pool pool[TALP_KERNEL_KINDS];
    int64_t recent_length;
    int64_t recent_useful;
    int64_t expects_long_for; /* since a long stretch was seen */
    /* Of recent intervals in which none was expected. */
    int64_t short_length;
    int64_t short_found[TALP_KERNEL_KINDS];
    int64_t calm; /* grows with time, and shrinks with what is found */
    int64_t debt; /* the run time that past readings have yet to be paid from */
    int64_t usual_price;
    bool is_pausing; /* between bursts */
    uint32_t random;
} talp_attribution;

/* Whether so much time off a CPU proves that the last stretch had some. */
bool talp_interval_proves(const talp_attribution *state, const talp_interval *interval,
                          int64_t missing);

/* Gives what to charge to the stretch that ends now: nothing unless it is useful. Returns the
 * system time that it leaves to the samples. */
int64_t talp_attribute(talp_attribution *state, const talp_interval *interval,
                       int64_t charged[TALP_KERNEL_KINDS]);

/* Takes back system time that the samples cannot account for. */
void talp_attribution_add_system(talp_attribution *state, int64_t ns);

/* Empties a pool, and returns the part that was probably useful time, in the pool's `path`. */
int64_t talp_attribution_drain(talp_attribution *state, talp_charge_kind kind);

/* 0 if a reading is worth its cost, so long after the last and at the end of such a stretch.
 * Otherwise the time until it is to be asked again. */
int64_t talp_attribution_postpone(talp_attribution *state, int64_t length, int64_t last);

/* After a reading that cost this much, and came so long after the last: the time to the next. */
int64_t talp_attribution_wait(talp_attribution *state, int64_t length, int64_t cost);

enum { TALP_LONGEST_WAIT_NS = 100000000 };

#endif
