#include "src/base/guard.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/guard_machine.h"
#include "src/base/pages.h"
#include "src/base/signal_mask.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

/* The margins catch an overflow. They are this wide because Valgrind takes a smaller jump of the
 * stack pointer for a large frame. */
enum {
    STACK_BYTES = 1 << 20,
    MARGIN_BYTES = 2 << 20,
    MAPPING_BYTES = STACK_BYTES + 2 * MARGIN_BYTES,
    KEPT_STACKS = 4,
};

typedef talp_word guarded_function(TALP_PARAMETERS_5);

typedef struct talp_guarded_call {
    guarded_function *function;
    talp_word words[5];
    talp_word result;
    sigset_t application_mask;
    bool switched;
    bool leaves_signal_stack;
} call;

/* ThreadSanitizer would take a stack's reuse by another thread for synchronisation, and miss races.
 */
#ifdef __SANITIZE_THREAD__
static TALP_THREAD_LOCAL _Atomic(char *) idle_stacks[KEPT_STACKS];
#else
static _Atomic(char *) idle_stacks[KEPT_STACKS];
#endif
TALP_THREAD_LOCAL call *talp_outermost_guard;

/* The lowest address, or NULL without memory. */
static char *take_stack(void) {
    for (int at = 0; at < KEPT_STACKS; at++) {
        char *stack = atomic_exchange(&idle_stacks[at], NULL);
        if (stack)
            return stack;
    }
    char *mapping =
        talp_pages_map_as(MAPPING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE | MAP_STACK);
    if (!mapping)
        return NULL;
    if (mprotect(mapping + MARGIN_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
        return mapping + MARGIN_BYTES;
    talp_pages_unmap(mapping, MAPPING_BYTES);
    return NULL;
}

static void release_stack(char *stack) {
    for (int at = 0; at < KEPT_STACKS; at++)
        if (atomic_compare_exchange_strong(&idle_stacks[at], &(char *){NULL}, stack))
            return;
    talp_pages_unmap(stack - MARGIN_BYTES, MAPPING_BYTES);
}

static void run(void *argument) {
    call *own = argument;
    const talp_word *words = own->words;
#ifdef __SANITIZE_ADDRESS__
    const void *old_stack = NULL;
    size_t old_size = 0;
    if (own->switched)
        __sanitizer_finish_switch_fiber(NULL, &old_stack, &old_size);
#endif
    if (own->leaves_signal_stack)
        syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    talp_fenv environment;
    talp_fenv_hold(&environment);
    /* For the C locale glibc returns a static object: this neither allocates nor fails. */
    locale_t locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    own->result = own->function(words[0], words[1], words[2], words[3], words[4]);
    uselocale(locale);
    talp_fenv_restore(&environment);
#ifdef __SANITIZE_ADDRESS__
    if (own->switched)
        __sanitizer_start_switch_fiber(NULL, old_stack, old_size);
#endif
}

static void run_on_own_stack(call *own) {
    char *stack = take_stack();
    own->switched = stack != NULL;
    if (!stack) {
        run(own);
        return;
    }
    /* Once we have left a stack for signals, the kernel would put the next signal's frame over the
     * ones in use there. So it is disabled, and until then even the sampling signal is blocked. */
    stack_t signal_stack = {0};
    syscall(SYS_sigaltstack, NULL, &signal_stack);
    own->leaves_signal_stack = signal_stack.ss_flags & SS_ONSTACK;
    if (own->leaves_signal_stack)
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){TALP_SIGNAL_BIT(__SIGRTMIN + 1)}, NULL,
                sizeof(uint64_t));
#ifdef __SANITIZE_ADDRESS__
    void *frames = NULL;
    __sanitizer_start_switch_fiber(&frames, stack, STACK_BYTES);
#endif
    talp_call_on_stack(own, run, stack + STACK_BYTES);
#ifdef __SANITIZE_ADDRESS__
    /* A sample may interrupt the sanitizer as it maps a thread's frames. Their address is 1 until
     * then, and it would take that for a real one if it got it back. */
    __sanitizer_finish_switch_fiber((uintptr_t)frames > 1 ? frames : NULL, NULL, NULL);
#endif
    signal_stack.ss_flags &= ~SS_ONSTACK;
    if (own->leaves_signal_stack)
        syscall(SYS_sigaltstack, &signal_stack, NULL);
    release_stack(stack);
}

static void block_signals(sigset_t *before) {
    talp_signals_block(TALP_SIGNAL_BIT(SIGABRT), before);
}

/* The sanitizer would move `own` off the application's stack. */
__attribute__((no_sanitize_address)) static talp_word enter(TALP_PARAMETERS_5,
                                                            guarded_function *function) {
    int application_errno = errno;
    call own = {.function = function, .words = {TALP_WORDS_5}};
    if (talp_outermost_guard) {
        own.result = function(TALP_WORDS_5);
    } else {
        int cancellation;
        block_signals(&own.application_mask);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        talp_outermost_guard = &own;
        run_on_own_stack(&own);
        talp_outermost_guard = NULL;
        talp_signals_set_mask(&own.application_mask);
        pthread_setcancelstate(cancellation, NULL);
    }
    errno = application_errno;
    return own.result;
}

void (*const talp_guard_entry)(void) = (void (*)(void))enter;

const sigset_t *talp_guard_application_mask(void) {
    return &talp_outermost_guard->application_mask;
}

void talp_guard_allow_signals(void) {
    talp_signals_set_mask(&talp_outermost_guard->application_mask);
}

void talp_guard_block_signals(void) {
    block_signals(NULL);
}
