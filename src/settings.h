/* What this process was asked to do. Written while the monitor starts, and constant afterwards. */
#ifndef TALP_SETTINGS_H
#define TALP_SETTINGS_H

#include "src/options/options.h"

extern talp_options talp_settings;

/* The working directory at load time, against which relative output paths are resolved;
 * empty if it was unknown. */
extern const char *talp_start_directory;

#endif
