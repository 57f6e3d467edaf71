/* An entry of a cache that any thread or signal handler reads and writes without a lock. Its first
 * word, the seal, is a hash of the key and the others. So an entry that is read while it is written
 * matches no key. */
#ifndef TALP_SEALED_H
#define TALP_SEALED_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "metrics/hash.h"
#include "src/base/atomics.h"

typedef _Atomic uint64_t talp_sealed_word;

/* The words of an entry that holds so many bytes. */
#define TALP_SEALED_WORDS(size) (1 + (size) / sizeof(uint64_t))

/* `size` is a multiple of 8. False if the entry is not this key's; `value` is overwritten anyway.
 */
TALP_HOT_INLINE bool talp_sealed_read(const talp_sealed_word *entry, uint64_t key, void *value,
                                      size_t size) {
    for (size_t at = 0; at < size / sizeof key; at++) {
        uint64_t word = TALP_LOAD(entry[1 + at]);
        memcpy((char *)value + at * sizeof word, &word, sizeof word);
        key = talp_hash_word(key, word);
    }
    return TALP_LOAD(entry[0]) == (key | 1);
}

TALP_HOT_INLINE void talp_sealed_write(talp_sealed_word *entry, uint64_t key, const void *value,
                                       size_t size) {
    for (size_t at = 0; at < size / sizeof key; at++) {
        uint64_t word;
        memcpy(&word, (const char *)value + at * sizeof word, sizeof word);
        TALP_STORE(entry[1 + at], word);
        key = talp_hash_word(key, word);
    }
    TALP_STORE(entry[0], key | 1);
}

#endif
