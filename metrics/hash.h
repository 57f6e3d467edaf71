#ifndef TALP_METRICS_HASH_H
#define TALP_METRICS_HASH_H

#include <stdint.h>

/* Folds one word into a hash whose low bits can index a table. */
static inline uint64_t talp_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash ^ (hash >> 32);
}

#define TALP_HASH_OF_NO_TEXT 0xCBF29CE484222325ULL

static inline uint64_t talp_hash_letter(uint64_t hash, char letter) {
    return (hash ^ (unsigned char)letter) * 0x100000001B3ULL;
}

static inline uint64_t talp_hash_text(const char *text) {
    uint64_t hash = TALP_HASH_OF_NO_TEXT;
    for (; *text; text++)
        hash = talp_hash_letter(hash, *text);
    return hash ^ (hash >> 32);
}

#endif
