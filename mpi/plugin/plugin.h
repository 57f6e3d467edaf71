/* What libtalp.so needs of mpi.h. plugin.c is built once for each ABI. It links no MPI, so that it
 * serves every library of that ABI, whatever its name. */
#ifndef TALP_MPI_PLUGIN_H
#define TALP_MPI_PLUGIN_H

#include "mpi/plugin/inspector.h"

#define TALP_MPI_PLUGIN_SYMBOL "talp_mpi_this_plugin"

/* Our private communicators. Ranks keep the order of MPI_COMM_WORLD. */
typedef enum {
    TALP_GROUP_JOB,
    TALP_GROUP_NODE,
    TALP_GROUP_LEADERS, /* the first rank of each node */
    TALP_GROUP_COUNT
} talp_mpi_group;

typedef void *talp_mpi_look_up(const char *name, bool is_variable);

/* Those that return a bool return false on failure; none aborts the job. */
typedef struct {
    const char *version;
    bool (*connect)(talp_mpi_look_up *look_up);
    bool (*world)(int *rank, int *size, bool *spawned);
    /* The callback runs inside MPI_Finalize, after the application's own, while MPI still works. */
    bool (*at_finalize)(void (*callback)(void));

    /* A barrier over the job that need not complete. Only from that callback. */
    bool (*begin_barrier)(void);
    bool (*test_barrier)(bool *complete);

    /* Collective over the job. */
    bool (*create_groups)(void);
    void (*free_groups)(void);
    /* False outside the group. */
    bool (*place)(talp_mpi_group group, int *rank, int *size);
    bool (*send)(talp_mpi_group group, int to, const void *bytes, int size);
    bool (*receive)(talp_mpi_group group, int from, void *bytes, int size);
    bool (*broadcast)(talp_mpi_group group, void *bytes, int size);

    /* For traces. NULL on failure. */
    const talp_mpi_inspector *(*inspect)(void);
} talp_mpi_plugin;

#endif
