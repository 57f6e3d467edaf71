/* Works, and then replaces itself, as programs do that restart with a larger stack limit. */
#include "habit.h"

int main(int argc, char **argv) {
    work();
    if (argc == 1) {
        execl("./absent", "absent", NULL);
        execl(argv[0], argv[0], "again", NULL);
        return 1;
    }
    puts("done");
    return 0;
}
