#include "src/settings.h"

#include <stdlib.h>

#include "src/log.h"

talp_options talp_settings;
const char *talp_start_directory = "";

static void complain(void *context, const char *message) {
    (void)context;
    talp_warn_job("%s", message);
}

static void ignore(void *context, const char *message) {
    (void)context;
    (void)message;
}

static void parse(talp_options *options, const char *flags, talp_complaint *on_error) {
    talp_options_init(options);
    talp_options_parse(options, flags, on_error, NULL);
    talp_options_parse(options, getenv("DLB_ARGS"), on_error, NULL);
}

void talp_settings_read(const char *flags) {
    /* Complaints wait for a second reading, since --silent may come last. Earlier strings are left
     * to any thread that still reads them. */
    talp_options options;
    parse(&options, flags, ignore);
    talp_settings.silent = options.silent;
    talp_options_free(&options);
    parse(&options, flags, complain);
    talp_settings = options;
}
