#include "ompt/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

#include "ompt/objects.h"
#include "src/exports.h"
#include "src/lock.h"
#include "src/log.h"

TALP_THREAD_LOCAL const talp_runtime *talp_team_runtime;
TALP_THREAD_LOCAL const void *talp_forked_body;

static uintptr_t missing_call(void) {
    talp_warn("the program made an OpenMP call that no loaded runtime has");
    return 0;
}

static bool is_of(const talp_runtime_family *family, const talp_object *object) {
    return object->kind == TALP_LLVM_RUNTIME ||
           (family->is_gnu && object->kind == TALP_GNU_RUNTIME);
}

static void *open_loaded(const talp_object *object) {
    return dlopen(*object->path ? object->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* What a symbol is among an object and its dependencies. A handle takes memory, and without one
 * the program's calls must still reach a runtime. */
static void *symbol_for(const talp_object *object, const char *name) {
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
    talp_object library;
    if (known || !talp_object_at(probe, &library))
        return known;
    /* Never closed, since we keep pointers into it. */
    void *handle = open_loaded(&library);
    void *scope = global ? RTLD_NEXT : handle;
    talp_runtime runtime = {.probe = probe,
                            .thread_number = symbol_in(handle, probe, "omp_get_thread_num"),
                            .team_size = symbol_in(handle, probe, "omp_get_num_threads"),
                            .max_team_size = symbol_in(handle, probe, "omp_get_max_threads"),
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
static int loaded_runtimes(const talp_runtime_family *family, talp_object *first) {
    int count = 0;
    talp_object object = {.position = -1};
    while (talp_next_runtime_object(object.position, &object))
        if (is_of(family, &object) && count++ == 0)
            *first = object;
    return count;
}

/* The loader takes a global runtime if it had one when it loaded the caller, and else the caller's
 * own. NULL if the caller has none, as when the call came by way of a tail call. */
static const talp_runtime *bound_runtime(const talp_runtime_family *family,
                                         const talp_object *caller) {
    talp_object first = {0};
    int loaded = loaded_runtimes(family, &first);
    if (loaded == 1 && TALP_ACQUIRE(family->state->runtime_count) == 1)
        return &family->state->runtimes[0];

    const void *global = dlsym(RTLD_DEFAULT, family->probe);
    talp_object library;
    if (talp_object_at(global, &library)) {
        const talp_runtime *runtime = runtime_at(family, global, true);
        if (!loaded || library.position <= first.position)
            TALP_RELEASE(family->state->universal, runtime);
        if (TALP_LOAD(family->state->universal) || library.position < caller->position)
            return runtime;
    }
    return runtime_at(family, symbol_for(loaded == 1 ? &first : caller, family->probe), false);
}

static void remember(const talp_runtime_family *family, const talp_object *object,
                     const talp_runtime *runtime) {
    talp_lock();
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

static TALP_COLD const talp_runtime *learn(const talp_runtime_family *family, const void *code) {
    talp_object caller;
    talp_object self;
    if (!talp_object_at(code, &caller))
        return NULL;
    /* An outlined function that ends in a tail call returns into our wrapper. */
    bool is_self = talp_object_at((const void *)learn, &self) && self.start == caller.start;
    const talp_runtime *runtime = is_self ? NULL : bound_runtime(family, &caller);
    remember(family, &caller, runtime);
    return runtime;
}

static TALP_COLD const talp_runtime *any_runtime(const talp_runtime_family *family) {
    static talp_runtime none;
    talp_object first;
    if (!TALP_ACQUIRE(family->state->runtime_count) && loaded_runtimes(family, &first))
        bound_runtime(family, &first);
    if (TALP_ACQUIRE(family->state->runtime_count))
        return &family->state->runtimes[0];
    talp_lock();
    none.has_ompt = true; /* so that no call is measured */
    for (int at = 0; at < TALP_MAX_CALLS; at++)
        none.call[at] = (void *)missing_call;
    talp_unlock();
    return &none;
}

/* Where libomp asks for no tool, its first call to reach us may be a worker's, which must not wait
 * for the loader. Until the first thread calls, the others use what they find without it. That
 * does not keep the library loaded, so it holds only until the next unload. NULL for the first. */
static TALP_COLD const talp_runtime *for_later_threads(const talp_runtime_family *family) {
    static talp_runtime found;
    static int (*_Atomic global_number)(void *);
    static _Atomic unsigned long long holds_until;
    unsigned long long next_unload = talp_object_unloads() + 1;
    if (TALP_ACQUIRE(holds_until) != next_unload) {
        talp_object only;
        if (loaded_runtimes(family, &only) != 1)
            return NULL;
        const void *inside = talp_find_exports(family->probe, NULL).after_us;
        talp_lock();
        if (TALP_LOAD(holds_until) != next_unload) {
            found.has_ompt = true;
            for (int at = 0; family->symbols[at].name; at++)
                found.call[at] = find_call(NULL, inside, &family->symbols[at]);
            TALP_STORE(global_number, symbol_in(NULL, inside, "__kmpc_global_thread_num"));
            TALP_RELEASE(holds_until, next_unload);
        }
        talp_unlock();
    }
    int (*number)(void *) = TALP_LOAD(global_number);
    return number && number(NULL) != 0 ? &found : NULL;
}

void talp_runtime_prepare(const talp_runtime_family *family, const void *code) {
    int saved_errno = errno;
    learn(family, code);
    errno = saved_errno;
}

const talp_runtime *talp_runtime_look_up(const talp_runtime_family *family, const void *code) {
    int saved_errno = errno;
    const talp_runtime *runtime = NULL;
    if (TALP_UNLIKELY(!family->is_gnu && !TALP_ACQUIRE(family->state->runtime_count)))
        runtime = for_later_threads(family);
    if (!runtime && !recall(family, code, &runtime))
        runtime = learn(family, code);
    if (!runtime)
        runtime = family->is_gnu && talp_team_runtime ? talp_team_runtime : any_runtime(family);
    errno = saved_errno;
    return runtime;
}

void talp_runtime_revalidate(const talp_runtime_family *family) {
    unsigned long long unloads = talp_object_unloads();
    if (unloads == TALP_LOAD(family->state->unloads))
        return;
    talp_lock();
    TALP_STORE(family->state->unloads, unloads);
    TALP_STORE(family->state->caller_count, 0);
    talp_unlock();
}
