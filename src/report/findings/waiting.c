/* Useful time by POP's count in which the program's own code did no work. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/findings/kinds.h"
#include "src/report/support.h"

static double blocked_in(const talp_case *subject, const talp_row *row) {
    (void)subject;
    return row->value[TALP_F_BLOCKED];
}

static double system_in(const talp_case *subject, const talp_row *row) {
    (void)subject;
    return row->value[TALP_F_SYSTEM];
}

/* Summed over threads and ranks. */
static double cpu_time(const talp_draft *draft, talp_bill_line line) {
    const talp_case *subject = draft->subject;
    return subject->has_bill ? subject->bill.line[line]
                             : draft->loss * subject->region.value[TALP_F_CPUS];
}

static double share_of_cpus(const talp_draft *draft, talp_bill_line line) {
    return cpu_time(draft, line) / (talp_case_cpus(draft->subject) * draft->subject->span_ns);
}

static void tell_function(talp_draft *draft, unsigned kind, talp_bill_line line) {
    double time = talp_blame_function(draft, kind);
    double share = time / cpu_time(draft, line);
    if (time > 0)
        talp_append(&draft->finding->who, "%s of it is in %s.",
                    share > 0.9 ? "Nearly all" : AS_ROUGH_PERCENT(share), draft->finding->place);
}

static void tell_region_and_rank(talp_draft *draft, talp_measure *measure, talp_bill_line line,
                                 talp_lateness lateness) {
    if (talp_is_of_other_threads(draft->subject, line))
        return;
    talp_blame_region(draft, measure, measure(draft->subject, &draft->subject->region));
    talp_finding *finding = draft->finding;
    double waits = draft->subject->ranks_wait_for[lateness];
    if (waits < 0.1 * finding->gain_ns) {
        talp_blame_rank(draft, measure);
        return;
    }
    finding->rank = talp_late_rank(draft->subject, lateness);
    if (isnan(finding->rank))
        talp_append(&finding->who, "It makes one rank late at a time");
    else
        talp_append(&finding->who, "It makes rank %.0f late", finding->rank);
    talp_tell_waiters(draft, lateness);
    talp_append(&finding->who, ".");
    talp_append(&finding->evidence, "The other ranks' wait is %s of the gain.", AS_TIME(waits));
}

typedef enum { SLEEPING, FOR_THREADS, FOR_GIL, FOR_CHILDREN, FOR_UNKNOWN } wait_cause;

static bool computes_in_python(const talp_case *subject) {
    talp_hot_filter filter = talp_filter_of(subject, TALP_HOT_COMPUTING);
    talp_hot_list list = talp_hot_functions(subject->run, &filter);
    double time = 0;
    for (const talp_hot_item *item = list.items; item < list.items + list.count; item++)
        if (item->is_script || fnmatch("python[0-9]*", item->module, 0) == 0 ||
            fnmatch("libpython[0-9]*", item->module, 0) == 0)
            time += item->time;
    free(list.items);
    return time > list.time / 2;
}

/* Sleeps and waits for events are sampled where they are called; mutexes and pipes are not. */
static wait_cause cause_of_wait(const talp_draft *draft) {
    const talp_case *subject = draft->subject;
    const double *job = subject->job.value;
    double notable = 0.1 * cpu_time(draft, TALP_BILL_BLOCKED);
    /* A launcher's script may have had children before it became the program. */
    double startup = subject->has_bill ? subject->bill.line[TALP_BILL_STARTUP] : 0;
    if (job[TALP_F_CHILD_CPU] - startup > notable)
        return FOR_CHILDREN;
    /* The bill forgives a wait for threads that never wait themselves. What is left of it is time
     * in which they did not run. */
    bool is_forgiven =
        subject->has_bill && job[TALP_F_DELEGATED] > 0 && job[TALP_F_OTHER_BLOCKED] <= notable;
    if (job[TALP_F_OTHER_COMPUTE] > notable && !is_forgiven)
        return computes_in_python(subject) ? FOR_GIL : FOR_THREADS;
    talp_hot_filter blocked = talp_filter_of(subject, TALP_HOT_BLOCKED);
    return talp_hot_time(subject->run, &blocked) / cpu_time(draft, TALP_BILL_BLOCKED) > 0.5
               ? SLEEPING
               : FOR_UNKNOWN;
}

