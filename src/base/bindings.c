#include "src/base/bindings.h"

#include <string.h>

/* AddressSanitizer does not know that a slot in the gap between two variables may be read. */
__attribute__((no_sanitize("address", "thread"))) static const void *read_slot(void **slot) {
    return *slot;
}

bool talp_object_binds(const talp_object *object, talp_binding_test *test, const void *context) {
    talp_dynamic_section tables = talp_dynamic_section_of(object);
    const talp_relocations lists[] = {tables.of_data, tables.of_calls};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        size_t count = lists[list].entries ? lists[list].bytes / sizeof(ElfW(Rela)) : 0;
        for (size_t at = list ? 0 : tables.relative_count; at < count; at++) {
            const ElfW(Rela) *entry = &lists[list].entries[at];
            if (ELF64_R_SYM(entry->r_info) == STN_UNDEF || entry->r_offset % sizeof(void *))
                continue;
            const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(entry->r_info)];
            void **slot = (void **)(object->bias + entry->r_offset);
            talp_binding binding = {object, symbol, tables.names + symbol->st_name, slot,
                                    read_slot(slot)};
            if (test(&binding, context))
                return true;
        }
    }
    return false;
}

static bool has_binding(const talp_object *object, void *test) {
    return talp_object_binds(object, (talp_binding_test *)test, NULL);
}

bool talp_any_object_binds(const void *first, talp_binding_test *test) {
    return talp_search_objects(first, has_binding, (void *)test);
}

static bool is_named(const talp_binding *binding, const void *name) {
    return strcmp(binding->name, name) == 0;
}

static bool refers_to(const talp_object *object, void *name) {
    return talp_object_binds(object, is_named, name);
}

bool talp_object_refers_to(const void *address, const char *name) {
    return talp_test_object_at(address, refers_to, (void *)name);
}
