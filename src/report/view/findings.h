/* A run's findings, and its costliest places, for people and as JSON. */
#ifndef TALP_REPORT_VIEW_FINDINGS_H
#define TALP_REPORT_VIEW_FINDINGS_H

#include "output/document.h"
#include "src/report/selection.h"
#include "src/report/view/view.h"

void talp_show_findings(talp_view *view, const talp_run *run, const talp_selection *selection);

/* The tables of call sites and of constructs. */
void talp_show_places(talp_view *view, const talp_run *run, const talp_selection *selection);

/* Adds the keys `diagnosis` and `places` to a report that is being written. */
void talp_put_findings(talp_document *document, const talp_run *run,
                       const talp_selection *selection);

#endif
