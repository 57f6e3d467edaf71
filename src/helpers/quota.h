/* Limits on a job's share of a node that show in no CPU set. */
#ifndef TALP_HELPERS_QUOTA_H
#define TALP_HELPERS_QUOTA_H

/* The CPUs' worth of time that this process's cgroups allow, rounded up, or the CPUs that Slurm
 * gave the job if they are fewer; INT_MAX without a limit. `root` goes before each path. */
int talp_quota_cpus(const char *root);

#endif
