#include "mpi/polls.h"

#include "mpi/timing.h"
#include "src/core/stack.h"

TALP_THREAD_LOCAL bool talp_mpi_has_slept;

/* Only the next poll shows that a sleep lay between two. So the first sleep of a loop counts as
 * blocked time until then, and those of its later rounds are MPI time at once. */
static TALP_THREAD_LOCAL struct {
    int64_t calls;       /* the thread's MPI calls as of its latest sleep */
    bool polled_next;    /* the call after that sleep was a poll */
    talp_ticks doubtful; /* the sleeps since the latest poll that are not booked */
    talp_ticks since;
    talp_path *charged_to; /* where they are blocked time; NULL if the thread is not counted */
} sleeps;

static int64_t calls_of(const talp_thread *thread) {
    return talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI_CALLS, 0);
}

static bool is_polling(const talp_thread *thread) {
    const talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    const talp_mpi_tally *tally = own ? TALP_LOAD(own->current) : NULL;
    return tally && talp_mpi_functions[tally->function].polls;
}

static void book(talp_thread *thread, talp_ticks ticks) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_book_afterwards(thread, own, TALP_LOAD(own->current), ticks);
}

static bool slept(talp_thread *thread, talp_ticks began, talp_ticks now) {
    int64_t calls = calls_of(thread);
    bool is_likely = sleeps.polled_next;
    bool is_next_round = sleeps.polled_next && calls == sleeps.calls + 1;
    if (calls != sleeps.calls || !talp_mpi_has_slept)
        sleeps.doubtful = 0;
    sleeps.calls = calls;
    sleeps.polled_next = false;
    talp_mpi_has_slept = true;
    if (is_next_round) {
        book(thread, now - began);
        return true;
    }
    if (!sleeps.doubtful) {
        sleeps.since = began;
        sleeps.charged_to = talp_thread_is_counted(thread) ? talp_stack_path(thread) : NULL;
    }
    sleeps.doubtful += now - began;
    if (sleeps.charged_to)
        talp_charge(sleeps.charged_to, TALP_CHARGE_BLOCKED, now - began);
    return is_likely;
}

TALP_COLD void talp_mpi_poll_again(void) {
    talp_thread *thread = talp_this_thread;
    talp_mpi_has_slept = false;
    if (!thread || calls_of(thread) != sleeps.calls || !is_polling(thread))
        return;
    sleeps.polled_next = true;
    /* A region that began after the sleep must not get its time. */
    if (!sleeps.doubtful ||
        (thread->depth && thread->frames[thread->depth - 1].started > sleeps.since))
        return;
    book(thread, sleeps.doubtful);
    if (sleeps.charged_to)
        talp_charge(sleeps.charged_to, TALP_CHARGE_BLOCKED, -sleeps.doubtful);
}

__attribute__((constructor)) static void watch_sleeps(void) {
    static const talp_poll_hooks hooks = {is_polling, slept};
    talp_polls = &hooks;
}
