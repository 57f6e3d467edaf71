#include "output/number.h"
#include "src/report/view/drawings.h"
#include "src/report/view/findings.h"

static void show_finding(talp_view *view, const talp_diagnosis *diagnosis, size_t index) {
    const talp_finding *finding = &diagnosis->findings[index];
    talp_view_heading(view, "%zu. %s: up to %s to win (%s)", index + 1, finding->title,
                      talp_format_duration(finding->gain_ns).text,
                      talp_format_percent(finding->gain_ns / diagnosis->elapsed_ns).text);
    if (finding->who)
        talp_view_say(view, TALP_STYLE_PLAIN, "Where: %s", finding->who);
    talp_view_say(view, TALP_STYLE_PLAIN, "Evidence: %s", finding->evidence);
    talp_view_say(view, TALP_STYLE_PLAIN, "Try: %s", finding->advice);
}

static void show_diagnosis(talp_view *view, const talp_diagnosis *diagnosis) {
    static const talp_style styles[] = {[TALP_VERDICT_HEALTHY] = TALP_STYLE_GOOD,
                                        [TALP_VERDICT_INEFFICIENT] = TALP_STYLE_POOR,
                                        [TALP_VERDICT_UNKNOWN] = TALP_STYLE_FAIR};
    talp_view_heading(view, "Verdict");
    talp_view_say(view, styles[diagnosis->verdict], "%s", diagnosis->summary);
    for (size_t at = 0; at < diagnosis->caveat_count; at++)
        talp_view_say(view, TALP_STYLE_FAIR, "Caution: %s", diagnosis->caveats[at]);
    for (size_t at = 0; at < diagnosis->finding_count; at++)
        show_finding(view, diagnosis, at);
}

void talp_show_findings(talp_view *view, const talp_run *run, const talp_selection *selection) {
    talp_diagnosis diagnosis = talp_diagnose(run, selection);
    (view->drawings ? view->drawings->diagnosis : show_diagnosis)(view, &diagnosis);
    talp_diagnosis_free(&diagnosis);
}
