#include "ompt/objects.h"

#include <link.h>
#include <string.h>

typedef struct {
    uintptr_t address; /* 0 to look for a runtime */
    int after;
    talp_object *found;
} search;

static talp_runtime_kind kind_of(const char *path) {
    static const struct {
        const char *stem;
        talp_runtime_kind kind;
    } names[] = {
        {"libgomp", TALP_GNU_RUNTIME},     {"libomp", TALP_LLVM_RUNTIME},
        {"libiomp5", TALP_LLVM_RUNTIME},   {"libnvomp", TALP_OTHER_RUNTIME},
        {"libcraymp", TALP_OTHER_RUNTIME}, {"libxlsmp", TALP_OTHER_RUNTIME},
        {"libfjomp", TALP_OTHER_RUNTIME},  {"libpgmp", TALP_OTHER_RUNTIME},
    };
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    /* Python's wheels rename their copies, as in libgomp-a34b3233.so.1. */
    size_t length = strcspn(name, ".-");
    if (strstr(name, "-plugin-"))
        return TALP_NO_RUNTIME;
    for (size_t at = 0; at < sizeof names / sizeof *names; at++)
        if (strlen(names[at].stem) == length && strncmp(name, names[at].stem, length) == 0)
            return names[at].kind;
    return TALP_NO_RUNTIME;
}

static int visit(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    const search *wanted = context;
    talp_object *object = wanted->found;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD) {
            start = part->p_vaddr < start ? part->p_vaddr : start;
            end = part->p_vaddr + part->p_memsz;
        }
    }
    *object = (talp_object){info->dlpi_name, object->position + 1, info->dlpi_addr + start,
                            end - start, kind_of(info->dlpi_name)};
    if (wanted->address)
        return wanted->address - object->start < object->size;
    return object->position > wanted->after && object->kind != TALP_NO_RUNTIME;
}

bool talp_object_at(const void *address, talp_object *object) {
    object->position = -1;
    return address && dl_iterate_phdr(visit, &(search){(uintptr_t)address, 0, object});
}

bool talp_next_runtime_object(int position, talp_object *object) {
    object->position = -1;
    return dl_iterate_phdr(visit, &(search){0, position, object});
}
