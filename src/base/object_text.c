#include "src/base/object_text.h"

#include <string.h>

#include "src/base/objects.h"

/* Larger constant data is not worth reading from disk on every rank. */
enum { MAX_SEARCHED_BYTES = 64 << 20 };

typedef struct {
    int position;
    const char *text;
    bool is_found;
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

static bool search_constants(const talp_object *object, void *context) {
    text_search *wanted = context;
    if (object->position != wanted->position)
        return false;
    for (const ElfW(Phdr) *part = object->segments;
         part < object->segments_end && !wanted->is_found; part++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
        const void *bytes = (const void *)(object->bias + part->p_vaddr);
        /* Some linkers put the constants in the first segment, together with the code. */
        bool constant =
            part->p_flags == PF_R || (part->p_flags == (PF_R | PF_X) && !part->p_offset);
        wanted->is_found = part->p_type == PT_LOAD && constant &&
                           part->p_filesz <= MAX_SEARCHED_BYTES &&
                           holds(bytes, part->p_filesz, wanted->text);
    }
    return true;
}

bool talp_object_contains(int position, const char *text) {
    text_search wanted = {position, text, false};
    return talp_search_objects(NULL, search_constants, &wanted) && wanted.is_found;
}
