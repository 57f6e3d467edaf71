/* A program that may run without MPI or OpenMP tests a weak symbol, such as MPI_Initialized, and
 * would find our stub. Where nothing else defines the name, this sets its reference back to NULL.
 *
 * Only the program's own: the libraries' constructors have run by now, and one that has found a
 * stub may rely on it. */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "src/base/bindings.h"
#include "src/base/exports.h"
#include "src/base/guard.h"

/* The loader has made the whole pages of this segment read-only. */
static bool is_read_only(const talp_object *object, uintptr_t page, uintptr_t page_size) {
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments_end; segment++) {
        uintptr_t start = object->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && page + page_size > start &&
            page + page_size <= start + segment->p_memsz)
            return true;
    }
    return false;
}

static void clear(const talp_binding *binding) {
    const ElfW(Phdr) *segment = talp_segment_at(binding->object, (uintptr_t)binding->slot);
    uintptr_t size = getauxval(AT_PAGESZ);
    void *page = (void *)((uintptr_t)binding->slot & -size);
    bool is_protected = is_read_only(binding->object, (uintptr_t)page, size);
    if (!segment || !(segment->p_flags & PF_W) ||
        (is_protected && mprotect(page, size, PROT_READ | PROT_WRITE) != 0))
        return;
    *binding->slot = NULL;
    if (is_protected)
        mprotect(page, size, PROT_READ);
}

static bool clear_if_stub(const talp_binding *binding, const void *unused) {
    (void)unused;
    if (ELF64_ST_BIND(binding->symbol->st_info) != STB_WEAK ||
        binding->symbol->st_shndx != SHN_UNDEF || !talp_is_stub(binding->name, binding->target))
        return false;
    if (!talp_find_exports(binding->name, NULL).count)
        TALP_GUARDED(clear, binding);
    return false;
}

static bool clear_stubs_of(const talp_object *program, void *unused) {
    talp_object_binds(program, clear_if_stub, unused);
    return true;
}

__attribute__((constructor)) static void hide_stubs(void) {
    talp_search_objects(NULL, clear_stubs_of, NULL);
}
