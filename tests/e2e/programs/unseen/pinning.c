/* Wraps pthread_create as a pinning tool does: the n-th new thread gets the n-th CPU after the
 * first. It only counts and pins, and so cannot recurse. Each call adds a line to `created`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

static cpu_set_t allowed;

__attribute__((constructor)) static void note_cpus(void) {
    if (!CPU_COUNT(&allowed))
        sched_getaffinity(0, sizeof allowed, &allowed);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg) {
    static int count;
    __typeof__(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
    int error = next(thread, attr, start_routine, arg);
    note_cpus();
    int cpu = 0;
    for (int place = ++count % CPU_COUNT(&allowed); !CPU_ISSET(cpu, &allowed) || place--;)
        cpu++;
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    pthread_setaffinity_np(*thread, sizeof one, &one);
    FILE *log = fopen("created", "a");
    fprintf(log, "%s\n", program_invocation_short_name);
    fclose(log);
    return error;
}
