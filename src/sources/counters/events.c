#include "src/sources/counters/events.h"

#include <string.h>

bool talp_events_parse(talp_events *events, const char *list) {
    /* The kernel's generic events also work on CPUs for which PAPI has no presets. */
    *events =
        (talp_events){.event = {[TALP_CYCLES] = {"PAPI_TOT_CYC", "perf::CYCLES", 0},
                                [TALP_INSTRUCTIONS] = {"PAPI_TOT_INS", "perf::INSTRUCTIONS", 0}},
                      .count = TALP_FIXED_EVENTS,
                      .names = strdup(list ? list : "")};
    if (!events->names)
        return false;
    static const char separators[] = ", \t\r\n";
    char *rest;
    for (const char *name = strtok_r(events->names, separators, &rest); name;
         name = strtok_r(NULL, separators, &rest)) {
        int at = 0;
        while (at < events->count && strcmp(events->event[at].name, name) != 0)
            at++;
        if (at == TALP_MAX_COUNTERS) {
            events->first_dropped = name;
            break;
        }
        events->listed[at] = true;
        if (at == events->count)
            events->event[events->count++].name = name;
    }
    return true;
}
