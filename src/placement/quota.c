#include "src/placement/quota.h"

#include <limits.h>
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

/* In version 2 of cgroups: "150000 100000" or "max 100000", in each group up to the top. */
static int within_unified_groups(const char *root, int cpus) {
    static const char top[] = "/sys/fs/cgroup";
    char line[LINE_SIZE];
    char folder[sizeof top + LINE_SIZE];
    strcpy(folder, top);
    FILE *groups = open_under(root, "/proc/self", "cgroup");
    while (groups && fgets(line, sizeof line, groups))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "%s%.*s", top, (int)strcspn(line + 3, "\n"), line + 3);
    if (groups)
        fclose(groups);
    for (; strlen(folder) >= strlen(top); *strrchr(folder, '/') = '\0') {
        char *period;
        long quota = strtol(first_line(root, folder, "cpu.max", line), &period, 10);
        cpus = at_most(cpus, quota, strtol(period, NULL, 10));
    }
    return cpus;
}

/* In version 1, a container sees its own group at the top. */
static long legacy_value(const char *root, const char *name) {
    char line[LINE_SIZE];
    return strtol(first_line(root, "/sys/fs/cgroup/cpu", name, line), NULL, 10);
}

int talp_quota_cpus(const char *root) {
    const char *from_slurm = getenv("SLURM_CPUS_ON_NODE");
    int cpus = at_most(INT_MAX, from_slurm ? strtol(from_slurm, NULL, 10) : 0, 1);
    cpus = at_most(cpus, legacy_value(root, "cpu.cfs_quota_us"),
                   legacy_value(root, "cpu.cfs_period_us"));
    return within_unified_groups(root, cpus);
}
