#include "src/base/object_text.h"

#include <link.h>
#include <string.h>

/* Larger constant data is not worth reading from disk on every rank. */
enum { MAX_SEARCHED_BYTES = 64 << 20 };

typedef struct {
    int objects_to_skip;
    const char *text;
} text_search;

/* Not memmem: in a program built with AddressSanitizer it aborts at the gaps between constants. */
__attribute__((no_sanitize_address)) static bool holds(const char *bytes, size_t size,
                                                       const char *text) {
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= size; at++) {
        size_t same = 0;
        while (same < length && bytes[at + same] == text[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

static int search_constants(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    text_search *wanted = context;
    if (wanted->objects_to_skip-- > 0)
        return 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
        const void *bytes = (const void *)(info->dlpi_addr + part->p_vaddr);
        /* Some linkers put the constants in the first segment, together with the code. */
        bool constant =
            part->p_flags == PF_R || (part->p_flags == (PF_R | PF_X) && !part->p_offset);
        if (part->p_type == PT_LOAD && constant && part->p_filesz <= MAX_SEARCHED_BYTES &&
            holds(bytes, part->p_filesz, wanted->text))
            return 1;
    }
    return -1;
}

bool talp_object_contains(int position, const char *text) {
    return dl_iterate_phdr(search_constants, &(text_search){position, text}) > 0;
}
