/* A tool that stands in for GOMP_parallel, and finds the next one by dlsym. */
#define _GNU_SOURCE
#include <dlfcn.h>

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    __typeof__(GOMP_parallel) *next = dlsym(RTLD_NEXT, "GOMP_parallel");
    next(body, data, threads, flags);
}
