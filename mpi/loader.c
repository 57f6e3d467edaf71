#include "mpi/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/code_location.h"
#include "src/log.h"
#include "src/monitor.h"

/* The ABIs that we know, each with a symbol that only its libraries export. */
static const struct {
    char name[sizeof "openmpi"];
    char marker[sizeof "ompi_mpi_comm_world"];
} abis[] = {{"openmpi", "ompi_mpi_comm_world"}, {"mpich", "MPIR_Dup_fn"}};

static void *mpi_library; /* a handle; set before the plugin connects */

/* A new reference to the shared object that holds this address, or NULL. */
static void *open_owner(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                                             : NULL;
}

/* Searches the object and what it depends on. Keeps the handle if the symbol is found, so that the
 * application cannot unload what we will call. */
static void *search(void *handle, const char *name) {
    void *found = handle ? dlsym(handle, name) : NULL;
    if (handle && !found)
        dlclose(handle);
    return found;
}

typedef struct {
    int to_skip;
    char path[PATH_MAX];
} object_search;

static int note_mpi_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    object_search *wanted = context;
    const char *file = strrchr(object->dlpi_name, '/');
    if (!file || !strstr(file, "mpi") || wanted->to_skip--)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", object->dlpi_name);
    return 1;
}

/* One pass for each object, since dlopen inside dl_iterate_phdr can deadlock. */
static void *search_mpi_objects(const char *name) {
    void *found = NULL;
    for (int index = 0; !found; index++) {
        object_search wanted = {.to_skip = index};
        if (!dl_iterate_phdr(note_mpi_object, &wanted))
            break;
        found = search(dlopen(wanted.path, RTLD_LAZY | RTLD_NOLOAD), name);
    }
    return found;
}

/* Python and other hosts load MPI locally, where RTLD_NEXT does not look. No search finds our own
 * stubs, because dlsym passes over their version. */
static void *find_next(const char *name, const void *caller) {
    int saved_errno = errno;
    void *found = dlsym(RTLD_NEXT, name);
    if (found) {
        open_owner(found);
    } else {
        void *handle = open_owner(caller);
        found = search(handle, name);
        found = found ? found : search_mpi_objects(name);
    }
    dlerror();
    errno = saved_errno;
    return found;
}

static int note_loads(struct dl_phdr_info *object, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

talp_mpi_code talp_mpi_resolve(talp_mpi_arrival arrival) {
    /* A program without MPI may ask MPI_Initialized at every step; only a dlopen changes the
     * answer. */
    static TALP_THREAD_LOCAL struct {
        unsigned long long loads;
        unsigned symbol;
    } last_miss;
    talp_mpi_code next = TALP_ACQUIRE(talp_mpi_next[arrival.symbol]);
    if (next)
        return next;
    unsigned long long loads = 0;
    dl_iterate_phdr(note_loads, &loads);
    if (loads == last_miss.loads && arrival.symbol == last_miss.symbol)
        return NULL;
    const char *name = talp_mpi_names + talp_mpi_symbols[arrival.symbol].name;
    next = (talp_mpi_code)find_next(name, arrival.caller);
    if (next) {
        TALP_RELEASE(talp_mpi_next[arrival.symbol], next);
    } else {
        last_miss.loads = loads;
        last_miss.symbol = arrival.symbol;
    }
    return next;
}

talp_word talp_mpi_refuse(unsigned symbol, talp_word last_word) {
    enum { ERR_OTHER = 15 }; /* MPICH's code; in any MPI it is an error */
    if (talp_mpi_symbols[symbol].ends_in_ierror && last_word)
        *(int *)last_word = ERR_OTHER;
    return ERR_OTHER;
}

static bool answer_of(const char *question) {
    int (*ask)(int *) = (int (*)(int *))find_next(question, NULL);
    int answer = 0;
    return ask && ask(&answer) == 0 && answer;
}

talp_mpi_phase talp_mpi_current_phase(void) {
    if (!find_next("PMPI_Initialized", NULL))
        return TALP_MPI_ABSENT;
    if (answer_of("PMPI_Finalized"))
        return TALP_MPI_FINALIZED;
    return answer_of("PMPI_Initialized") ? TALP_MPI_RUNNING : TALP_MPI_LOADED;
}

static const struct link_map *object_of(const void *address) {
    Dl_info info;
    struct link_map *object = NULL;
    return address && dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

bool talp_mpi_precedes_us(void) {
    const struct link_map *object = object_of(find_next("PMPI_Initialized", NULL));
    const struct link_map *ours = object ? object_of(abis) : NULL;
    /* The objects before ours were loaded earlier, so no dlopen is changing this part of the list.
     */
    while (ours && ours != object)
        ours = ours->l_prev;
    return ours != NULL;
}

bool talp_mpi_sees_every_caller(void) {
    int saved_errno = errno;
    void *global = search(dlopen(NULL, RTLD_LAZY), "talp_region_begin");
    dlerror();
    errno = saved_errno;
    return global && !talp_mpi_precedes_us();
}

/* Functions come from MPI itself, past any tool. The program may hold its own copy of a variable.
 */
static void *look_up(const char *name, bool is_variable) {
    void *copy = is_variable ? dlsym(RTLD_DEFAULT, name) : NULL;
    return copy ? copy : dlsym(mpi_library, name);
}

static void *open_plugin(const char *abi) {
    /* Beside the library: once installed, and in the build folder. */
    static const char folders[][sizeof "talp"] = {"talp", "mpi"};
    const char *library = talp_locate_code(abis).module;
    const char *file = strrchr(library, '/');
    void *handle = NULL;
    for (size_t at = 0; file && !handle && at < sizeof folders / sizeof *folders; at++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s/mpi-%s.so", (int)(file - library), library,
                 folders[at], abi);
        handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return handle;
}

const talp_mpi_plugin *talp_mpi_load_plugin(void) {
    int saved_errno = errno;
    const char *abi = "unknown";
    for (size_t at = 0; !mpi_library && at < sizeof abis / sizeof *abis; at++)
        if ((mpi_library = open_owner(find_next(abis[at].marker, NULL))))
            abi = abis[at].name;
    void *handle = mpi_library ? open_plugin(abi) : NULL;
    const talp_mpi_plugin *plugin = handle ? dlsym(handle, TALP_MPI_PLUGIN_SYMBOL) : NULL;
    if (plugin && (strcmp(plugin->version, TALP_VERSION_STRING) != 0 || !plugin->connect(look_up)))
        plugin = NULL;
    if (!plugin && TALP_LOAD(talp_state) == TALP_ON)
        talp_warn_job("no plugin for this MPI (ABI: %s), so the ranks merge through files; build "
                      "talp with -Dmpicc= and this MPI's compiler wrapper",
                      abi);
    dlerror();
    errno = saved_errno;
    return plugin;
}
