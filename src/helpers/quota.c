#include "src/helpers/quota.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 1024 };

static FILE *open_under(const char *root, const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", root, folder, name);
    return fopen(path, "re");
}

/* The file's first line, or an empty text. */
static char *first_line(const char *root, const char *folder, const char *name, char *line) {
    FILE *file = open_under(root, folder, name);
    if (!file || !fgets(line, LINE_SIZE, file))
        *line = '\0';
    if (file)
        fclose(file);
    return line;
}

static int at_most(int cpus, long quota, long period) {
    long limit = quota > 0 && period > 0 ? (quota - 1) / period + 1 : cpus;
    return limit < cpus ? (int)limit : cpus;
}

/* Version 2 of cgroups has "150000 100000" or "max 100000". */
static int within_unified_group(const char *root, const char *folder, int cpus) {
    char line[LINE_SIZE];
    char *period;
    long quota = strtol(first_line(root, folder, "cpu.max", line), &period, 10);
    return at_most(cpus, quota, strtol(period, NULL, 10));
}

static int within_legacy_group(const char *root, const char *folder, int cpus) {
    char line[LINE_SIZE];
    long quota = strtol(first_line(root, folder, "cpu.cfs_quota_us", line), NULL, 10);
    return at_most(cpus, quota,
                   strtol(first_line(root, folder, "cpu.cfs_period_us", line), NULL, 10));
}

/* Version 1 lists controllers, as in "cpu,cpuacct". Version 2 lists none. */
static bool lists(char *controllers, const char *wanted) {
    for (const char *each; (each = strsep(&controllers, ","));)
        if (strcmp(each, wanted) == 0)
            return true;
    return false;
}

/* Every group up to the top counts. A container sees its own group there. */
static int within_groups(const char *root, const char *top, const char *controller,
                         int (*within)(const char *root, const char *folder, int cpus), int cpus) {
    char line[LINE_SIZE];
    char folder[2 * LINE_SIZE];
    snprintf(folder, sizeof folder, "%s", top);
    FILE *groups = open_under(root, "/proc/self", "cgroup");
    while (groups && fgets(line, sizeof line, groups)) {
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (path && lists(controllers, controller))
            snprintf(folder, sizeof folder, "%s%.*s", top, (int)strcspn(path, "\n"), path);
    }
    if (groups)
        fclose(groups);
    for (; strlen(folder) >= strlen(top); *strrchr(folder, '/') = '\0')
        cpus = within(root, folder, cpus);
    return cpus;
}

int talp_quota_cpus(const char *root) {
    const char *from_slurm = getenv("SLURM_CPUS_ON_NODE");
    int cpus = at_most(INT_MAX, from_slurm ? strtol(from_slurm, NULL, 10) : 0, 1);
    cpus = within_groups(root, "/sys/fs/cgroup/cpu", "cpu", within_legacy_group, cpus);
    return within_groups(root, "/sys/fs/cgroup", "", within_unified_group, cpus);
}
