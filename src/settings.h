/* What this process was asked to do. Written while the monitor starts and by DLB_Init. */
#ifndef TALP_SETTINGS_H
#define TALP_SETTINGS_H

#include "src/options/options.h"

extern talp_options talp_settings;

/* The working directory at load time, against which relative output paths are resolved;
 * empty if it was unknown. */
extern const char *talp_start_directory;

/* Sets talp_settings from these flags, or none, and then from DLB_ARGS, which wins. */
void talp_settings_read(const char *flags);

#endif
