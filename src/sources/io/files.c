#include "src/sources/io/files.h"

#include <string.h>

#include "metrics/files.h"
#include "src/sources/io/names.h"

enum {
    WAYS = 8,                   /* the rows, or marks, among which a hash may lie */
    IS_CHANGING = TALP_IO_ROWS, /* in a key, while the row's name is being written */
    SHARED_LANE = TALP_IO_OWN_LANES,
    MARKS = 1 << 16,
    CAPTURED_ROWS = 32,
    CALLS_BEFORE_ESTIMATES = 16, /* a file that is met once stands for no others */
};

/* Set by the thread that set IS_CHANGING. */
typedef struct {
    /* What the row's earlier patterns had, less what it has taken from the other files. */
    _Atomic int64_t before[TALP_IO_AMOUNTS];
    _Atomic char name[TALP_IO_NAME_SIZE]; /* the first that had this pattern */
} row_label;

_Atomic talp_io_file talp_io_keys[TALP_IO_ROWS];
talp_io_lane talp_io_lanes[TALP_IO_LANES][TALP_IO_ROWS];
_Atomic unsigned talp_io_taken_lanes;
static row_label labels[TALP_IO_ROWS];

/* Hashes of the names seen lately, so that a file that is opened again is not counted again. */
static _Atomic uint32_t marks[MARKS];

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* The pattern's next letter: a run of digits is one '#'. */
static char take_pattern_letter(const char **name) {
    char letter = *(*name)++;
    if (!is_digit(letter))
        return letter;
    while (is_digit(**name))
        ++*name;
    return '#';
}

talp_io_name_hashes talp_io_hash_name(talp_io_name_hashes so_far, const char *more) {
    while (*more) {
        so_far.pattern = talp_hash_letter(so_far.pattern, is_digit(*more) ? '#' : *more);
        if (!is_digit(*more)) {
            so_far.name = talp_hash_letter(so_far.name, *more++);
            continue;
        }
        do
            so_far.name = talp_hash_letter(so_far.name, *more++);
        while (is_digit(*more));
    }
    return so_far;
}

#define EACH_USED_LANE(lane)                                                           \
    for (unsigned left = TALP_LOAD(talp_io_taken_lanes) | 1U << SHARED_LANE, lane = 0; \
         left && (lane = (unsigned)__builtin_ctz(left), true); left &= left - 1)

static talp_io_sums sums_of(size_t row) {
    talp_io_sums sums = {0};
    EACH_USED_LANE(lane) {
        for (talp_io_amount which = 0; which < TALP_IO_AMOUNTS; which++)
            sums.amount[which] += TALP_LOAD(talp_io_lanes[lane][row].amount[which]);
    }
    return sums;
}

/* Ticks and nanoseconds are added up as they are, which is near enough to pick a cheap row. */
static int64_t time_in(const _Atomic int64_t amount[TALP_IO_AMOUNTS]) {
    return TALP_LOAD(amount[TALP_IO_TIME + TALP_IO_TICKS]) +
           TALP_LOAD(amount[TALP_IO_TIME + TALP_IO_NS]);
}

static int64_t cost_of(size_t row) {
    int64_t cost = -time_in(labels[row].before);
    EACH_USED_LANE(lane) {
        cost += time_in(talp_io_lanes[lane][row].amount);
    }
    return cost;
}

static size_t cheapest_from(size_t first) {
    size_t cheapest = 0;
    int64_t least = INT64_MAX;
    for (size_t row = first ? first : 1; row < first + WAYS; row++) {
        talp_io_file key = TALP_LOAD(talp_io_keys[row]);
        if (!key)
            return row;
        int64_t cost = key & IS_CHANGING ? INT64_MAX : cost_of(row);
        if (cost < least) {
            least = cost;
            cheapest = row;
        }
    }
    return cheapest;
}

