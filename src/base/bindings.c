#include "src/base/bindings.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/at_load.h"

/* AddressSanitizer does not know that a slot in the gap between two variables may be read. */
__attribute__((no_sanitize("address", "thread"))) static const void *read_slot(void **slot) {
    return *slot;
}

TALP_AT_LOAD bool talp_object_binds(const talp_object *object, talp_binding_test *test,
                                    const void *context) {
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

/* Undefined symbols come before those that GNU's table hashes. Only a program hashes some. */
bool talp_object_may_import(const talp_object *object, talp_import_test *test) {
    talp_dynamic_section tables = talp_dynamic_section_of(object);
    if (object->position == 0 || !tables.gnu_hash)
        return true;
    /* Without any hashed symbol, the table does not say how many others there are. */
    uint32_t first_hashed = tables.gnu_hash[1];
    for (uint32_t at = 1; at < first_hashed; at++)
        if (test(&tables.symbols[at], tables.names + tables.symbols[at].st_name))
            return true;
    return first_hashed <= 1;
}

static TALP_AT_LOAD bool has_binding(const talp_object *object, void *test) {
    return talp_object_binds(object, (talp_binding_test *)test, NULL);
}

TALP_AT_LOAD bool talp_any_object_binds(const void *first, talp_binding_test *test) {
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

/* The loader protects the whole pages of PT_GNU_RELRO once it has bound the symbols. */
static bool is_read_only(const talp_object *object, uintptr_t page, size_t page_size) {
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments_end; segment++) {
        uintptr_t start = object->bias + segment->p_vaddr;
        uintptr_t page_end = page + page_size;
        if (segment->p_type == PT_GNU_RELRO && page_end > start &&
            page_end <= start + segment->p_memsz)
            return true;
    }
    return false;
}

bool talp_object_set_slots(const talp_object *object, const talp_slot_change *changes,
                           size_t count) {
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    /* The protected pages among them, which are all in one segment. */
    uintptr_t begin = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t at = 0; at < count; at++) {
        const ElfW(Phdr) *segment = talp_segment_at(object, (uintptr_t)changes[at].slot);
        uintptr_t page = (uintptr_t)changes[at].slot / size * size;
        if (!segment || !(segment->p_flags & PF_W))
            return false;
        if (!is_read_only(object, page, size))
            continue;
        begin = page < begin ? page : begin;
        end = page + size > end ? page + size : end;
    }
    if (end && mprotect((void *)begin, end - begin, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (size_t at = 0; at < count; at++)
        __atomic_store_n(changes[at].slot, changes[at].target, __ATOMIC_RELEASE);
    if (end)
        mprotect((void *)begin, end - begin, PROT_READ);
    return true;
}

bool talp_binding_set(const talp_binding *binding, void *target) {
    return talp_object_set_slots(binding->object, &(talp_slot_change){binding->slot, target}, 1);
}

typedef struct {
    const char *name;
    void *target;
} replacement;

static bool fails_to_rebind(const talp_binding *binding, const void *context) {
    const replacement *wanted = context;
    return is_named(binding, wanted->name) && !talp_binding_set(binding, wanted->target);
}

static bool rebind(const talp_object *object, void *wanted) {
    return !talp_object_binds(object, fails_to_rebind, wanted);
}

bool talp_object_rebind(const void *address, const char *name, void *target) {
    return talp_test_object_at(address, rebind, &(replacement){name, target});
}
