#include "src/launcher.h"

#include <limits.h>
#include <stdlib.h>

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