static void relabel(size_t row, const char *name) {
    talp_io_sums sums = sums_of(row);
    for (talp_io_amount which = 0; which < TALP_IO_AMOUNTS; which++)
        TALP_RELEASE(labels[row].before[which], sums.amount[which]);
    size_t at = 0;
    do
        TALP_RELEASE(labels[row].name[at], name[at]);
    while (name[at++]);
}

/* The key of the first row that the pattern may have. */
static talp_io_file first_key(uint64_t pattern) {
    talp_io_file no_flags = ~(talp_io_file)(4 * TALP_IO_FIRST_FREE_BIT - TALP_IO_ROWS);
    return (talp_hash_word(0, pattern) | UINT64_C(1) << 63) & no_flags & ~(talp_io_file)(WAYS - 1);
}

TALP_HOT_INLINE talp_io_file find_row(talp_io_file first) {
    const _Atomic talp_io_file *keys = &talp_io_keys[first % TALP_IO_ROWS];
    for (size_t way = 0; way < WAYS; way++)
        if ((TALP_LOAD(keys[way]) & ~(talp_io_file)IS_CHANGING) == first + way)
            return first + way;
    return 0;
}

static talp_io_file find_or_make_row(uint64_t pattern, const char *name) {
    talp_io_file key = first_key(pattern);
    size_t first = key % TALP_IO_ROWS;
    talp_io_file stem = key - first;
    for (int tries = 0; tries < WAYS; tries++) {
        talp_io_file found = find_row(key);
        if (found)
            return found;
        size_t row = cheapest_from(first);
        talp_io_file old = TALP_LOAD(talp_io_keys[row]);
        if (!row || (old & IS_CHANGING) || old == (stem | row) ||
            !atomic_compare_exchange_strong(&talp_io_keys[row], &old, stem | IS_CHANGING | row))
            continue;
        relabel(row, name);
        TALP_RELEASE(talp_io_keys[row], stem | row);
        return stem | row;
    }
    return 0;
}

TALP_HOT_INLINE bool is_new(uint64_t name) {
    uint64_t hash = talp_hash_word(0, name ^ name >> 32);
    uint32_t mark = (uint32_t)(hash >> 32) | 1;
    _Atomic uint32_t *ways = &marks[hash % MARKS / WAYS * WAYS];
    for (int way = 0; way < WAYS; way++) {
        uint32_t found = TALP_LOAD(ways[way]);
        if (!found && atomic_compare_exchange_strong(&ways[way], &found, mark))
            return true;
        if (found == mark)
            return false;
    }
    TALP_STORE(ways[hash % WAYS], mark);
    return true;
}

TALP_HOT_INLINE talp_io_file count_name(talp_io_file file, uint64_t name) {
    if (is_new(name))
        talp_io_row_add(&talp_io_lanes[SHARED_LANE][file % TALP_IO_ROWS], true, TALP_IO_NAMES, 1);
    return file;
}

talp_io_file talp_io_file_hashed(talp_io_name_hashes hashes, const char *name) {
    return count_name(name[0] ? find_or_make_row(hashes.pattern, name) : 0, hashes.name);
}

talp_io_file talp_io_file_named(const char *name) {
    return talp_io_file_hashed(talp_io_hash_name(TALP_IO_NO_NAME, name), name);
}

talp_io_file talp_io_file_if_known(talp_io_name_hashes hashes) {
    talp_io_file file = find_row(first_key(hashes.pattern));
    return file ? count_name(file, hashes.name) : 0;
}

/* The others have never been touched, and take no memory. */
static bool is_used(size_t row) {
    return row == 0 || TALP_LOAD(talp_io_keys[row]);
}

static void add_sums(talp_io_sums *total, const talp_io_sums *added, int sign) {
    for (talp_io_amount which = 0; which < TALP_IO_AMOUNTS; which++)
        total->amount[which] += sign * added->amount[which];
}

talp_io_sums talp_io_files_total(void) {
    talp_io_sums total = {0};
    for (size_t row = 0; row < TALP_IO_ROWS; row++) {
        if (!is_used(row))
            continue;
        talp_io_sums sums = sums_of(row);
        add_sums(&total, &sums, 1);
    }
    return total;
}

