/* How the programs tell a test where they are. */
#ifndef TALP_TESTS_TELL_H
#define TALP_TESTS_TELL_H

#include <string.h>
#include <unistd.h>

#include "work.h"

/* Creates the file NAME.NUMBER, whole, with the pid and the limits of a time in it. */
static inline void tell(const char *name, int number, double least_ms, double most_ms) {
    char path[64];
    char temporary[64];
    snprintf(path, sizeof path, "%s.%d", name, number);
    snprintf(temporary, sizeof temporary, ".%s.%d", name, number);
    FILE *file = fopen(temporary, "w");
    CHECK(file && fprintf(file, "%d %f %f\n", getpid(), least_ms, most_ms) > 0);
    CHECK(fclose(file) == 0);
    CHECK(rename(temporary, path) == 0);
}

static inline void await_file(const char *path) {
    while (access(path, F_OK) != 0)
        work_ms(10);
}

static inline int is(const char *mode, const char *name) {
    return strcmp(mode, name) == 0;
}

#endif