/* Samples do not tell a loss from a wait that the bill forgives, such as a join. */
static bool samples_show_other_waits(const talp_draft *draft) {
    return talp_hot_waits_are_for_workers(draft->subject->run) ||
           draft->subject->job.value[TALP_F_DELEGATED] > cpu_time(draft, TALP_BILL_BLOCKED) / 2;
}

void talp_describe_blocked(talp_draft *draft) {
    static const struct {
        const char *evidence;
        const char *advice;
    } causes[] = {
        [SLEEPING] = {"They sleep, or wait for an event, while nothing else in the process works.",
                      "Remove the sleep, or replace it by a wait that ends when the event comes. "
                      "Do not hold CPUs while another job or a server is awaited."},
        [FOR_THREADS] = {"Several threads work, and they wait for a lock or for a task, or sleep.",
                         "Hold locks for less of the work, give each thread its own copy of the "
                         "data, have enough tasks ready for all threads, and remove any sleep."},
        [FOR_GIL] = {"The threads run Python code, and the interpreter's lock (the GIL) lets only "
                     "one do so at a time.",
                     "Use processes instead of threads (multiprocessing, mpi4py), or move the "
                     "loops into NumPy or compiled code that releases the GIL."},
        [FOR_CHILDREN] = {"The program has child processes, and they leave CPUs idle.",
                          "Run more children at once, and hand each its next task before it has "
                          "finished. Replace short commands by library calls, and remove any "
                          "sleep."},
        [FOR_UNKNOWN] = {"That is sleep, or a wait for a mutex, a pipe, a socket or a page from "
                         "disk.",
                         "Look for sleeps and mutexes, for a slow reader of the output (send it to "
                         "a file), and for swapping. strace -c -w -f shows the system call."},
    };
    talp_finding *finding = draft->finding;
    wait_cause cause = cause_of_wait(draft);
    talp_append(&finding->evidence, "Threads are blocked for %s of the CPU time, %s in all. %s",
                AS_PERCENT(share_of_cpus(draft, TALP_BILL_BLOCKED)),
                AS_TIME(cpu_time(draft, TALP_BILL_BLOCKED)), causes[cause].evidence);
    /* The code to change is that which holds the lock, and not that which waits for it. */
    if (cause == FOR_THREADS && talp_blame_function(draft, TALP_HOT_COMPUTING) > 0)
        talp_append(&finding->who, "The threads that work are mostly in %s.", finding->place);
    else if (!samples_show_other_waits(draft))
        tell_function(draft, TALP_HOT_BLOCKED, TALP_BILL_BLOCKED);
    tell_region_and_rank(draft, blocked_in, TALP_BILL_BLOCKED, TALP_LATE_BLOCKED);
    talp_append(&finding->advice, "%s", causes[cause].advice);
}

static const char *advice_on_call(const char *call) {
    static const char memory[] =
        "Memory goes back and forth to the kernel: allocate once and reuse it, or set "
        "MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ above the arrays' size.";
    static const char waiting[] = "Threads wait for each other through the kernel: run fewer, or "
                                  "give them larger pieces of work.";
    static const struct {
        const char *pattern;
        const char *advice;
    } calls[] = {{"*map*", memory},    {"*brk*", memory},    {"*madvise*", memory},
                 {"*yield*", waiting}, {"*futex*", waiting}, {"*lock*", waiting}};
    for (size_t at = 0; at < sizeof calls / sizeof *calls; at++)
        if (fnmatch(calls[at].pattern, call, 0) == 0 && fnmatch("*clock*", call, 0) != 0)
            return calls[at].advice;
    return "Make fewer such calls: move them out of the inner loop, or do more in each.";
}

