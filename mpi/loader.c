#include "mpi/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/missing.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/log.h"
#include "src/base/objects.h"
#include "src/base/own_files.h"
#include "src/core/state.h"
#include "src/core/world.h"

static const char standard_abi[] = "standard";

/* The libraries' own ABIs, each with a symbol that no other has. */
static const struct {
    char name[sizeof "openmpi"];
    char marker[sizeof "ompi_mpi_comm_world"];
} own_abis[] = {{"openmpi", "ompi_mpi_comm_world"}, {"mpich", "MPIR_Dup_fn"}};

/* The library that the application's calls go to; set before the plugin connects. Open MPI 6 keeps
 * its variables in another one, which the handle also searches. */
static const void *in_mpi_library;
static void *mpi_handle;

/* A handle that keeps the object with this address loaded for good, or NULL. */
static void *pin(const void *address) {
    Dl_info info;
    return address && !talp_is_exiting() && dladdr(address, &info)
               ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

/* Python and other hosts load MPI locally, where RTLD_NEXT does not look. */
static void *find_local(const char *name, const void *caller) {
    static _Atomic(void *) last_module;
    talp_exports found = talp_find_exports(name, caller);
    if (found.in_chosen || found.count < 2)
        return found.in_chosen ? found.in_chosen : talp_next_of(found);
    /* Of a real MPI and some module's serial stand-in, the caller gets the one that it links. */
    void *module = pin(caller);
    if (module)
        TALP_STORE(last_module, module);
    module = TALP_LOAD(last_module);
    void *linked = module ? dlsym(module, name) : NULL;
    return linked ? linked : talp_next_of(found);
}

/* An address in each of the objects that calls are forwarded to, and that are pinned. */
enum { MOST_PINNED = 8 };
static _Atomic(void *) pinned[MOST_PINNED];

static bool holds(const talp_object *object, void *address) {
    return talp_segment_at(object, (uintptr_t)address);
}

static void remember_pinned(void *address) {
    for (int at = 0; at < MOST_PINNED; at++) {
        void *known = NULL;
        if (atomic_compare_exchange_strong(&pinned[at], &known, address) ||
            talp_test_object_at(known, holds, address))
            return;
    }
}

/* The caller may be a thread that a constructor waits for, which holds the loader's lock. NULL if
 * only the loader can tell, or keep the definition loaded. */
static void *find_without_loader(const char *name) {
    if (talp_find_exports(name, NULL).any_is_indirect)
        return NULL;
    void *found = talp_export_before_libc(name);
    for (int at = 0; !found && at < MOST_PINNED && TALP_LOAD(pinned[at]); at++) {
        talp_exports all = talp_find_exports(name, TALP_LOAD(pinned[at]));
        found = all.count == 1 ? all.in_chosen : NULL;
    }
    return found;
}

/* dlsym passes over the version of our own stubs. */
static void *find_next(const char *name, const void *caller) {
    void *found = dlsym(RTLD_NEXT, name);
    found = found ? found : find_local(name, caller);
    if (pin(found))
        remember_pinned(found);
    dlerror();
    return found;
}

talp_mpi_code talp_mpi_resolve(talp_mpi_arrival arrival) {
    /* A program without MPI may ask MPI_Initialized at every step. */
    static TALP_THREAD_LOCAL struct {
        uint64_t loads;
        unsigned symbol;
    } last_miss;
    talp_mpi_code next = TALP_ACQUIRE(talp_mpi_entries[arrival.symbol].next);
    if (next)
        return next;
    uint64_t loads = talp_load_count();
    if (loads == last_miss.loads && arrival.symbol == last_miss.symbol)
        return NULL;
    const char *name = talp_mpi_names + talp_mpi_symbols[arrival.symbol].name;
    next = (talp_mpi_code)TALP_GUARDED(find_without_loader, name);
    if (next) {
        talp_mpi_hide_missing_from(arrival.caller);
    } else {
        talp_mpi_hide_missing();
        next = (talp_mpi_code)TALP_GUARDED(find_next, name, arrival.caller);
    }
    if (next) {
        TALP_RELEASE(talp_mpi_entries[arrival.symbol].next, next);
    } else {
        last_miss.loads = loads;
        last_miss.symbol = arrival.symbol;
        if (TALP_LOAD(talp_state) == TALP_ON && TALP_LOAD(talp_world.stage) == TALP_MPI_WORLD)
            talp_warn("a library has called %s, which this MPI lacks and only libtalp has, so the "
                      "call failed; load that library before MPI_Init",
                      name);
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
    int (*ask)(int *) = (int (*)(int *))talp_next_export(question);
    int answer = 0;
    return ask && ask(&answer) == 0 && answer;
}

talp_mpi_phase talp_mpi_current_phase(void) {
    if (!talp_find_exports("PMPI_Initialized", NULL).count)
        return TALP_MPI_ABSENT;
    if (answer_of("PMPI_Finalized"))
        return TALP_MPI_FINALIZED;
    return answer_of("PMPI_Initialized") ? TALP_MPI_RUNNING : TALP_MPI_LOADED;
}

bool talp_mpi_precedes_us(void) {
    talp_exports found = talp_find_exports("PMPI_Initialized", NULL);
    return found.before_us && !found.after_us;
}

bool talp_mpi_sees_every_caller(void) {
    return TALP_GUARDED(talp_library_is_global) && !talp_mpi_precedes_us();
}

/* From MPI itself, past any tool; but the program may hold its own copy of a variable. */
static void *look_up(const char *name, bool is_variable) {
    if (!is_variable)
        return talp_find_exports(name, in_mpi_library).in_chosen;
    void *copy = dlsym(RTLD_DEFAULT, name);
    return copy ? copy : dlsym(mpi_handle, name);
}

/* MPI 5 libraries with an ABI of their own have the function too, and say -1. */
static int standard_abi_version(void) {
    int (*ask)(int *, int *) = (int (*)(int *, int *))look_up("PMPI_Abi_get_version", false);
    int major;
    int minor;
    return ask && ask(&major, &minor) == 0 ? major : -1;
}

/* NULL if it is unknown. A library that translates to another MPI does not have that one's ABI. */
static const char *find_abi(void) {
    in_mpi_library = find_next("PMPI_Initialized", NULL);
    mpi_handle = pin(in_mpi_library);
    int version = standard_abi_version();
    if (version > 0)
        return version == 1 ? standard_abi : NULL;
    for (size_t at = 0; at < sizeof own_abis / sizeof *own_abis; at++)
        if (dlsym(mpi_handle, own_abis[at].marker))
            return own_abis[at].name;
    return NULL;
}

/* A rank without the plugin leaves the others waiting in our collective calls. So this allocates
 * nothing itself, and tries twice, in case the loader lacked memory for a moment. */
static const talp_mpi_plugin *open_plugin(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    handle = handle ? handle : dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const talp_mpi_plugin *plugin = handle ? dlsym(handle, TALP_MPI_PLUGIN_SYMBOL) : NULL;
    return plugin && strcmp(plugin->version, TALP_VERSION_STRING) == 0 ? plugin : NULL;
}

static const talp_mpi_plugin *do_without(const char *abi, const char *remedy) {
    if (TALP_LOAD(talp_state) == TALP_ON)
        talp_warn_job("no plugin for this MPI (ABI: %s), so the ranks merge through files; %s", abi,
                      remedy);
    return NULL;
}

static const talp_mpi_plugin *connect_plugin(const char *abi) {
    char name[sizeof "mpi-.so" + sizeof standard_abi];
    char path[PATH_MAX];
    if (!abi)
        return do_without("unknown", "there are plugins only for the ABIs of Open MPI and MPICH, "
                                     "and for version 1 of the standard ABI");
    snprintf(name, sizeof name, "mpi-%s.so", abi);
    bool exists = talp_own_file(name, path);
    if (!exists && abi != standard_abi)
        return do_without(abi, "build talp with -Dmpicc= and this MPI's compiler wrapper");
    const talp_mpi_plugin *plugin = exists ? open_plugin(path) : NULL;
    if (!plugin)
        return do_without(abi, "the plugin in the folder talp beside libtalp.so does not load, or "
                               "is of another version; install talp again");
    return plugin->connect(look_up) ? plugin : do_without(abi, "use a library with all of MPI 3.0");
}

static const talp_mpi_plugin *load_plugin(void) {
    const talp_mpi_plugin *plugin = connect_plugin(find_abi());
    dlerror();
    return plugin;
}

const talp_mpi_plugin *talp_mpi_load_plugin(void) {
    return TALP_GUARDED(load_plugin);
}
