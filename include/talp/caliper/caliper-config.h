/* The version of Caliper whose interface these headers offer. */
#ifndef TALP_CALIPER_CONFIG_H
#define TALP_CALIPER_CONFIG_H

#define CALIPER_MAJOR_VERSION 2
#define CALIPER_MINOR_VERSION 15
#define CALIPER_PATCH_VERSION 0
#define CALIPER_VERSION "2.15.0"

#endif
