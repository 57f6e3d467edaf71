/* Calls on files outside MPI, and the formatting that feeds them. */
#include <stdlib.h>
#include <string.h>

#include "metrics/files.h"
#include "src/report/findings/kinds.h"
#include "src/report/hot/samples.h"

/* A call that moves less pays mostly for itself, and not for its data. */
#define SMALL_CALL_BYTES 32768
#define MANY 100
/* In bytes a nanosecond: any local disk or parallel file system gives one process more. */
#define LOW_BANDWIDTH 0.1
/* The share of the time that makes a cause worth a cure of its own. */
#define MUCH 0.3

/* Sums over all ranks. */
typedef struct {
    double time;
    double read;
    double written;
    double calls;
    double metadata_share; /* of the time */
    double sync_share;
    double data_share; /* of the calls */
    double files;
    bool has_more_files; /* than were counted */
} traffic;

/* A region's figures lack the calls of threads outside OpenMP. */
static bool involves_other_threads(const talp_case *subject) {
    return subject->has_bill &&
           subject->bill.of_other_threads[TALP_BILL_IO] > 0.1 * subject->bill.line[TALP_BILL_IO];
}

static double time_in_file(const talp_case *subject, const talp_row *file) {
    double time = file->value[TALP_F_CALL_TIME];
    return involves_other_threads(subject) ? time
                                           : time - fmax(file->value[TALP_F_BACKGROUND_IO], 0);
}

/* Each file counts by the share of its time that the finding is about, which leaves out the files
 * of the start-up. */
static traffic traffic_of(const talp_case *subject) {
    traffic sum = {0};
    TALP_EACH_ROW(file, subject->run->profile, TALP_T_FILES) {
        const double *value = file.value;
        double weight = time_in_file(subject, &file) / value[TALP_F_CALL_TIME];
        if (!subject->is_global || !(weight > 0))
            continue;
        sum.time += weight * value[TALP_F_CALL_TIME];
        sum.read += weight * value[TALP_F_BYTES_READ];
        sum.written += weight * value[TALP_F_BYTES_WRITTEN];
        sum.calls += weight * value[TALP_F_IO_CALLS];
        sum.metadata_share += weight * value[TALP_F_METADATA_TIME];
        sum.sync_share += weight * value[TALP_F_SYNC_TIME];
        sum.data_share += weight * (value[TALP_F_IO_CALLS] - value[TALP_F_METADATA_CALLS]);
        sum.files += weight * value[TALP_F_FILE_COUNT];
        sum.has_more_files |= value[TALP_F_ESTIMATED_CALLS] > 0;
    }
    sum.metadata_share = fmax(sum.metadata_share / sum.time, 0);
    sum.sync_share = fmax(sum.sync_share / sum.time, 0);
    sum.data_share = fmin(sum.data_share / sum.calls, 1);
    if (!involves_other_threads(subject)) {
        const double *value = subject->region.value;
        sum.time = value[TALP_F_IO];
        sum.read = value[TALP_F_BYTES_READ];
        sum.written = value[TALP_F_BYTES_WRITTEN];
        sum.calls = value[TALP_F_IO_CALLS];
    }
    return sum;
}

static double io_in(const talp_case *subject, const talp_row *row) {
    (void)subject;
    return row->value[TALP_F_IO];
}

static bool is_mostly_formatting(const talp_case *subject, const traffic *moved) {
    return subject->formatting.time > moved->time;
}

/* Most of the gain is then the others' wait, or half of it with two ranks. */
static bool one_rank_does_it(const talp_case *subject) {
    return subject->ranks_wait_for[TALP_LATE_IN_FILES] > MUCH * subject->gain[TALP_LOSS_FILE_IO];
}

static void tell_function(talp_draft *draft, const traffic *moved) {
    const talp_formatting *formatting = &draft->subject->formatting;
    talp_finding *finding = draft->finding;
    if (is_mostly_formatting(draft->subject, moved) && formatting->function) {
        bool is_telling = formatting->library && formatting->compressing > formatting->time / 2;
        finding->function = formatting->function;
        finding->place = is_telling
                             ? talp_samples_text(talp_samples_of(draft->subject->run), "%s (%s)",
                                                 finding->function, formatting->library)
                             : finding->function;
    } else {
        talp_blame_function(draft, TALP_HOT_IO);
    }
    if (finding->place)
        talp_append(&finding->who, ", mostly in %s", finding->place);
}

