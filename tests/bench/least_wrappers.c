/* The least that a preload can do with the calls of file_calls.c: pass each on, and with TIMES read
 * the clock on both sides. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "batches.h"
#include "idle.h"

#define WORDS long a, long b, long c, long d, long e, long f

#ifdef TIMES
static volatile unsigned long long spent;
#define PASS_ON(next)                     \
    idle();                               \
    unsigned long long before = cycles(); \
    long result = next(a, b, c, d, e, f); \
    spent += cycles() - before;           \
    idle();                               \
    return result
#else
#define PASS_ON(next) return next(a, b, c, d, e, f)
#endif

#define WRAP(name)                                               \
    static long (*next_##name)(WORDS);                           \
    __attribute__((constructor)) static void find_##name(void) { \
        next_##name = dlsym(RTLD_NEXT, #name);                   \
    }                                                            \
    long wrap_##name(WORDS) __asm__(#name);                      \
    long wrap_##name(WORDS) {                                    \
        PASS_ON(next_##name);                                    \
    }

WRAP(pread)
WRAP(pwrite)
WRAP(read)
WRAP(write)
WRAP(poll)
WRAP(open)
WRAP(close)
WRAP(stat)
WRAP(fstat)
WRAP(send)
WRAP(recv)
WRAP(waitpid)
WRAP(syscall)
