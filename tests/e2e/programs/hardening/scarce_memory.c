/* A preload that refuses talp's allocations, those that libc makes for it too, and no one else's.
 * It refuses numbers FAIL_FROM to FAIL_TO, from 1, and notes in the file "refused" where each was
 * asked for. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#define NEXT(name)                          \
    ({                                      \
        static __typeof__(name) *next;      \
        if (!next)                          \
            next = dlsym(RTLD_NEXT, #name); \
        next;                               \
    })

typedef struct {
    uintptr_t address; /* in the end, within the object */
    const char *object;
    bool through_loader;
} caller;

static long fail_from;
static long fail_to;
static _Atomic long asked;

static int find_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    caller *found = context;
    for (int at = 0; at < info->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[at];
        uintptr_t offset = found->address - info->dlpi_addr;
        if (part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz) {
            found->address = offset;
            found->object = info->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* Goes up through those that only allocate on behalf of others. */
static _Unwind_Reason_Code find_caller(struct _Unwind_Context *frame, void *context) {
    static const char *const agents[] = {"/scarce_memory", "/libc.so", "/ld-linux", "/libasan"};
    caller *found = context;
    found->address = _Unwind_GetIP(frame) - 1;
    found->object = "";
    dl_iterate_phdr(find_object, found);
    found->through_loader |= strstr(found->object, "/ld-linux") != NULL;
    for (size_t at = 0; at < sizeof agents / sizeof *agents; at++)
        if (strstr(found->object, agents[at]))
            return _URC_NO_REASON;
    return _URC_END_OF_STACK;
}

static bool refuses(void) {
    if (!fail_from)
        return false;
    caller found = {.object = ""};
    _Unwind_Backtrace(find_caller, &found);
    if (!strstr(found.object, "/libtalp.so") && !strstr(found.object, "/talp/mpi-"))
        return false;
    long number = ++asked;
    /* A rank that can never load its plugin is a limit of talp's: see doc/safety.md. */
    if (number < fail_from || number > (found.through_loader ? fail_from : fail_to))
        return false;
    char line[32];
    int length = snprintf(line, sizeof line, "%#lx\n", (unsigned long)found.address);
    int file = open("refused", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(file, line, (size_t)length) != length)
        abort();
    close(file);
    errno = ENOMEM;
    return true;
}

__attribute__((constructor)) static void read_plan(void) {
    const char *from = getenv("FAIL_FROM");
    const char *to = getenv("FAIL_TO");
    if (from && to) {
        fail_to = strtol(to, NULL, 10);
        fail_from = strtol(from, NULL, 10);
    }
}

void *malloc(size_t size) {
    return refuses() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t nmemb, size_t size) {
    return refuses() ? NULL : NEXT(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return refuses() ? NULL : NEXT(realloc)(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    return refuses() ? NULL : NEXT(reallocarray)(ptr, nmemb, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return refuses() ? NULL : NEXT(aligned_alloc)(alignment, size);
}

/* AddressSanitizer's own copies of these two would not come through malloc. */
char *strdup(const char *s) {
    return refuses() ? NULL : NEXT(strdup)(s);
}

char *strndup(const char *string, size_t n) {
    return refuses() ? NULL : NEXT(strndup)(string, n);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    return refuses() ? MAP_FAILED : NEXT(mmap)(addr, len, prot, flags, fd, offset);
}

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset) {
    return refuses() ? MAP_FAILED : NEXT(mmap64)(addr, len, prot, flags, fd, offset);
}
