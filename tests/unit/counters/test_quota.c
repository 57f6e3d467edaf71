/* CPU quotas, from a tree of files that stands for /proc and /sys. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/helpers/quota.h"
#include "tests/unit/unit.h"

static char root[] = "/tmp/talp-quota-XXXXXX";

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CU_ASSERT_FATAL(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)about;
    (void)type;
    (void)walk;
    return remove(path);
}

static void the_tightest_limit_holds(void) {
    CU_ASSERT_FATAL(mkdtemp(root) != NULL);
    unsetenv("SLURM_CPUS_ON_NODE");
    ASSERT_EXACT(talp_quota_cpus(root), INT_MAX);
    put("proc/self/cgroup", "3:memory:/other\n0::/pods/a b\n");
    put("sys/fs/cgroup/pods/a b/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    ASSERT_EXACT(talp_quota_cpus(root), INT_MAX);

    put("sys/fs/cgroup/pods/a b/cpu.max", "1600000 100000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 16);
    put("sys/fs/cgroup/pods/cpu.max", "850000 100000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 9);
    put("sys/fs/cgroup/cpu.max", "600000 100000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 6);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 4);
    setenv("SLURM_CPUS_ON_NODE", "3", 1);
    ASSERT_EXACT(talp_quota_cpus(root), 3);

    put("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/batch/job\n1:name=systemd:/other\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1\n");
    put("sys/fs/cgroup/cpu/batch/job/cpu.cfs_quota_us", "75000\n");
    put("sys/fs/cgroup/cpu/batch/job/cpu.cfs_period_us", "50000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 2);
    put("sys/fs/cgroup/cpu/batch/cpu.cfs_quota_us", "100000\n");
    put("sys/fs/cgroup/cpu/batch/cpu.cfs_period_us", "100000\n");
    ASSERT_EXACT(talp_quota_cpus(root), 1);
    ASSERT_EXACT(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(the_tightest_limit_holds), CU_TEST_INFO_NULL};
