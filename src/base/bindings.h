/* Where the loader has bound the objects' references to symbols. Nothing here allocates, or waits
 * for a dlopen in another thread. */
#ifndef TALP_BINDINGS_H
#define TALP_BINDINGS_H

#include <stdbool.h>

#include "src/base/objects.h"

typedef struct {
    const talp_object *object; /* that refers to the symbol */
    const ElfW(Sym) * symbol;  /* in that object's own table */
    const char *name;
    void **slot;
    const void *target; /* until a lazily bound call is first made, this lies in the object */
} talp_binding;

typedef bool talp_binding_test(const talp_binding *binding, const void *context);

/* Whether the test holds for a binding of this object. */
bool talp_object_binds(const talp_object *object, talp_binding_test *test, const void *context);

/* Whether it may refer to another object's symbol for which the test holds. Far quicker than a
 * search of its bindings, which in a large library reads all of its symbols. */
typedef bool talp_import_test(const ElfW(Sym) * symbol, const char *name);
bool talp_object_may_import(const talp_object *object, talp_import_test *test);

/* talp_object_binds for the object that holds `first` and all that were loaded after it; NULL for
 * all. */
bool talp_any_object_binds(const void *first, talp_binding_test *test);

/* Whether the object that holds this address refers to the symbol. */
bool talp_object_refers_to(const void *address, const char *name);

typedef struct {
    void **slot;
    void *target;
} talp_slot_change;

/* Writes pointers that lie close together in the object's data, also where the loader has protected
 * it. False, with nothing changed, if the memory cannot be made writable. */
bool talp_object_set_slots(const talp_object *object, const talp_slot_change *changes,
                           size_t count);

/* Points one reference at `target`. False if the memory cannot be made writable. */
bool talp_binding_set(const talp_binding *binding, void *target);

/* Points that object's references to the symbol, if any, at `target`. Only for an object that no
 * other thread uses yet. False if the memory cannot be made writable. */
bool talp_object_rebind(const void *address, const char *name, void *target);

#endif
