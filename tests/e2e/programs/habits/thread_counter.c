/* Wraps pthread_create as pinning tools do, and gives each thread the next slot. It only counts,
 * in the file "slots", and starts nothing of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    static _Atomic int slots;
    int file = open("slots", O_WRONLY | O_CREAT | O_APPEND, 0644);
    dprintf(file, "%d\n", slots++);
    close(file);
    __typeof__(&pthread_create) next = (__typeof__(next))dlsym(RTLD_NEXT, "pthread_create");
    return next(thread, attributes, function, argument);
}
