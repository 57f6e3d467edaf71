/* Short spellings for the two ways in which threads share our data. */
#ifndef TALP_ATOMICS_H
#define TALP_ATOMICS_H

#include <stdatomic.h>

enum { TALP_CACHE_LINE = 64 };

/* A word with one writer, which others may read at any time. These are plain moves. */
#define TALP_LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define TALP_STORE(word, value) atomic_store_explicit(&(word), (value), memory_order_relaxed)

/* For such a word of 64 bits. Compilers make three instructions of the portable form, which
 * sanitizers need in order to see the access. */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__ && !defined __SANITIZE_ADDRESS__
#define TALP_ADD(word, amount)                                                      \
    __extension__({                                                                 \
        _Static_assert(sizeof(word) == sizeof(long), "a word has 64 bits");         \
        __asm__ volatile("addq %1, %0" : "+m"(word) : "er"((long)(amount)) : "cc"); \
    })
#else
#define TALP_ADD(word, amount) TALP_STORE(word, TALP_LOAD(word) + (amount))
#endif

/* TALP_LOAD for a hot path that uses the value once, and does not wait for it to change. GCC makes
 * such a load part of the instruction that uses it, which it does with no atomic one. */
#if defined __x86_64__ && !defined __clang__ && !defined __SANITIZE_THREAD__
#define TALP_PEEK(word) (*(const __typeof__(TALP_LOAD(word)) *)&(word))
#else
#define TALP_PEEK(word) TALP_LOAD(word)
#endif

/* A word that hands over what was written before it. */
#define TALP_ACQUIRE(word) atomic_load_explicit(&(word), memory_order_acquire)
#define TALP_RELEASE(word, value) atomic_store_explicit(&(word), (value), memory_order_release)

#define TALP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TALP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* On a variable's declaration: reached directly, not through the global offset table. */
#define TALP_HIDDEN __attribute__((visibility("hidden")))
#define TALP_EXPORT __attribute__((visibility("default")))
#define TALP_COLD __attribute__((cold, noinline))
/* On the definition of a variable that most events read and few write. Between two events it leaves
 * the caches, so all of them share a few lines of one page. */
#define TALP_READ_MOSTLY __attribute__((section("talp_read_mostly")))
#define TALP_HOT_INLINE static inline __attribute__((always_inline))
#define TALP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#endif
