/* Changes what argv[1] names, which all threads of a process share. */
#define _GNU_SOURCE
#include <locale.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "chdir") == 0) {
        CHECK(mkdir("elsewhere", 0755) == 0 && chdir("elsewhere") == 0);
    } else if (strcmp(argv[1], "rmdir") == 0) {
        CHECK(mkdir("gone", 0755) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    } else if (strcmp(argv[1], "clearenv") == 0) {
        clearenv();
    } else if (strcmp(argv[1], "title") == 0) {
        /* As setproctitle does. */
        for (char **text = environ; *text; text++)
            memset(*text, 'x', strlen(*text));
        memset(argv[0], 'x', strlen(argv[0]));
        prctl(PR_SET_NAME, "a) b \"c");
    } else if (strcmp(argv[1], "umask") == 0) {
        umask(027);
    } else if (strcmp(argv[1], "locale") == 0) {
        CHECK(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',');
    } else {
        /* This fails under a low RLIMIT_MEMLOCK. MCL_CURRENT would also depend on the size. */
        printf("mlockall: %d\n", mlockall(MCL_FUTURE));
    }
    work();
    work();
    FILE *results = fopen("results", "w");
    fprintf(results ? results : stdout, "%.1f, environment: %d\n", 1.5, environ != NULL);
    return 0;
}
