#include "src/base/shortcut.h"

#include <stddef.h>

#include "src/base/at_load.h"

/* Those that have ever been open. */
static TALP_SET_AT_LOAD _Atomic(talp_shortcut *) latest;

/* Both functions write `latest`, which orders them: either this one sees the change, or the other
 * sees the shortcut. */
TALP_COLD void talp_shortcut_open(talp_shortcut *shortcut, bool (*is_idle)(void)) {
    if (!atomic_exchange(&shortcut->is_listed, true)) {
        shortcut->earlier = latest;
        while (!atomic_compare_exchange_weak(&latest, &shortcut->earlier, shortcut))
            continue;
    }
    shortcut->to = TALP_LOAD(shortcut->next);
    atomic_fetch_add(&latest, 0);
    if (!is_idle())
        shortcut->to = NULL;
}

TALP_AT_LOAD void talp_shortcuts_close(void) {
    for (talp_shortcut *each = atomic_fetch_add(&latest, 0); each; each = each->earlier)
        each->to = NULL;
}
