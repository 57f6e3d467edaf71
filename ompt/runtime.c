#include "ompt/runtime.h"

#include <dlfcn.h>
#include <stddef.h>

#include "ompt/objects.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/base/log.h"
#include "src/base/objects.h"

TALP_THREAD_LOCAL const talp_runtime *talp_team_runtime;
TALP_THREAD_LOCAL const void *talp_forked_body;

static uintptr_t missing_call(void) {
    talp_warn("the program made an OpenMP call that no loaded runtime has");
    return 0;
}

static bool is_of(const talp_runtime_family *family, const talp_omp_object *object) {
    return object->kind == TALP_LLVM_RUNTIME ||
           (family->is_gnu && object->kind == TALP_GNU_RUNTIME);
}

static void *open_loaded(const talp_omp_object *object) {
    return dlopen(*object->path ? object->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* What a symbol is among an object and its dependencies. A handle takes memory, and without one
 * the program's calls must still reach a runtime. */
static void *symbol_for(const talp_omp_object *object, const char *name) {
    void *handle = open_loaded(object);
    void *symbol = handle ? dlsym(handle, name) : talp_find_exports(name, NULL).after_us;
    if (handle)
        dlclose(handle);
    return symbol;
}

static const talp_runtime *known_runtime(const talp_runtime_family *family, const void *probe) {
    for (int at = TALP_ACQUIRE(family->state->runtime_count) - 1; at >= 0; at--)
        if (family->state->runtimes[at].probe == probe)
            return &family->state->runtimes[at];
    return NULL;
}

/* Without a scope, from the table of the object that holds the probe. */
static void *symbol_in(void *scope, const void *probe, const char *name) {
    return scope ? dlsym(scope, name) : talp_find_exports(name, probe).in_chosen;
}

static void *find_call(void *scope, const void *probe, const talp_symbol *symbol) {
    void *call = scope ? dlvsym(scope, symbol->name, symbol->version) : NULL;
    call = call ? call : symbol_in(scope, probe, symbol->name);
    return call ? call : (void *)missing_call;
}

/* Every symbol is resolved now, since a worker that called the loader would deadlock with a
 * parallel region that runs in a constructor. A global runtime's are looked up after us, so that
 * other tools beneath us still see them. */
static const talp_runtime *runtime_at(const talp_runtime_family *family, const void *probe,
                                      bool global) {
    const talp_runtime *known = known_runtime(family, probe);
    talp_omp_object library;
    if (known || !talp_omp_object_at(probe, &library))
        return known;
    /* Never closed, since we keep pointers into it. */
    void *handle = open_loaded(&library);
    void *scope = global ? RTLD_NEXT : handle;
    talp_runtime runtime = {.probe = probe,
                            .thread_number = symbol_in(handle, probe, "omp_get_thread_num"),
                            .team_size = symbol_in(handle, probe, "omp_get_num_threads"),
                            .max_team_size = symbol_in(handle, probe, "omp_get_max_threads"),
                            .device_count = symbol_in(handle, probe, "omp_get_num_devices"),
                            .has_ompt = symbol_in(handle, probe, "__kmpc_fork_call") != NULL};
    for (int at = 0; family->symbols[at].name; at++)
        runtime.call[at] = find_call(scope, probe, &family->symbols[at]);

    talp_lock();
    int count = TALP_LOAD(family->state->runtime_count);
    if (!known_runtime(family, probe) && count < TALP_MAX_RUNTIMES) {
        family->state->runtimes[count] = runtime;
        TALP_RELEASE(family->state->runtime_count, count + 1);
    }
    talp_unlock();
    return known_runtime(family, probe);
}

/* Counts the family's loaded runtimes, and gives the first. */
static int loaded_runtimes(const talp_runtime_family *family, talp_omp_object *first) {
    int count = 0;
    talp_omp_object object = {.position = -1};
    while (talp_next_runtime_object(object.position, &object))
        if (is_of(family, &object) && count++ == 0)
            *first = object;
    return count;
}

/* The loader takes a global runtime if it had one when it loaded the caller, and else the caller's
 * own. NULL if the caller has none, as when the call came by way of a tail call. */
static const talp_runtime *bound_runtime(const talp_runtime_family *family,
                                         const talp_omp_object *caller) {
    talp_omp_object first = {0};
    int loaded = loaded_runtimes(family, &first);
    if (loaded == 1 && TALP_ACQUIRE(family->state->runtime_count) == 1)
        return &family->state->runtimes[0];

    const void *global = dlsym(RTLD_DEFAULT, family->probe);
    talp_omp_object library;
    if (talp_omp_object_at(global, &library)) {
        const talp_runtime *runtime = runtime_at(family, global, true);
        if (!loaded || library.position <= first.position)
            TALP_RELEASE(family->state->universal, runtime);
        if (TALP_LOAD(family->state->universal) || library.position < caller->position)
            return runtime;
    }
    return runtime_at(family, symbol_for(loaded == 1 ? &first : caller, family->probe), false);
}

static void remember(const talp_runtime_family *family, const talp_omp_object *object,
                     const talp_runtime *runtime) {
    talp_lock();
    uint64_t unloads = TALP_LOAD(talp_unloads);
    if (TALP_LOAD(family->state->unloads) != unloads) {
        TALP_STORE(family->state->caller_count, 0);
        TALP_RELEASE(family->state->unloads, unloads);
    }
    int count = TALP_LOAD(family->state->caller_count);
    if (count < TALP_MAX_CALLERS) {
        talp_caller *caller = &family->state->callers[count];
        TALP_STORE(caller->size, 0);
        TALP_RELEASE(caller->start, object->start);
        TALP_RELEASE(caller->runtime, runtime);
        TALP_RELEASE(caller->size, object->size);
        TALP_RELEASE(family->state->caller_count, count + 1);
    }
    talp_unlock();
}

static bool recall(const talp_runtime_family *family, const void *code,
                   const talp_runtime **runtime) {
    if (TALP_ACQUIRE(family->state->unloads) != TALP_LOAD(talp_unloads))
        return false;
    for (int at = TALP_ACQUIRE(family->state->caller_count) - 1; at >= 0; at--) {
        talp_caller *caller = &family->state->callers[at];
        uintptr_t start = TALP_ACQUIRE(caller->start);
        if ((uintptr_t)code - start < TALP_ACQUIRE(caller->size)) {
            *runtime = TALP_ACQUIRE(caller->runtime);
            if (TALP_LOAD(caller->start) == start)
                return true;
        }
    }
    return false;
}

static const talp_runtime *learn_caller(const talp_runtime_family *family,
                                        const talp_omp_object *caller) {
    talp_omp_object self;
    /* An outlined function that ends in a tail call returns into our wrapper. */
    bool is_self =
        talp_omp_object_at((const void *)learn_caller, &self) && self.start == caller->start;
    const talp_runtime *runtime = is_self ? NULL : bound_runtime(family, caller);
    remember(family, caller, runtime);
    dlerror(); /* or the application would find our failures there */
    return runtime;
}

/* Generated code comes here with every call, and is spared the guard. */
static TALP_COLD const talp_runtime *learn(const talp_runtime_family *family, const void *code) {
    talp_omp_object caller;
    return talp_omp_object_at(code, &caller) ? TALP_GUARDED(learn_caller, family, &caller) : NULL;
}

static void fill_provisional(const talp_runtime_family *family, uint64_t unloads) {
    talp_runtime_state *state = family->state;
    talp_runtime found = {.has_ompt = true}; /* so that no team is measured */
    for (int at = 0; family->symbols[at].name; at++) {
        void *call = talp_find_exports(family->symbols[at].name, NULL).after_us;
        found.call[at] = call ? call : (void *)missing_call;
    }
    found.probe = talp_find_exports(family->probe, NULL).after_us;
    found.global_number = symbol_in(NULL, found.probe, "__kmpc_global_thread_num");
    talp_lock();
    if (TALP_LOAD(state->provisional_unloads) != unloads) {
        state->provisional = found;
        TALP_RELEASE(state->provisional_unloads, found.probe ? unloads : 0);
    }
    talp_unlock();
}

/* The first runtime after us, for a caller that must not wait for the loader or allocate. This does
 * not keep the library loaded, so it holds only until the next unload. */
static TALP_COLD const talp_runtime *provisional(const talp_runtime_family *family) {
    uint64_t unloads = talp_notice_unloads();
    if (TALP_ACQUIRE(family->state->provisional_unloads) != unloads)
        TALP_GUARDED(fill_provisional, family, unloads);
    return &family->state->provisional;
}

static const talp_runtime *first_runtime(const talp_runtime_family *family) {
    talp_omp_object first;
    if (loaded_runtimes(family, &first))
        bound_runtime(family, &first);
    return TALP_ACQUIRE(family->state->runtime_count) ? &family->state->runtimes[0]
                                                      : provisional(family);
}

static const talp_runtime *any_runtime(const talp_runtime_family *family) {
    return TALP_ACQUIRE(family->state->runtime_count) ? &family->state->runtimes[0]
                                                      : TALP_GUARDED(first_runtime, family);
}

/* Where libomp asks for no tool, its first call to reach us may be a worker's, which must not wait
 * for the loader. NULL for the first thread, which may. */
static TALP_COLD const talp_runtime *for_later_threads(const talp_runtime_family *family) {
    talp_omp_object only;
    if (TALP_ACQUIRE(family->state->provisional_unloads) != talp_notice_unloads() &&
        loaded_runtimes(family, &only) != 1)
        return NULL;
    const talp_runtime *found = provisional(family);
    return found->global_number && found->global_number(NULL) != 0 ? found : NULL;
}

void talp_runtime_prepare(const talp_runtime_family *family, const void *code) {
    if (!talp_is_guarded())
        learn(family, code);
}

const talp_runtime *talp_runtime_look_up(const talp_runtime_family *family, const void *code) {
    const talp_runtime *runtime = NULL;
    if (TALP_UNLIKELY(!family->is_gnu && !TALP_ACQUIRE(family->state->runtime_count)))
        runtime = for_later_threads(family);
    if (!runtime && !recall(family, code, &runtime)) {
        /* Guarded code has called the program's own malloc, perhaps by way of the loader. */
        if (talp_is_guarded())
            return provisional(family);
        runtime = learn(family, code);
    }
    if (!runtime)
        runtime = family->is_gnu && talp_team_runtime ? talp_team_runtime : any_runtime(family);
    return runtime;
}

void *talp_runtime_call_or_other(const talp_runtime_family *family, const talp_runtime *runtime,
                                 int index) {
    void *call = runtime->call[index];
    void *other = call == (void *)missing_call
                      ? talp_find_exports(family->symbols[index].name, NULL).after_us
                      : NULL;
    return other ? other : call;
}
