#include "src/core/settings.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/exports.h"
#include "src/base/log.h"

talp_options talp_settings;
const char *talp_start_directory = "";
const char *talp_settings_sources[2];

/* A program that clears its environment has not asked for other settings. */
static const char *dlb_args_at_load;
static const char *cali_config_at_load;

/* Other threads may still read the strings of earlier settings, so these are never freed. The list
 * keeps them reachable, or a leak checker would report them as the application's leaks. */
typedef struct earlier_settings {
    talp_options options;
    const char *sources[2];
    struct earlier_settings *next;
} earlier_settings;

static earlier_settings *volatile earlier;

static const char *copy_of(const char *text) {
    return text ? strdup(text) : NULL;
}

void talp_settings_remember_environment(void) {
    dlb_args_at_load = copy_of(getenv("DLB_ARGS"));
    cali_config_at_load = copy_of(getenv("CALI_CONFIG"));
}

static const char *dlb_args(void) {
    const char *variable = getenv("DLB_ARGS");
    const char *last_read = talp_settings_sources[1];
    return variable ? variable : last_read ? last_read : dlb_args_at_load;
}

const char *talp_caliper_configs(void) {
    const char *variable = getenv("CALI_CONFIG");
    return variable ? variable : cali_config_at_load;
}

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
    talp_options_parse(&options, dlb_args(), NULL, NULL);
    return options;
}

bool talp_caliper_is_configured(void) {
    const char *configs = talp_caliper_configs();
    return configs && *configs;
}

static void keep_reachable(void) {
    static bool has_settings;
    earlier_settings *kept = has_settings ? malloc(sizeof *kept) : NULL;
    has_settings = true;
    if (!kept)
        return;
    *kept = (earlier_settings){
        talp_settings, {talp_settings_sources[0], talp_settings_sources[1]}, earlier};
    earlier = kept;
}

static void keep(const char **kept, const char *source) {
    if (!source || !*kept || strcmp(*kept, source) != 0)
        *kept = copy_of(source);
}

void talp_settings_read(const char *flags) {
    const char *sources[2] = {flags, dlb_args()};
    /* Complaints wait for a second reading, since --silent may come last. */
    talp_options options;
    parse(&options, sources, NULL);
    talp_log.silent = options.silent;
    talp_options_free(&options);
    parse(&options, sources, complain);
    keep_reachable();
    talp_settings = options;
    talp_log.quiet = options.quiet;
    keep(&talp_settings_sources[0], sources[0]);
    keep(&talp_settings_sources[1], sources[1]);
}
