#include "src/base/exports.h"

#include <string.h>

#include "src/base/at_load.h"
#include "src/base/objects.h"

typedef struct {
    const char *name;
    const void *chosen;
    bool has_passed_us;
    talp_exports found;
} search;

static TALP_AT_LOAD bool defines(const talp_dynamic_section *table, size_t index,
                                 const char *name) {
    enum { HIDDEN_VERSION = 0x8000 };
    const ElfW(Sym) *symbol = &table->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(table->versions && (table->versions[index] & HIDDEN_VERSION)) &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

/* The table has four words, a Bloom filter, the buckets, and chains that end in an odd word. */
static TALP_AT_LOAD size_t index_by_gnu_hash(const talp_dynamic_section *table, const char *name) {
    uint32_t bucket_count = table->gnu_hash[0];
    uint32_t first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + table->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    size_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !defines(table, index, name))
        index = buckets[bucket_count + index - first_hashed] & 1 ? STN_UNDEF : index + 1;
    return index;
}

static TALP_AT_LOAD size_t index_of(const talp_dynamic_section *table, const char *name) {
    if (table->gnu_hash)
        return index_by_gnu_hash(table, name);
    size_t symbol_count = table->sysv_hash ? table->sysv_hash[1] : 0;
    for (size_t index = 1; index < symbol_count; index++)
        if (defines(table, index, name))
            return index;
    return STN_UNDEF;
}

static TALP_AT_LOAD bool look_in(const talp_object *object, void *context) {
    search *wanted = context;
    if (talp_segment_at(object, (uintptr_t)look_in)) {
        wanted->has_passed_us = true;
        return false;
    }
    talp_dynamic_section table = talp_dynamic_section_of(object);
    size_t index = table.symbols && table.names ? index_of(&table, wanted->name) : STN_UNDEF;
    if (index == STN_UNDEF)
        return false;
    void *address = (void *)(object->bias + table.symbols[index].st_value);
    void **first = wanted->has_passed_us ? &wanted->found.after_us : &wanted->found.before_us;
    if (!*first)
        *first = address;
    if (talp_segment_at(object, (uintptr_t)wanted->chosen))
        wanted->found.in_chosen = address;
    wanted->found.count++;
    wanted->found.any_is_indirect |= ELF64_ST_TYPE(table.symbols[index].st_info) == STT_GNU_IFUNC;
    return false;
}

TALP_AT_LOAD talp_exports talp_find_exports(const char *name, const void *chosen) {
    search wanted = {.name = name, .chosen = chosen};
    talp_search_objects(NULL, look_in, &wanted);
    return wanted.found;
}

static TALP_AT_LOAD bool has_stub(const talp_object *object, void *context) {
    const search *wanted = context;
    talp_dynamic_section table = talp_dynamic_section_of(object);
    return talp_segment_at(object, (uintptr_t)wanted->chosen) &&
           index_of(&table, wanted->name) == STN_UNDEF;
}

TALP_AT_LOAD bool talp_is_stub(const char *name, const void *address) {
    return talp_test_object_at((const void *)has_stub, has_stub,
                               &(search){.name = name, .chosen = address});
}

/* The loader's. A weak reference does not make the library depend on the loader by name. */
#pragma weak _r_debug

static TALP_AT_LOAD void *export_of(const struct link_map *object, const char *name,
                                    bool of_any_version) {
    talp_dynamic_section table = talp_dynamic_section_at(object->l_ld, object->l_addr);
    if (of_any_version)
        table.versions = NULL;
    size_t index = table.symbols && table.names ? index_of(&table, name) : STN_UNDEF;
    return index == STN_UNDEF ? NULL : (void *)(object->l_addr + table.symbols[index].st_value);
}

/* Found by whichever threads come first. */
static TALP_SET_AT_LOAD _Atomic(const struct link_map *) libc_map;
static TALP_SET_AT_LOAD _Atomic(const struct link_map *)
    own_map; /* NULL unless it precedes the C library */

static TALP_AT_LOAD bool is_libc(const struct link_map *object) {
    const char *name = strrchr(object->l_name, '/');
    return strncmp(name ? name + 1 : object->l_name, "libc", strlen("libc")) == 0 &&
           export_of(object, "gnu_get_libc_version", false);
}

static TALP_AT_LOAD const struct link_map *find_libc(void) {
    const struct link_map *object = TALP_ACQUIRE(libc_map);
    if (object || !&_r_debug)
        return object;
    for (object = _r_debug.r_map; object && !is_libc(object); object = object->l_next)
        if (object->l_ld == _DYNAMIC)
            TALP_STORE(own_map, object);
    TALP_RELEASE(libc_map, object);
    return object;
}

TALP_AT_LOAD bool talp_precedes_libc(void) {
    return find_libc() && TALP_LOAD(own_map);
}

TALP_AT_LOAD void *talp_export_before_us(const char *name) {
    if (!talp_precedes_libc())
        return talp_find_exports(name, NULL).before_us;
    void *found = NULL;
    for (const struct link_map *object = _r_debug.r_map; !found && object != TALP_LOAD(own_map);
         object = object->l_next)
        found = export_of(object, name, false);
    return found;
}

TALP_AT_LOAD void *talp_libc_export(const char *name) {
    const struct link_map *libc = find_libc();
    void *found = libc ? export_of(libc, name, false) : NULL;
    /* Some functions are left only for programs that were linked to an older glibc. */
    return found || !libc ? found : export_of(libc, name, true);
}

TALP_AT_LOAD void *talp_export_before_libc(const char *name) {
    void *found = NULL;
    for (const struct link_map *object = talp_precedes_libc() ? TALP_LOAD(own_map)->l_next : NULL;
         !found && object && object != TALP_LOAD(libc_map); object = object->l_next)
        found = export_of(object, name, false);
    return found;
}

TALP_AT_LOAD void *talp_next_libc_export(const char *name) {
    void *found = talp_export_before_libc(name);
    if (!found)
        found = talp_libc_export(name);
    return found ? found : talp_find_exports(name, NULL).after_us;
}

TALP_COLD void *talp_find_next_call(_Atomic(void *) *next, const char *name, void *otherwise) {
    void *found = talp_next_libc_export(name);
    TALP_STORE(*next, found ? found : otherwise);
    return found ? found : otherwise;
}
