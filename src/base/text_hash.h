/* Hashes and compares texts a word at a time, and reads nothing past their ends. */
#ifndef TALP_TEXT_HASH_H
#define TALP_TEXT_HASH_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "src/base/atomics.h"

TALP_HOT_INLINE uint64_t talp_text_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

/* The word that ends a text. It holds all of a shorter one. */
TALP_HOT_INLINE uint64_t talp_last_word(const char *text, size_t length) {
    if (TALP_LIKELY(length >= sizeof(uint64_t)))
        return talp_text_word(text + length - sizeof(uint64_t));
    if (length >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, text, sizeof first);
        memcpy(&last, text + length - sizeof last, sizeof last);
        return (uint64_t)first << 32 | last;
    }
    const unsigned char *bytes = (const unsigned char *)text;
    return length ? (uint64_t)(bytes[0] << 16 | bytes[length / 2] << 8 | bytes[length - 1]) : 0;
}

/* With both halves of the product, a word's last letter changes every bit. With the lower half
 * alone it would change so few that the next word could undo it. */
TALP_HOT_INLINE uint64_t talp_fold_word(uint64_t hash, uint64_t word) {
    __extension__ unsigned __int128 product =
        (unsigned __int128)(hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Any of its bits can index a table. `seed` is 0, or a hash of what else the key has. */
TALP_HOT_INLINE uint64_t talp_hash_by_words(uint64_t seed, const char *text, size_t length) {
    uint64_t hash = seed ^ length * 0xC2B2AE3D27D4EB4FULL;
    for (size_t at = 0; at + sizeof hash < length; at += sizeof hash)
        hash = talp_fold_word(hash, talp_text_word(text + at));
    return talp_fold_word(hash, talp_last_word(text, length));
}

typedef struct {
    size_t length;
    uint64_t last_word;
} talp_text_ending;

TALP_HOT_INLINE talp_text_ending talp_ending_of(const char *text) {
    size_t length = strlen(text);
    return (talp_text_ending){length, talp_last_word(text, length)};
}

/* The endings take one branch, since lengths alone agree too often for it to be predicted. */
TALP_HOT_INLINE bool talp_texts_equal(const char *a, talp_text_ending of_a, const char *b,
                                      talp_text_ending of_b) {
    if ((of_a.length ^ of_b.length) | (of_a.last_word ^ of_b.last_word))
        return false;
    for (size_t at = 0; at + sizeof(uint64_t) < of_b.length; at += sizeof(uint64_t))
        if (TALP_UNLIKELY(talp_text_word(a + at) != talp_text_word(b + at)))
            return false;
    return true;
}

#endif
