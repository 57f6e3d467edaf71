/* Gives descriptor 2 to a data file, in the way that argv[1] names. */
#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    start_mpi();
    work();
    if (strcmp(argv[1], "freopen") == 0) {
        CHECK(freopen("data", "w", stderr));
    } else if (strcmp(argv[1], "dup2") == 0) {
        CHECK(dup2(creat("data", 0644), 2) == 2);
    } else {
        fclose(stderr);
        CHECK(creat("data", 0644) >= 0);
    }
    CHECK(write(2, "data\n", 5) == 5);
    work();
    end_mpi();
    return 0;
}
