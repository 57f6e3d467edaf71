/* The library's messages: one line each on stderr, with control characters made visible.
 * A warning is not repeated. They bring their own guard, and take the monitor's lock. */
#ifndef TALP_LOG_H
#define TALP_LOG_H

#define TALP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Something was lost or is wrong. Name the cause and the remedy. Hidden by --silent. */
void talp_warn(const char *format, ...) TALP_PRINTF(1, 2);

/* For what every rank might say alike. The first rank prints its own at once; all travel with the
 * measurements into the report, whose writer prints those that it has not printed yet. */
void talp_warn_job(const char *format, ...) TALP_PRINTF(1, 2);

/* Good to know. Hidden by --quiet and --silent. */
void talp_note(const char *format, ...) TALP_PRINTF(1, 2);

/* A line around a file's name, between two short texts of ours. Hidden by --silent. Unlike the
 * others it takes no lock, is safe in a signal handler, and is for guarded code. */
void talp_say(const char *before, const char *name, const char *after);

#endif
