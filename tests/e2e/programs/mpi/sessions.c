/* Uses MPI through a session alone; with an argument, MPI_Init follows it. */
#include <mpi.h>

int main(int argc, char **argv) {
#if MPI_VERSION >= 4
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (argc > 1)
        MPI_Init(&argc, &argv);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "talp", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    if (argc > 1)
        MPI_Finalize();
#ifdef LEAVE_OPEN
    return 0;
#endif
    return MPI_Session_finalize(&session);
#else
    return argc && argv;
#endif
}
