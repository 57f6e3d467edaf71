/* Plays the scene that its first argument names, in which a thread or a library of talp's could
 * show. It calls nothing of talp's unless that is loaded. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "sampling/burn.h"
#include "work.h"

static pthread_barrier_t barrier;

static void call_talp(const char *name, const char *argument) {
    int (*function)(const char *) = dlsym(RTLD_DEFAULT, name);
    if (function)
        function(argument);
}

static void wake(void) {
    call_talp("talp_region_begin", "work");
    call_talp("talp_region_end", "work");
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

/* After a nap, in which new threads take their names. */
static int threads_of_talp(void) {
    work_ms(100);
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        char text[300] = "";
        snprintf(text, sizeof text, "/proc/self/task/%s/comm", entry->d_name);
        FILE *name = fopen(text, "r");
        count += name && fgets(text, sizeof text, name) && strncmp(text, "talp-", 5) == 0;
        if (name)
            fclose(name);
    }
    closedir(tasks);
    return count;
}

static void *print_cpu(void *unused) {
    pthread_barrier_wait(&barrier);
    printf("CPU %d\n", sched_getcpu());
    return unused;
}

static void pinned(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 2; round++) {
        pthread_t thread = start(print_cpu, NULL);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, NULL);
    }
}

static void descriptors(void) {
    int expected = dup(STDIN_FILENO);
    close(expected);
    for (double end = now_ms() + 700; now_ms() < end;) {
        int got = dup(STDIN_FILENO);
        CHECK(got == expected);
        close(got);
    }
}

/* Its reader sees the end of this pipe only if no copy is left. */
static void close_output(void) {
    close(STDOUT_FILENO);
    for (int naps = 0; access("seen", F_OK) != 0; naps++) {
        CHECK(naps < 2000);
        work_ms(10);
    }
}

static void *print_later(void *unused) {
    work_ms(100);
    printf("buffered\n");
    return unused;
}

static void namespaces(void) {
    int before = threads_of_talp();
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
    CHECK(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    CHECK(unshare(-1) == -1);
    CHECK(threads_of_talp() == before);
}

static NOT_INLINED void *burn_on_small_stack(void *unused) {
    volatile char taken[4096] = "";
    burn(0.2 + taken[0]);
    return unused;
}

static void small_stack(void) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    CHECK(pthread_create(&thread, &small, burn_on_small_stack, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *check_tls(void *library) {
    pthread_barrier_wait(&barrier);
    int *(*last_word)(void) = dlsym(*(void **)library, "last_word");
    CHECK(*last_word() == 42);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void after_report(const char *path) {
    void *library;
    burn(0.1);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t earlier = start(check_tls, &library);
#ifdef WITH_MPI
    MPI_Finalize();
#else
    call_talp("DLB_Finalize", NULL);
#endif
    CHECK(access("r.json", F_OK) == 0);
    CHECK(seteuid(geteuid()) == 0);
    CHECK((library = dlopen(path, RTLD_NOW)));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    pthread_join(earlier, NULL);
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    const char *scene = argv[1];
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    if (strcmp(scene, "launcher") != 0)
        wake();
    if (strcmp(scene, "pinned") == 0 || strcmp(scene, "launcher") == 0)
        pinned();
    else if (strcmp(scene, "descriptors") == 0)
        descriptors();
    else if (strcmp(scene, "close") == 0)
        close_output();
    else if (strcmp(scene, "namespaces") == 0)
        namespaces();
    else if (strcmp(scene, "stack") == 0)
        small_stack();
    else if (strcmp(scene, "after") == 0)
        after_report(argv[2]);
    fprintf(stderr, "threads of talp: %d\n", threads_of_talp());
    if (strcmp(scene, "leave") == 0) {
        start(print_later, NULL);
        pthread_exit(NULL);
    }
    return 0;
}
