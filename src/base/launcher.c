#include "src/base/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "metrics/hash.h"
#include "saved/process.h"

/* The first of these variables that starts with a number. */
static int first_number(const char *const *names, int otherwise) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        char *end = NULL;
        long number = text ? strtol(text, &end, 10) : -1;
        if (end != text && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return otherwise;
}

int talp_launcher_rank(void) {
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",     "PMIX_RANK", "PALS_RANKID",
        "FLUX_TASK_RANK",       "SLURM_PROCID", NULL};
    return first_number(names, -1);
}

int talp_launcher_local_ranks(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                        "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE", NULL};
    int ranks = first_number(names, 1);
    return ranks > 0 ? ranks : 1;
}

/* PALS has no variable for it. Versions 1 and 5 of its file begin alike. */
static int size_from_pals(void) {
    struct {
        int version;
        size_t total_size;
        struct {
            size_t item_size, offset;
            int count;
        } profiles, commands, ranks;
    } head = {0};
    const char *path = getenv("PALS_APINFO");
    bool is_whole = path && talp_read_start(path, &head, sizeof head) == sizeof head;
    return is_whole && head.version > 0 && head.ranks.count > 0 ? head.ranks.count : 0;
}

int talp_launcher_size(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE",
                                        "SLURM_STEP_NUM_TASKS", NULL};
    int size = first_number(names, 0);
    return size ? size : size_from_pals();
}

static const char *first_text(const char *const *names) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        if (text && *text)
            return text;
    }
    return NULL;
}

const char *talp_launcher_batch_job(void) {
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_JOBID", "FLUX_JOB_ID", "PBS_JOBID",
                                        "LSB_JOBID",    "JOB_ID",      NULL};
    return first_text(names);
}

const char *talp_launcher_batch_step(void) {
    static const char *const names[] = {"SLURM_STEP_ID", "SLURM_STEPID", "PALS_APID", NULL};
    const char *step = first_text(names);
    return step ? step : "";
}

static uint64_t hash_of_variables(const char *const *names) {
    if (!getenv(*names))
        return 0;
    uint64_t hash = 0;
    for (; *names; names++) {
        const char *value = getenv(*names);
        hash = talp_hash_word(hash, talp_hash_text(value ? value : ""));
    }
    return hash;
}

/* MPICH's Hydra names the launch only on the command line of its daemon, which is the other end of
 * the socket that the rank inherits. */
static uint64_t hash_of_hydra_launch(void) {
    struct ucred daemon;
    if (getsockopt(first_number((const char *const[]){"PMI_FD", NULL}, -1), SOL_SOCKET, SO_PEERCRED,
                   &daemon, &(socklen_t){sizeof daemon}) != 0)
        return 0;
    char words[1024];
    snprintf(words, sizeof words, "/proc/%d/cmdline", daemon.pid);
    size_t size = talp_read_start(words, words, sizeof words - 1);
    words[size] = '\0';
    uint64_t hash = 0;
    const char *flag = "";
    for (const char *word = words; word < words + size; flag = word, word += strlen(word) + 1)
        if (strcmp(flag, "--control-port") == 0 || (hash && strcmp(flag, "--pgid") == 0))
            hash = talp_hash_word(hash, talp_hash_text(word));
    return hash;
}

uint64_t talp_launcher_job(void) {
    /* The first of each must be set. An MPI's own launcher comes first: under it, the batch
     * system's variables describe its daemons, and differ between nodes. */
    static const char *const launches[][4] = {
        {"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri"},
        {"PALS_APID"},
        {"FLUX_JOB_ID"},
        {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"},
    };
    if (getenv("I_MPI_HYDRA_UUID"))
        return hash_of_variables(
            (const char *const[]){"I_MPI_HYDRA_UUID", "HYDRA_BSTRAP_PGID", NULL});
    if (getenv("MPI_LOCALNRANKS"))
        return hash_of_hydra_launch();
    uint64_t hash = 0;
    for (size_t at = 0; !hash && at < sizeof launches / sizeof *launches; at++)
        hash = hash_of_variables(launches[at]);
    return hash;
}