/* A sample in a page fault shows the function that touched the page. */
static bool makes_system_calls(const talp_hot_item *item) {
    static const char *const touchers[] = {"*mem[cms]*", "*str*",      "*alloc*",
                                           "*free*",     "(unnamed)*", NULL};
    return !talp_matches_any(touchers, item->function) &&
           (strcmp(item->library, "libc") == 0 || strcmp(item->library, "libpthread") == 0);
}

void talp_describe_system(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    talp_finding *finding = draft->finding;
    talp_hot_filter filter = talp_filter_of(subject, TALP_HOT_KERNEL);
    talp_hot_list list = talp_hot_functions(subject->run, &filter);
    double unsampled = cpu_time(draft, TALP_BILL_SYSTEM) - list.time;
    const double *job = subject->job.value;
    bool is_of_children = unsampled > list.time && job[TALP_F_OTHER_SYSTEM] > unsampled / 2 &&
                          job[TALP_F_CHILD_CPU] > job[TALP_F_OTHER_SYSTEM] / 2;
    talp_append(&finding->evidence, "The kernel takes %s of the CPU time, %s.",
                AS_PERCENT(share_of_cpus(draft, TALP_BILL_SYSTEM)),
                is_of_children ? "with the file I/O of child processes" : "apart from file I/O");
    const char *call = NULL;
    double in_calls = 0;
    for (const talp_hot_item *item = list.items; item < list.items + list.count; item++) {
        if (!makes_system_calls(item))
            continue;
        call = call ? call : item->function;
        in_calls += item->time;
    }
    tell_function(draft, TALP_HOT_KERNEL, TALP_BILL_SYSTEM);
    if (is_of_children) {
        talp_append(&finding->advice, "Put talp-run before the command that the children run, to "
                                      "tell its file I/O from page faults. If they are many and "
                                      "short, start fewer.");
    } else if (call && in_calls > list.time / 2) {
        talp_append(&finding->evidence, "Most of that is in system calls, above all %s.", call);
        talp_append(&finding->advice, "%s", advice_on_call(call));
    } else if (!list.count) {
        talp_append(&finding->evidence,
                    "No samples tell whether that is page faults or system calls.");
        talp_append(&finding->advice, "Count the page faults with /usr/bin/time -v, and the system "
                                      "calls with strace -c -f. Reuse arrays to avoid the first.");
    } else {
        talp_append(&finding->evidence,
                    "Most of that is outside system calls, which leaves page faults.");
        talp_append(&finding->advice,
                    "Fresh memory faults on its first use: allocate large arrays once and reuse "
                    "them, avoid temporaries, and use huge pages "
                    "(GLIBC_TUNABLES=glibc.malloc.hugetlb=1).");
    }
    free(list.items);
    tell_region_and_rank(draft, system_in, TALP_BILL_SYSTEM, TALP_LATE_IN_KERNEL);
}

void talp_describe_spinning(talp_draft *draft) {
    const talp_case *subject = draft->subject;
    talp_finding *finding = draft->finding;
    talp_append(
        &finding->evidence,
        "Samples find %s of the CPU time in wait loops outside MPI and OpenMP: as much as "
        "%s of the job's %s CPUs.",
        AS_PERCENT(share_of_cpus(draft, TALP_BILL_SPINNING)),
        talp_format_fixed(share_of_cpus(draft, TALP_BILL_SPINNING) * subject->bill.cpus, 1).text,
        AS_COUNT(subject->bill.cpus));
    tell_function(draft, TALP_HOT_SPINNING, TALP_BILL_SPINNING);
    talp_append(&finding->advice,
                "A thread that spins has no work. Even out the threads' shares, hold spin locks "
                "for less time, or run fewer threads (for a BLAS, OPENBLAS_NUM_THREADS).");
}
