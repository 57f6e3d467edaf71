/* For AddressSanitizer. With an argument it writes past the end of a block. */
#include <stdio.h>
#include <stdlib.h>

#ifdef OWN_DEFAULTS
const char *own_defaults(void) __asm__("__asan_default_options");
const char *own_defaults(void) {
    return "exitcode=1";
}
#endif

int main(int argc, char **argv) {
    (void)argv;
    volatile char *block = malloc(2);
#pragma omp parallel num_threads(2)
#pragma omp single
    block[argc] = 1;
    free((void *)block);
    puts("ran");
    return 0;
}
