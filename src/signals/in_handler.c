#include "src/signals/in_handler.h"

#include "src/atomics.h"
#include "src/guard.h"
#include "src/salvage/signals.h"
#include "src/sampling/unwind.h"
#include "src/signals/libc.h"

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

static bool is_on(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Without the unwinder: the signal is still blocked, the thread is deeper in the same stack, and
 * the frame has not been overwritten. */
__attribute__((no_sanitize_address)) static bool
seems_inside(const talp_handler_entry *entry, uintptr_t position, const sigset_t *mask) {
    uintptr_t frame = (uintptr_t)entry->frame;
    stack_t signal_stack = {0};
    talp_libc()->sigaltstack(NULL, &signal_stack);
    return frame && (entry->sees_return || sigismember(mask, entry->number)) && position < frame &&
           is_on(&signal_stack, position) == is_on(&signal_stack, frame) &&
           talp_is_readable(frame) && *entry->frame == entry->first_word;
}

static bool check(void) {
    ucontext_t here;
    getcontext(&here);
    verdict found = ask_unwinder(&here);
    /* The guard keeps the mask on the application's stack. */
    const sigset_t *mask = talp_guard_application_mask();
    for (const talp_handler_entry *entry = entries; entry < entries + KEPT_ENTRIES; entry++)
        if (found == UNKNOWN && entry->frame &&
            (entry->interrupts_guard || seems_inside(entry, (uintptr_t)mask, mask)))
            found = INSIDE;
    return found == INSIDE;
}

bool talp_signals_in_handler(void) {
    if (!entries[0].number)
        return false;
    bool is_inside = TALP_GUARDED(check);
    if (!is_inside)
        entries[0] = entries[1] = (talp_handler_entry){0};
    return is_inside;
}
