/* What this process was asked to do. Written while the monitor starts and by DLB_Init. */
#ifndef TALP_SETTINGS_H
#define TALP_SETTINGS_H

#include "src/options/options.h"

/* A function that the real DLB has and we do not. */
#define TALP_REAL_DLB_MARKER "DLB_Lend"

extern talp_options talp_settings;

/* The working directory at load time, against which relative output paths are resolved;
 * empty if it was unknown. */
extern const char *talp_start_directory;

/* The two strings that talp_settings was read from; either may be NULL. */
extern const char *talp_settings_sources[2];

/* At load time. The copies stand in for DLB_ARGS and CALI_CONFIG if the program removes those. */
void talp_settings_remember_environment(void);

/* The value of CALI_CONFIG, or NULL. */
const char *talp_caliper_configs(void);
bool talp_caliper_is_configured(void);

/* Sets talp_settings from these flags, or none, and then from DLB_ARGS, which wins. */
void talp_settings_read(const char *flags);

/* What that would set, without warnings. Free it with talp_options_free. */
talp_options talp_settings_preview(const char *flags);

#endif
