/* Replaces malloc. Its lock is `omp critical`, or without OpenMP a mutex that notices reentry. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

#include "habit.h"

enum { HEAP_SIZE = 1 << 30, ALIGNMENT = 16 };

static char *heap, *top;

static void *take(size_t alignment, size_t size) {
    if (!heap)
        top = heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *block = top + ALIGNMENT;
    block += -(uintptr_t)block % (alignment > ALIGNMENT ? alignment : ALIGNMENT);
    if (size > (size_t)(heap + HEAP_SIZE - block))
        return NULL;
    ((size_t *)block)[-1] = size;
    top = block + size;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *memalign(size_t alignment, size_t size) {
    void *block;
#ifdef _OPENMP
#pragma omp critical
    block = take(alignment, size);
#else
    static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    if (pthread_mutex_lock(&lock) != 0)
        abort();
    block = take(alignment, size);
    pthread_mutex_unlock(&lock);
#endif
    return block;
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

void *malloc(size_t size) {
    return memalign(ALIGNMENT, size);
}

void *calloc(size_t count, size_t size) {
    return memalign(ALIGNMENT, count * size);
}

size_t malloc_usable_size(void *block) {
    return block ? ((size_t *)block)[-1] : 0;
}

void *realloc(void *old, size_t size) {
    void *block = memalign(ALIGNMENT, size);
    size_t old_size = malloc_usable_size(old);
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void free(void *block) {
    if (block && ((char *)block < heap || (char *)block >= heap + HEAP_SIZE))
        abort();
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int main(void) {
    work();
#pragma omp parallel num_threads(2)
    free(strdup("text"));
    puts("done");
    return 0;
}
