#include "src/core/state.h"

#include "src/base/at_load.h"
#include "src/base/shortcut.h"
#include "src/core/component.h"

#define TO(state) (1U << TALP_##state)

/* A fork leads from any state to FORKED, and MPI_Init in the child leads back. */
static const unsigned moves[TALP_STATE_COUNT] = {
    [TALP_ASLEEP] = TO(STANDBY) | TO(OFF) | TO(ON),
    [TALP_STANDBY] = TO(OFF) | TO(ON) | TO(SAVED) | TO(FINISHED),
    [TALP_OFF] = TO(ON),
    [TALP_ON] = TO(STOPPED) | TO(SAVED) | TO(FINISHED),
    [TALP_STOPPED] = TO(ON) | TO(CLOSED) | TO(SAVED) | TO(FINISHED),
    [TALP_CLOSED] = TO(SAVED) | TO(FINISHED),
    [TALP_SAVED] = TO(FINISHED),
    [TALP_FORKED] = TO(ASLEEP) | TO(STANDBY) | TO(OFF) | TO(ON),
};

TALP_READ_MOSTLY _Atomic talp_monitor_state talp_state;
TALP_READ_MOSTLY _Atomic bool talp_was_configured_at_load;

TALP_AT_LOAD bool talp_state_may_move(talp_monitor_state from, talp_monitor_state to) {
    return to == TALP_FORKED || moves[from] >> to & 1;
}

TALP_AT_LOAD bool talp_state_move(talp_monitor_state to) {
    talp_monitor_state from = TALP_ACQUIRE(talp_state);
    while (talp_state_may_move(from, to))
        if (atomic_compare_exchange_weak(&talp_state, &from, to)) {
            talp_shortcuts_close();
            return true;
        }
    return false;
}

bool talp_monitor_wake(void) {
    TALP_CALL_COMPONENTS(first_event);
    return TALP_LOAD(talp_state) == TALP_ON;
}
