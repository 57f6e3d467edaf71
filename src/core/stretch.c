#include "src/core/stretch.h"

#include "src/core/component.h"
#include "src/core/delegates.h"

TALP_THREAD_LOCAL bool talp_is_in_wait;

static _Atomic(talp_stretch_reader *) reader;
_Atomic talp_ticks talp_stretch_alarm = INT64_MAX;

void talp_stretch_set_reader(talp_stretch_reader *new_reader) {
    TALP_RELEASE(reader, new_reader);
    talp_stretches_make_due();
}

void talp_stretches_make_due(void) {
    for (talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next)
        TALP_STORE(thread->stretch_due, 0);
}

bool talp_stretch_is_useful(const talp_thread *thread) {
    const talp_span *slot = thread->ledger.slot;
    TALP_EACH_PART(part)
        if (talp_part_slots[part].serial &&
            (talp_span_is_open(&slot[talp_part_slots[part].serial]) ||
             talp_span_is_open(&slot[talp_part_slots[part].in_team])))
            return false;
    return !talp_span_is_open(&slot[TALP_SLOT_RUNTIME]) && !talp_ledger_in_mpi(&thread->ledger);
}

TALP_COLD talp_ticks talp_stretch_read(talp_thread *thread, talp_ticks now, bool may_be_useful) {
    talp_stretch_reader *read = TALP_ACQUIRE(reader);
    talp_delegates_review_for(thread, now);
    if (read)
        now = read(thread, now, may_be_useful && talp_stretch_is_useful(thread));
    else
        TALP_STORE(thread->stretch_due, INT64_MAX);
    if (now >= TALP_LOAD(talp_stretch_alarm))
        TALP_CALL_COMPONENTS(alarm);
    talp_ticks alarm = TALP_LOAD(talp_stretch_alarm);
    if (alarm > now && alarm < TALP_LOAD(thread->stretch_due))
        TALP_STORE(thread->stretch_due, alarm);
    return now;
}

talp_ticks talp_stretch_end_slowly(talp_thread *thread) {
    return talp_stretch_end(thread);
}
