#include "src/job/signals/in_handler.h"

#include "src/base/atomics.h"
#include "src/base/guard.h"
#include "src/base/unwind.h"
#include "src/job/signals/kinds.h"
#include "src/job/signals/libc.h"
#include "src/job/signals/overflow.h"
#include "src/job/signals/signals.h"

/* Of nested handlers, the innermost and the one around it. */
enum { KEPT_ENTRIES = 2, MAX_FRAMES = 4096 };

static TALP_THREAD_LOCAL talp_handler_entry entries[KEPT_ENTRIES];

__attribute__((no_sanitize_address)) void talp_handler_enter(talp_handler_entry entry) {
    entry.first_word = *entry.frame;
    /* The same signal again means that its last handler has ended, as a rule. */
    if (entries[0].number != entry.number)
        entries[1] = entries[0];
    entries[0] = entry;
}

void talp_handler_leave(const void *frame) {
    for (int at = 0; at < KEPT_ENTRIES; at++)
        if (entries[at].frame == frame)
            entries[at].frame = NULL;
}

typedef enum { INSIDE, OUTSIDE, UNKNOWN } verdict;

/* All handlers return to the same address, so this finds any of them. */
static verdict ask_unwinder(const ucontext_t *context) {
    talp_unwinder unwinder;
    talp_unwind_begin(&unwinder, context);
    for (int frames = 0; frames < MAX_FRAMES; frames++) {
        talp_unwind_outcome outcome = talp_unwind_step(&unwinder);
        if (unwinder.address + 1 == (uintptr_t)entries[0].return_address)
            return INSIDE;
        if (outcome != TALP_UNWOUND)
            return outcome == TALP_UNWIND_AT_TOP ? OUTSIDE : UNKNOWN;
    }
    return UNKNOWN;
}

__attribute__((no_sanitize_address)) static bool is_intact(const talp_handler_entry *entry) {
    return entry->frame && talp_is_readable((uintptr_t)entry->frame) &&
           *entry->frame == entry->first_word;
}

/* Where the thread is, or was when a signal came. */
typedef struct {
    verdict by_unwinder;
    uintptr_t position; /* on the application's stack */
    const sigset_t *mask;
} viewpoint;

static viewpoint look_from_here(void) {
    ucontext_t here;
    getcontext(&here);
    /* The guard keeps the mask on the application's stack. */
    const sigset_t *mask = talp_guard_application_mask();
    return (viewpoint){ask_unwinder(&here), (uintptr_t)mask, mask};
}

static viewpoint look_from(const ucontext_t *context) {
    uintptr_t registers[TALP_REGISTERS];
    talp_read_registers(context, registers);
    return (viewpoint){ask_unwinder(context), registers[TALP_STACK_POINTER], &context->uc_sigmask};
}

/* Without the unwinder: the signal is still blocked, the thread is deeper in the same stack, and
 * the frame has not been overwritten. */
static bool is_inside(const talp_handler_entry *entry, const viewpoint *from) {
    if (from->by_unwinder != UNKNOWN)
        return from->by_unwinder == INSIDE;
    uintptr_t frame = (uintptr_t)entry->frame;
    stack_t signal_stack = {0};
    talp_libc()->sigaltstack(NULL, &signal_stack);
    bool is_deeper = from->position < frame && talp_stack_holds(&signal_stack, from->position) ==
                                                   talp_stack_holds(&signal_stack, frame);
    return (is_deeper || entry->interrupts_guard) &&
           (entry->sees_return || sigismember(from->mask, entry->number)) && is_intact(entry);
}

static bool is_inside_any(void) {
    viewpoint here = look_from_here();
    return is_inside(&entries[0], &here) || is_inside(&entries[1], &here);
}

talp_crash talp_handler_crash(const ucontext_t *interrupted) {
    const talp_handler_entry *entry = &entries[0];
    if (!talp_signal_is_crash(entry->number))
        return (talp_crash){0};
    viewpoint from = interrupted ? look_from(interrupted) : look_from_here();
    return (talp_crash){entry->number,
                        is_inside(entry, &from) && is_intact(entry) ? entry->context : NULL};
}

bool talp_signals_in_handler(void) {
    if (entries[0].number && !TALP_GUARDED(is_inside_any))
        entries[0] = entries[1] = (talp_handler_entry){0};
    return entries[0].number != 0;
}
