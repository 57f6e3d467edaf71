#include "src/core/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/at_load.h"
#include "src/base/exports.h"
#include "src/base/library_name.h"
#include "src/base/log.h"
#include "src/base/object_text.h"
#include "src/base/objects.h"

talp_options talp_settings;
const char *talp_start_directory = "";
const char *talp_settings_sources[2];

/* A program that clears its environment has not asked for other settings. */
static const char *dlb_args_at_load;
static const char *cali_config_at_load;
/* A preview reads it without the lock, while another thread may be starting the monitor. */
static _Atomic(const char *) dlb_args_last_read;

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

/* Written once: by our constructor, or by a call from an earlier one. */
static TALP_SET_AT_LOAD bool has_read_site;
static TALP_SET_AT_LOAD bool is_disabled;
static TALP_SET_AT_LOAD const char *spool;

static _Atomic bool are_sites;

static TALP_AT_LOAD bool says_yes(const char *value) {
    static const char noes[][sizeof "false"] = {"", "0", "no", "off", "false"};
    if (value && strcmp(value, "1") == 0)
        return true;
    for (size_t at = 0; value && at < sizeof noes / sizeof *noes; at++)
        if (strcasecmp(value, noes[at]) == 0)
            return false;
    return value != NULL;
}

/* Programs overwrite their environment, and change their directory. */
static TALP_AT_LOAD const char *absolute_copy(const char *path) {
    static TALP_SET_AT_LOAD char usual[128];
    static char any[PATH_MAX];
    if (*path == '/' && strlen(path) < sizeof usual)
        return strcpy(usual, path);
    size_t size = 0;
    if (*path != '/' && getcwd(any, sizeof any - 1))
        size = (size_t)(stpcpy(any + strlen(any), "/") - any);
    if (size + strlen(path) >= sizeof any)
        return NULL;
    strcpy(any + size, path);
    return any;
}

static TALP_AT_LOAD void read_site(void) {
    if (has_read_site || !environ)
        return;
    const char *named = secure_getenv("TALP_SITE");
    bool is_asked_for = named || getenv("DLB_ARGS") || getenv("CALI_CONFIG");
    /* Of two copies of the library the first measures, as a user's does before the site's. */
    is_disabled = says_yes(getenv("TALP_DISABLE")) ||
                  (is_asked_for && talp_export_before_us("talp_region_begin"));
    spool = !is_disabled && named && *named ? absolute_copy(named) : NULL;
    talp_log.unasked = is_disabled || spool;
    has_read_site = true;
}

TALP_AT_LOAD bool talp_is_disabled(void) {
    read_site();
    return is_disabled;
}

TALP_AT_LOAD const char *talp_site_spool(void) {
    read_site();
    return spool;
}

void talp_settings_use_sites(bool only) {
    are_sites = only;
}

bool talp_settings_are_sites(void) {
    return are_sites;
}

static bool is_linked_to(const talp_object *object, void *soname) {
    return talp_object_needs(object, soname) &&
           strcmp(basename(object->path), TALP_ALIAS_NAME) != 0;
}

static bool is_linked_by_link_name(void) {
    return talp_search_objects(NULL, is_linked_to, TALP_LINK_NAME);
}

bool talp_is_linked_to(void) {
    return talp_search_objects(NULL, is_linked_to, TALP_SONAME) || is_linked_by_link_name();
}

void talp_warn_of_second_copy(void) {
    if (is_linked_by_link_name() && talp_find_exports("talp_region_begin", NULL).after_us)
        talp_warn_job("the program was linked to talp 0.1.0 and has loaded a second copy of talp, "
                      "which may overwrite the report; start it with talp-run, or link it again");
}

/* The site's preload is nothing that the user has chosen in place of these libraries. */
static bool may_be_for_real_library(void) {
    return talp_site_spool() && !getenv("TALP_RUN_PID") && !talp_is_linked_to();
}

static bool flags_are_ours(void) {
    return !talp_is_disabled() && !are_sites &&
           !(may_be_for_real_library() && talp_first_export(TALP_REAL_DLB_MARKER));
}

/* Caliper is often linked statically. */
static bool has_real_caliper(void) {
    static _Atomic enum { UNKNOWN, WITHOUT, WITH } program;
    if (program == UNKNOWN)
        program = talp_object_contains(0, "CALI_CONFIG_PROFILE") ? WITH : WITHOUT;
    return program == WITH || talp_first_export(TALP_REAL_CALIPER_MARKER);
}

static const char *dlb_args(void) {
    const char *variable = getenv("DLB_ARGS");
    const char *last_read = dlb_args_last_read;
    return variable ? variable : last_read ? last_read : dlb_args_at_load;
}

const char *talp_caliper_configs(void) {
    const char *variable = getenv("CALI_CONFIG");
    const char *configs = variable ? variable : cali_config_at_load;
    return !configs || talp_is_disabled() || are_sites ||
                   (may_be_for_real_library() && has_real_caliper())
               ? NULL
               : configs;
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
    if ((!flags && !dlb_args()) || !flags_are_ours())
        return options;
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
    bool are_ours = flags_are_ours();
    const char *sources[2] = {are_ours ? flags : NULL, are_ours ? dlb_args() : NULL};
    /* Complaints wait for a second reading, since --silent may come last. */
    talp_options options;
    parse(&options, sources, NULL);
    talp_log.silent = options.silent;
    if (options.enabled || talp_caliper_is_configured())
        talp_log.unasked = false;
    talp_options_free(&options);
    /* Flags without --talp are nobody's, and the site's record has the defaults. */
    parse(&options, talp_log.unasked ? (const char *[2]){NULL} : sources, complain);
    keep_reachable();
    talp_settings = options;
    talp_log.quiet = options.quiet;
    keep(&talp_settings_sources[0], sources[0]);
    keep(&talp_settings_sources[1], sources[1]);
    dlb_args_last_read = talp_settings_sources[1];
}
