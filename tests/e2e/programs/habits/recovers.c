/* Survives faults, as garbage collectors and interpreters do: it unprotects a page and returns,
 * and leaves a stack overflow by siglongjmp from an alternate stack. */
#include <setjmp.h>
#include <sys/mman.h>

#include "habit.h"

static sigjmp_buf before;
static volatile char *page;

static void recover(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    if (info->si_addr != page)
        siglongjmp(before, 1);
    mprotect((void *)page, 1, PROT_READ | PROT_WRITE);
}

static int descend(int depth) { /* NOLINT(misc-no-recursion) */
    volatile char frame[512] = {1};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void *overflow(void *unused) {
    static char memory[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    work();
    if (sigsetjmp(before, 1) == 0)
        descend(0);
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("recovered; the alternate stack is its own: %d\n", stack.ss_sp == memory);
    return unused;
}

int main(void) {
    work();
    struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    pthread_join(start_thread(overflow, NULL), NULL);
    return 0;
}