static const char *at_least(bool may_be_more) {
    return may_be_more ? "at least " : "";
}

static void tell_file(talp_draft *draft, const traffic *moved) {
    talp_finding *finding = draft->finding;
    talp_row file;
    double time = talp_find_greatest(draft->subject, TALP_T_FILES, time_in_file, &file);
    if (time <= 0 || !*file.texts[TALP_FILE_NAME])
        return;
    double others = file.value[TALP_F_FILE_COUNT] - 1;
    finding->file = file.texts[TALP_FILE_NAME];
    if (!finding->place)
        finding->place = finding->file;
    talp_append(&finding->who, "%s of the time in file calls is on %s",
                time > 0.995 * moved->time ? "All" : AS_PERCENT(time / moved->time), finding->file);
    if (others > 0 && strcmp(file.texts[0], finding->file) != 0)
        talp_append(&finding->who, " and %s%s more like it",
                    at_least(file.value[TALP_F_ESTIMATED_CALLS] > 0), AS_COUNT(others));
    talp_append(&finding->who, ".");
}

static void tell_who(talp_draft *draft, const traffic *moved, const char *doing) {
    const talp_case *subject = draft->subject;
    const double *value = subject->region.value;
    talp_finding *finding = draft->finding;
    double processes = value[TALP_F_PROCESSES];
    double share = (moved->time + subject->formatting.time) / (processes * value[TALP_F_ELAPSED]);
    bool in_team = value[TALP_F_CPUS] > processes && subject->threads_wait_for_io == 0;
    if (one_rank_does_it(subject))
        finding->rank = talp_late_rank(subject, TALP_LATE_IN_FILES);
    if (!isnan(finding->rank)) {
        talp_append(
            &finding->who, "Rank %.0f spends %s of the time %s", finding->rank,
            AS_PERCENT(share + subject->ranks_wait_for[TALP_LATE_IN_FILES] / value[TALP_F_ELAPSED]),
            doing);
    } else if (in_team || involves_other_threads(subject)) {
        talp_append(&finding->who, "Threads spend %s in all %s",
                    AS_TIME(moved->time + subject->formatting.time), doing);
    } else {
        talp_append(&finding->who, "%s %s of the time %s",
                    processes > 1 ? "The ranks spend" : "The program spends", AS_PERCENT(share),
                    doing);
    }
    tell_function(draft, moved);
    if (one_rank_does_it(subject))
        talp_tell_waiters(draft, TALP_LATE_IN_FILES);
    else if (subject->threads_wait_for_io > 0.1 * finding->gain_ns)
        talp_append(&finding->who, ", while the other threads idle");
    talp_append(&finding->who, ".");
    tell_file(draft, moved);
}

static double bytes_per_call(const traffic *moved) {
    return (moved->read + moved->written) / (moved->calls * moved->data_share);
}