double talp_io_sums_ns(const talp_io_sums *sums, talp_io_amount time, const talp_instant *when) {
    return talp_instant_ns(when, (double)sums->amount[time + TALP_IO_TICKS]) +
           (double)sums->amount[time + TALP_IO_NS];
}

double talp_io_sums_background_ns(const talp_io_sums *sums, const talp_instant *when) {
    talp_io_sums both = *sums;
    both.amount[TALP_IO_UNBOOKED_TIME + TALP_IO_TICKS] += sums->amount[TALP_IO_OTHER_TICKS];
    double background = talp_io_sums_ns(&both, TALP_IO_UNBOOKED_TIME, when);
    double all = talp_io_sums_ns(sums, TALP_IO_TIME, when);
    /* An estimate may take too much from the other files, if its thread has ceased to count. */
    return background < 0 ? 0 : background < all ? background : all;
}

static int64_t booked_in(const talp_io_sums *sums, talp_io_unit unit) {
    return sums->amount[TALP_IO_TIME + unit] - sums->amount[TALP_IO_UNBOOKED_TIME + unit] -
           (unit == TALP_IO_TICKS ? sums->amount[TALP_IO_OTHER_TICKS] : 0);
}

static talp_io_sums before_in(size_t row) {
    talp_io_sums before;
    for (talp_io_amount which = 0; which < TALP_IO_AMOUNTS; which++)
        before.amount[which] = TALP_ACQUIRE(labels[row].before[which]);
    return before;
}

void talp_io_file_take_from_others(talp_io_file file, const talp_io_sums *share) {
    size_t row = file % TALP_IO_ROWS;
    _Atomic int64_t *before = labels[row].before;
    talp_io_row_add(&talp_io_lanes[SHARED_LANE][TALP_IO_OTHER_FILES], true, TALP_IO_ESTIMATED_CALLS,
                    share->amount[TALP_IO_CALLS]);
    if (!row || sums_of(row).amount[TALP_IO_CALLS] - TALP_LOAD(before[TALP_IO_CALLS]) <
                    CALLS_BEFORE_ESTIMATES)
        return;
    for (talp_io_amount which = 0; which < TALP_IO_AMOUNTS; which++)
        if (share->amount[which])
            atomic_fetch_sub(&before[which], share->amount[which]);
    atomic_fetch_sub(&before[TALP_IO_ESTIMATED_CALLS], share->amount[TALP_IO_CALLS]);
}

void talp_io_files_restart_global(void) {
    for (size_t row = 0; row < TALP_IO_ROWS; row++) {
        if (!is_used(row))
            continue;
        talp_io_sums before = before_in(row);
        talp_io_sums sums = sums_of(row);
        for (talp_io_unit unit = 0; unit < TALP_IO_UNITS; unit++) {
            talp_io_amount unbooked = TALP_IO_UNBOOKED_TIME + unit;
            talp_io_row_add(&talp_io_lanes[SHARED_LANE][row], true, unbooked,
                            booked_in(&sums, unit));
            atomic_fetch_add(&labels[row].before[unbooked], booked_in(&before, unit));
        }
    }
}

typedef struct {
    talp_io_file key;
    talp_io_sums sums; /* since the row got that key */
    double time;
} reading;

static bool is_empty(const talp_io_sums *sums) {
    const int64_t *amount = sums->amount;
    return amount[TALP_IO_CALLS] <= 0 && amount[TALP_IO_READ] <= 0 && amount[TALP_IO_WRITTEN] <= 0;
}

