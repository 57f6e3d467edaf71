#include "src/sources/counters/papi.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/exports.h"
#include "src/base/objects.h"
#include "src/base/private_library.h"
#include "src/core/ledger.h"
#include "src/sources/counters/perf_files.h"

/* The calls below are the same in all these versions. */
enum { OLDEST_MAJOR = 5, NEWEST_MAJOR = 7, MOST_MINORS = 10 };
enum { TIMEOUT_MS = 2000 };
enum { PAPI_EINVAL = -1, CPU_COMPONENT = 0 };

/* In the order of the struct. */
static const char *const function_names[] = {"library_init",
                                             "thread_init",
                                             "unregister_thread",
                                             "create_eventset",
                                             "assign_eventset_component",
                                             "add_named_event",
                                             "get_multiplex",
                                             "start",
                                             "read",
                                             "stop",
                                             "cleanup_eventset",
                                             "destroy_eventset",
                                             "strerror",
                                             NULL};

static struct {
    int (*init)(int version);
    int (*init_threads)(unsigned long (*identify)(void));
    int (*forget_thread)(void);
    int (*create)(int *set);
    int (*assign)(int set, int component);
    int (*add)(int set, const char *name);
    int (*is_multiplexed)(int set);
    int (*start)(int set);
    int (*read)(int set, long long *totals);
    int (*stop)(int set, long long *totals);
    int (*empty)(int set);
    int (*destroy)(int *set);
    const char *(*error_text)(int error);
} papi;

static bool is_papi(const talp_object *object, void *unused) {
    (void)unused;
    const char *slash = strrchr(object->path, '/');
    return slash && strncmp(slash + 1, "libpapi.so", strlen("libpapi.so")) == 0;
}

/* Our own copy has another name. */
bool talp_papi_is_in_use(void) {
    return talp_search_objects(NULL, is_papi, NULL);
}

static unsigned long identify_thread(void) {
    return (unsigned long)pthread_self();
}

/* PAPI starts only for a caller that names its version, and has no call that tells it. */
static int initialise(void) {
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
        for (int minor = 0; minor < MOST_MINORS; minor++) {
            int version = major << 24 | minor << 16;
            int answer = papi.init(version);
            if (answer == version)
                return papi.init_threads(identify_thread);
            if (answer < 0 && answer != PAPI_EINVAL)
                return answer;
        }
    }
    return TALP_PAPI_OTHER_VERSION;
}

/* PAPI moves its table of sets as it grows, while other threads may be reading theirs.
 * It never shrinks, so it is grown before there are any. */
static void make_room_for_sets(void) {
    long count = 2 * sysconf(_SC_NPROCESSORS_CONF);
    int *sets = count > 0 ? malloc((size_t)count * sizeof *sets) : NULL;
    for (long at = 0; sets && at < count; at++) {
        sets[at] = TALP_PAPI_NO_SET;
        papi.create(&sets[at]);
    }
    for (long at = 0; sets && at < count; at++)
        papi.destroy(&sets[at]);
    free(sets);
}

static int load_once(void) {
    static const char *const files[] = {"libpapi.so",     "libpapi.so.7.3", "libpapi.so.7.2",
                                        "libpapi.so.7.1", "libpapi.so.7.0", "libpapi.so.6.0",
                                        "libpapi.so.5.7", "libpapi.so.5",   NULL};
    /* A PAPI that is linked into the program could also take over the copy's own calls. */
    if (talp_papi_is_in_use() || talp_first_export("PAPI_library_init"))
        return TALP_PAPI_IN_USE;
    void *library = talp_private_library_open(files);
    if (!library)
        return TALP_PAPI_MISSING;
    if (!talp_library_bind(library, "PAPI_", function_names, &papi))
        return TALP_PAPI_OTHER_VERSION;
    if (!talp_perf_files_intercept((void *)papi.init))
        return TALP_PAPI_MISSING;
    int error = initialise();
    if (!error)
        make_room_for_sets();
    return error;
}

static _Atomic int load_error = TALP_PAPI_NOT_LOADED;

void talp_papi_load(void) {
    static _Atomic bool claimed;
    if (talp_is_exiting())
        return;
    if (!atomic_exchange(&claimed, true))
        load_error = load_once();
    /* Not for ever: the caller may be a constructor, for which the other thread's dlopen waits. */
    for (int waited = 0; load_error == TALP_PAPI_NOT_LOADED && waited < TIMEOUT_MS; waited++)
        usleep(1000);
}

int talp_papi_load_error(void) {
    return load_error;
}

static int add_events(int set, talp_papi_event *events, int count) {
    /* Other components count whole nodes or devices, not one thread's useful time. */
    int refusal = papi.assign(set, CPU_COMPONENT);
    int added = 0;
    for (talp_papi_event *event = events; event < events + count; event++) {
        if (event->error)
            continue;
        event->error = refusal ? refusal : papi.add(set, event->name);
        if (event->error && !refusal && event->other_name && papi.add(set, event->other_name) == 0)
            event->error = 0;
        added += !event->error;
    }
    return added;
}

int talp_papi_open(talp_papi_event *events, int count, int *set) {
    *set = TALP_PAPI_NO_SET;
    if (!talp_perf_files_have_room())
        return TALP_PAPI_NO_FILES;
    int error = papi.create(set);
    int added = error ? 0 : add_events(*set, events, count);
    if (added)
        error = papi.is_multiplexed(*set) > 0 ? TALP_PAPI_MULTIPLEXED : papi.start(*set);
    if (!added || error)
        talp_papi_close(set);
    return error;
}

int talp_papi_read(int set, long long *totals) {
    /* PAPI calls read, which is a cancellation point. */
    int application_errno = errno;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    int error = papi.read(set, totals);
    pthread_setcancelstate(cancellation, NULL);
    errno = application_errno;
    return error;
}

void talp_papi_close(int *set) {
    if (*set == TALP_PAPI_NO_SET)
        return;
    long long totals[TALP_MAX_COUNTERS];
    papi.stop(*set, totals);
    papi.empty(*set);
    papi.destroy(set);
    papi.forget_thread();
    *set = TALP_PAPI_NO_SET;
}

const char *talp_papi_error_text(int error) {
    const char *text = papi.error_text(error);
    return text ? text : "unknown error";
}
