#include "output/report.h"

#include <errno.h>
#include <string.h>

bool talp_report_lists(const talp_report *report, const char *region) {
    return !report->hide_global || strcmp(region, TALP_GLOBAL_NAME) != 0;
}

void talp_report_run(const talp_report *report, talp_row *run) {
    talp_row global;
    if (talp_profile_lookup(report->profile, TALP_T_RUN, 0, "", run) ||
        !talp_profile_lookup(report->profile, TALP_T_REGIONS, 0, TALP_GLOBAL_NAME, &global))
        return;
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (talp_table_has(TALP_T_RUN, field))
            run->value[field] = global.value[field];
}

int talp_report_failure(const talp_report *report) {
    const talp_spool *spool = talp_profile_spool(report->profile, TALP_T_PROCESS_REGIONS);
    return spool && spool->error ? spool->error : ENOMEM;
}
