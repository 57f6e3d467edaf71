#include "src/core/settings.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/exports.h"
#include "src/base/log.h"

talp_options talp_settings;
const char *talp_start_directory = "";
const char *talp_settings_sources[2];

static void complain(void *context, const char *message) {
    (void)context;
    talp_warn_job("%s", message);
}

static void parse(talp_options *options, const char *const sources[2], talp_complaint *on_error) {
    talp_options_init(options);
    options->beside_dlb = talp_first_export(TALP_REAL_DLB_MARKER) != NULL;
    talp_options_parse(options, sources[0], on_error, NULL);
    talp_options_parse(options, sources[1], on_error, NULL);
}

talp_options talp_settings_preview(const char *flags) {
    talp_options options;
    talp_options_init(&options);
    talp_options_parse(&options, flags, NULL, NULL);
    talp_options_parse(&options, getenv("DLB_ARGS"), NULL, NULL);
    return options;
}

bool talp_caliper_is_configured(void) {
    const char *configs = getenv("CALI_CONFIG");
    return configs && *configs;
}

/* Earlier strings are left to any thread that still reads them. */
static void keep(const char **kept, const char *source) {
    if (!source || !*kept || strcmp(*kept, source) != 0)
        *kept = source ? strdup(source) : NULL;
}

void talp_settings_read(const char *flags) {
    /* A program that clears its environment has not asked for other flags. */
    const char *variable = getenv("DLB_ARGS");
    const char *sources[2] = {flags, variable ? variable : talp_settings_sources[1]};
    /* Complaints wait for a second reading, since --silent may come last. */
    talp_options options;
    parse(&options, sources, NULL);
    talp_log.silent = options.silent;
    talp_options_free(&options);
    parse(&options, sources, complain);
    talp_settings = options;
    talp_log.quiet = options.quiet;
    keep(&talp_settings_sources[0], sources[0]);
    keep(&talp_settings_sources[1], sources[1]);
}
