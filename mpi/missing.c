#include "mpi/missing.h"

#include <dlfcn.h>
#include <string.h>

#include "metrics/hash.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/job/weak_references.h"

static _Atomic uint64_t loads_seen;

static bool is_weak_and_of_mpi(const ElfW(Sym) * symbol, const char *name) {
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
           strncasecmp(name + (name[0] == 'P'), "MPI_", 4) == 0;
}

static bool clear_if_of_mpi(const talp_binding *binding, const void *unused) {
    return is_weak_and_of_mpi(binding->symbol, binding->name) &&
           talp_clear_if_only_stub(binding, unused);
}

static bool clear_in(const talp_object *object) {
    return talp_object_may_import(object, is_weak_and_of_mpi) &&
           talp_object_binds(object, clear_if_of_mpi, NULL);
}

/* The list of objects cannot change during a search. One that has joined it since `loads` may be in
 * the midst of being bound by another thread, so that ends the search. */
static bool clear_unless_outdated(const talp_object *object, void *loads) {
    return (object->position == 0 && talp_load_count() != *(uint64_t *)loads) || clear_in(object);
}

static bool is_mpi_loaded(void) {
    return talp_find_exports("PMPI_Initialized", NULL).count;
}

static void clear_all(uint64_t loads) {
    if (is_mpi_loaded()) {
        /* This returns only when those loads are complete. */
        (void)dlsym(RTLD_DEFAULT, "dlsym");
        if (talp_search_objects(NULL, clear_unless_outdated, &loads))
            return;
    }
    TALP_STORE(loads_seen, loads);
}

void talp_mpi_hide_missing(void) {
    uint64_t loads = talp_load_count();
    if (loads != TALP_LOAD(loads_seen))
        TALP_GUARDED(clear_all, loads);
}

enum { REMEMBERED = 64 };

static uint64_t key_of(const void *address) {
    return talp_hash_word(TALP_LOAD(talp_unloads), (uintptr_t)address);
}

static bool clear_once(const talp_object *object, void *unused) {
    static _Atomic uint64_t objects[REMEMBERED];
    (void)unused;
    uint64_t key = key_of(object->segments);
    if (atomic_exchange(&objects[key % REMEMBERED], key) != key && is_mpi_loaded())
        TALP_GUARDED(clear_in, object);
    return true;
}

/* An object whose code runs is bound. The loader may be held by a constructor that waits for us. */
void talp_mpi_hide_missing_from(const void *caller) {
    static _Atomic uint64_t callers[REMEMBERED];
    uint64_t key = key_of(caller);
    if (TALP_LOAD(callers[key % REMEMBERED]) == key)
        return;
    if (talp_load_count() != TALP_LOAD(loads_seen))
        talp_test_object_at(caller, clear_once, NULL);
    TALP_STORE(callers[key % REMEMBERED], key);
}
