/* A module that ends MPI in its destructor. With -DSTAND_IN it has a serial MPI of its own. */
#include <stdio.h>

#ifdef STAND_IN
enum { MPI_COMM_WORLD };
int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(int comm);
int MPI_Finalize(void);

static int tell(void) {
    return puts("{\"stand_in\": 1}") < 0;
}

int MPI_Init(int *argc, char ***argv) {
    return argc || argv || tell();
}

int MPI_Barrier(int comm) {
    return comm || tell();
}

int MPI_Finalize(void) {
    return tell();
}
#else
#include <mpi.h>
#endif

int module_start(void);

static int started;

int module_start(void) {
    started = MPI_Init(NULL, NULL) == 0;
    return !started;
}

__attribute__((constructor)) static void construct(void) {
    puts("{\"constructed\": 1}");
}

__attribute__((destructor)) static void destroy(void) {
    if (started && MPI_Barrier(MPI_COMM_WORLD) == 0)
        MPI_Finalize();
}