static void tell_evidence(talp_draft *draft, const traffic *moved) {
    const talp_formatting *formatting = &draft->subject->formatting;
    char **evidence = &draft->finding->evidence;
    double bytes = moved->read + moved->written;
    talp_append(evidence, "%s file call%s %s", AS_COUNT(moved->calls),
                moved->calls == 1 ? " takes" : "s take", AS_TIME(moved->time));
    if (moved->written > 0.01 * bytes)
        talp_append(evidence, " to write %s", AS_BYTES(moved->written));
    if (moved->read > 0.01 * bytes)
        talp_append(evidence, " %s read %s", moved->written > 0.01 * bytes ? "and" : "to",
                    AS_BYTES(moved->read));
    if (bytes > 0 && isfinite(bytes_per_call(moved)) && moved->time > 0)
        talp_append(evidence, ": %s at a time, at %s/s", AS_BYTES(bytes_per_call(moved)),
                    AS_BYTES(1e9 * bytes / moved->time));
    talp_append(evidence, ".");
    if (moved->metadata_share >= MUCH)
        talp_append(evidence, "Opening, closing and looking up %s%s file%s is %s of that.",
                    at_least(moved->has_more_files), AS_COUNT(moved->files),
                    talp_plural(round(moved->files)), AS_PERCENT(moved->metadata_share));
    if (moved->sync_share >= MUCH)
        talp_append(evidence, "Waiting for the disk in fsync is %s of that.",
                    AS_PERCENT(moved->sync_share));
    double text = formatting->time - formatting->compressing;
    if (formatting->compressing > 0.05 * formatting->time && text > 0.05 * formatting->time)
        talp_append(evidence, "Formatting that data takes about %s more, and compression %s",
                    AS_TIME(text), AS_TIME(formatting->compressing));
    else if (formatting->time > 0)
        talp_append(evidence, "%s that data takes about %s more",
                    text > formatting->compressing ? "Formatting" : "Compression of",
                    AS_TIME(formatting->time));
    if (formatting->time > 0)
        talp_append(evidence, ", which the efficiencies count as computing.");
}

static const char *advice_on_calls(const traffic *moved, bool writes) {
    if (moved->sync_share >= MUCH)
        return "Call fsync only where a restart depends on it, such as at a checkpoint's end.";
    if (moved->metadata_share >= MUCH && moved->files < MANY)
        return "Keep the files open, instead of opening or looking them up each time.";
    if (moved->metadata_share >= MUCH)
        return writes
                   ? "Put the data into fewer files, such as one HDF5 or netCDF file for the run."
                   : "Open fewer files: pack the input into one, and keep libraries and Python "
                     "packages on a local disk or in an image.";
    if (moved->calls >= MANY && bytes_per_call(moved) < SMALL_CALL_BYTES)
        return writes ? "Gather these small writes: use a buffer of a MiB or more (setvbuf), and "
                        "do not flush after each line (fflush, std::endl)."
                      : "Gather these small reads: read whole arrays, or use a buffer of a MiB or "
                        "more (setvbuf).";
    if ((moved->read + moved->written) / moved->time < LOW_BANDWIDTH)
        return "The file system is slow for calls of this size: use a local disk or the scratch "
               "file system, and check the files' striping.";
    return writes ? "The volume is the cost: write fewer fields or in single precision, or let a "
                    "thread write while the next step runs."
                  : "The volume is the cost: read the data once and keep it, or let a thread read "
                    "ahead.";
}

static void advise(talp_draft *draft, const traffic *moved, bool writes) {
    const talp_case *subject = draft->subject;
    const talp_formatting *formatting = &subject->formatting;
    char **advice = &draft->finding->advice;
    if (writes)
        talp_append(advice, "Write less often.");
    if (!is_mostly_formatting(subject, moved))
        talp_append(advice, "%s", advice_on_calls(moved, writes));
    else if (formatting->compressing > formatting->time / 2)
        talp_append(advice, writes ? "Compress at a lower level, with zstd, or after the job."
                                   : "Keep the input uncompressed, or compress it with zstd.");
    else
        talp_append(advice, "Use a binary format: a faster disk would not help.");
    if (one_rank_does_it(subject))
        talp_append(advice,
                    "Let each rank %s its own part (MPI-IO, parallel HDF5, or a file each).",
                    writes ? "write" : "read");
}

void talp_describe_file_io(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    traffic moved = traffic_of(subject);
    bool writes = moved.written > moved.read;
    bool formats = subject->formatting.time > 0.1 * moved.time;
    if (is_mostly_formatting(subject, &moved)) {
        free(draft->finding->title);
        draft->finding->title =
            talp_printed(writes ? "Formatting and writing output" : "Reading and parsing input");
    }
    tell_who(draft, &moved,
             !formats ? "in file calls"
             : writes ? "formatting and writing output"
                      : "reading and parsing input");
    tell_evidence(draft, &moved);
    talp_blame_region(draft, io_in, io_in(subject, &subject->region));
    advise(draft, &moved, writes);
}