/* The costliest rows, in order. Returns how many. */
static int read_costliest(const talp_instant *when, reading top[CAPTURED_ROWS]) {
    int count = 0;
    for (size_t row = 1; row < TALP_IO_ROWS; row++) {
        reading read = {.key = TALP_ACQUIRE(talp_io_keys[row])};
        if (!read.key || (read.key & IS_CHANGING))
            continue;
        talp_io_sums before = before_in(row);
        read.sums = sums_of(row);
        add_sums(&read.sums, &before, -1);
        read.time = talp_io_sums_ns(&read.sums, TALP_IO_TIME, when);
        if (is_empty(&read.sums) || (count == CAPTURED_ROWS && read.time <= top[count - 1].time))
            continue;
        int at = count < CAPTURED_ROWS ? count++ : count - 1;
        for (; at && top[at - 1].time < read.time; at--)
            top[at] = top[at - 1];
        top[at] = read;
    }
    return count;
}

/* False if the row has gone to another pattern meanwhile. */
static bool read_texts(talp_io_file key, char *name, char *pattern) {
    for (size_t at = 0; at < TALP_IO_NAME_SIZE; at++)
        name[at] = TALP_ACQUIRE(labels[key % TALP_IO_ROWS].name[at]);
    for (const char *letter = name; *letter;)
        *pattern++ = take_pattern_letter(&letter);
    *pattern = '\0';
    return TALP_ACQUIRE(talp_io_keys[key % TALP_IO_ROWS]) == key;
}

static void fill_row(const talp_io_sums *sums, const talp_instant *when, int rank, talp_row *row) {
    const int64_t *amount = sums->amount;
    double *value = row->value;
    value[TALP_F_PROCESSES] = 1;
    value[TALP_F_BYTES_READ] = (double)amount[TALP_IO_READ];
    value[TALP_F_BYTES_WRITTEN] = (double)amount[TALP_IO_WRITTEN];
    value[TALP_F_IO_CALLS] = (double)amount[TALP_IO_CALLS];
    value[TALP_F_CALL_TIME] = value[TALP_F_MIN_CALL_TIME] = value[TALP_F_MAX_CALL_TIME] =
        talp_io_sums_ns(sums, TALP_IO_TIME, when);
    value[TALP_F_MAX_CALL_TIME_RANK] = rank;
    /* A name that comes back after its row gave way has been counted among the other files. */
    value[TALP_F_FILE_COUNT] = (double)(amount[TALP_IO_NAMES] > 0 ? amount[TALP_IO_NAMES] : 1);
    value[TALP_F_METADATA_CALLS] = (double)amount[TALP_IO_METADATA_CALLS];
    value[TALP_F_ESTIMATED_CALLS] = (double)amount[TALP_IO_ESTIMATED_CALLS];
    value[TALP_F_METADATA_TIME] = talp_io_sums_ns(sums, TALP_IO_METADATA_TIME, when);
    value[TALP_F_SYNC_TIME] = talp_io_sums_ns(sums, TALP_IO_SYNC_TIME, when);
    value[TALP_F_BACKGROUND_IO] = talp_io_sums_background_ns(sums, when);
}

void talp_io_files_capture(talp_encoder *encoder, const talp_instant *when, bool with_names) {
    reading top[CAPTURED_ROWS];
    int count = with_names ? read_costliest(when, top) : 0;
    talp_io_sums rest = talp_io_files_total();
    char name[TALP_IO_NAME_SIZE];
    char pattern[TALP_IO_NAME_SIZE];
    talp_row row;
    talp_row_clear(&row);
    row.texts[TALP_FILE_PATTERN] = pattern;
    row.texts[TALP_FILE_NAME] = name;
    for (int at = 0; at < count; at++) {
        if (!read_texts(top[at].key, name, pattern))
            continue;
        fill_row(&top[at].sums, when, encoder->origin, &row);
        talp_encoder_row(encoder, TALP_T_FILES, &row);
        add_sums(&rest, &top[at].sums, -1);
    }
    if (is_empty(&rest))
        return;
    name[0] = pattern[0] = '\0';
    fill_row(&rest, when, encoder->origin, &row);
    talp_encoder_row(encoder, TALP_T_FILES, &row);
}
