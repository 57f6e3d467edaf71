/* Relies on libc's hidden state across its first and later annotations. */
#include <dlfcn.h>
#include <wchar.h>

#include "habit.h"

int main(int argc, char **argv) {
    printf("errno at start: %d\n", errno);
    CHECK(!dlerror());
    printf("options: %d %d\n", optind, getopt(argc, argv, "x"));
    srand(1); /* NOLINT(cert-msc*) */
    char list[] = "a,b";
    strtok(list, ",");
    const struct tm *date = gmtime(&(time_t){0});
    errno = EDOM;
    work();
#pragma omp parallel num_threads(2)
    visit("team");
    CHECK(errno == EDOM);
    const char *error = dlerror();
    printf("dlerror: %s\n", error ? error : "none");
    printf("%d %s %d\n", rand(), strtok(NULL, ","), date->tm_year); /* NOLINT(cert-msc*) */
    printf("stderr has no orientation: %d\n", fwide(stderr, 0) == 0);
    return 0;
}
