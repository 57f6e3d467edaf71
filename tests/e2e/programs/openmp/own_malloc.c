/* Has a malloc of its own, which is safe for threads by `omp critical`. */
#include <stddef.h>
#include <string.h>

#include "work.h"

enum { ALIGNMENT = 64 };

static _Alignas(4096) char arena[256 << 20];
static size_t used;

void *aligned_alloc(size_t alignment, size_t size) {
    size_t start;
    alignment = alignment < ALIGNMENT ? ALIGNMENT : alignment;
#pragma omp critical(arena)
    {
        start = (used + sizeof size + alignment - 1) / alignment * alignment;
        used = start + size;
    }
    if (start + size > sizeof arena)
        abort();
    memcpy(arena + start - sizeof size, &size, sizeof size);
    return arena + start;
}

void *memalign(size_t alignment, size_t size);
void *memalign(size_t alignment, size_t size) {
    return aligned_alloc(alignment, size);
}

void *malloc(size_t size) {
    return aligned_alloc(1, size);
}

void *calloc(size_t nmemb, size_t size) {
    return aligned_alloc(1, nmemb * size);
}

void *realloc(void *ptr, size_t size) {
    size_t old = 0;
    void *moved = aligned_alloc(1, size);
    if (!ptr)
        return moved;
    memcpy(&old, (char *)ptr - sizeof old, sizeof old);
    return memcpy(moved, ptr, old < size ? old : size);
}

void free(void *ptr) {
    (void)ptr;
}

int main(void) {
    int count = 0;
#pragma omp parallel num_threads(2) reduction(+ : count)
    for (int at = 0; at < 100; at++) {
        char *text = strdup("1");
        count += *text - '0';
        free(text);
    }
    printf("%d\n", count);
    return 0;
}
