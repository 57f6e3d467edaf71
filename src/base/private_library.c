#include "src/base/private_library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "src/base/own_descriptor.h"

/* The loader has accepted the original, and ignores DT_DEBUG in a library. */
static void remove_soname(char *image) {
    const ElfW(Ehdr) *header = (const void *)image;
    const ElfW(Phdr) *segments = (const void *)(image + header->e_phoff);
    for (int at = 0; at < header->e_phnum; at++) {
        if (segments[at].p_type != PT_DYNAMIC)
            continue;
        for (ElfW(Dyn) *entry = (void *)(image + segments[at].p_offset); entry->d_tag != DT_NULL;
             entry++)
            if (entry->d_tag == DT_SONAME)
                entry->d_tag = DT_DEBUG;
    }
}

static bool copy_library(int copy, const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED)
        return false;
    remove_soname(image);
    bool copied = talp_write_all(copy, image, size);
    munmap(image, size);
    return copied;
}

/* The descriptor stays open, or a debugger would follow the name to some other file. */
static void *open_copy(const char *original) {
    int file = memfd_create(basename(original), MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    talp_own_descriptor copy = {.number = -1};
    if (copy_library(file, original))
        talp_own_descriptor_copy(&copy, file);
    close(file);
    char name[sizeof TALP_PRIVATE_LIBRARY_PREFIX "-2147483648"];
    snprintf(name, sizeof name, TALP_PRIVATE_LIBRARY_PREFIX "%d", copy.number);
    void *library = copy.number >= 0 ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        talp_own_descriptor_close(&copy);
    return library;
}

/* Loading the original finds its file, and brings in what it depends on by its own search path. */
void *talp_private_library_open(const char *const *files) {
    void *original = NULL;
    for (; *files && !original; files++)
        original = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    struct link_map *found;
    void *library = original && dlinfo(original, RTLD_DI_LINKMAP, &found) == 0
                        ? open_copy(found->l_name)
                        : NULL;
    if (original)
        dlclose(original);
    dlerror(); /* or the application would find our failures there */
    return library;
}

bool talp_library_bind(void *library, const char *prefix, const char *const *names,
                       void *functions) {
    for (char *slot = functions; *names; names++, slot += sizeof(void *)) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", prefix, *names);
        void *function = dlsym(library, name);
        if (!function) {
            dlerror();
            return false;
        }
        memcpy(slot, &function, sizeof function);
    }
    return true;
}
