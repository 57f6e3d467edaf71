/* Works on two small stacks of its own, and switches between them inside regions. */
#include <sys/mman.h>
#include <ucontext.h>

#include "habit.h"

enum { STACK_SIZE = 32 << 10, GUARD_SIZE = 64 << 10 };

static ucontext_t home, fibres[2];

static void run_fibre(int own) {
    const char *region = own ? "second" : "first";
    IF_LOADED(talp_region_begin, region);
    work();
    swapcontext(&fibres[own], &fibres[!own]);
    IF_LOADED(talp_region_end, region);
    puts(region);
}

int main(void) {
    for (int at = 0; at < 2; at++) {
        char *memory =
            mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mprotect(memory + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) == 0);
        getcontext(&fibres[at]);
        fibres[at].uc_stack = (stack_t){.ss_sp = memory + GUARD_SIZE, .ss_size = STACK_SIZE};
        fibres[at].uc_link = at ? &home : &fibres[1];
        makecontext(&fibres[at], (void (*)(void))run_fibre, 1, at);
    }
    swapcontext(&home, &fibres[0]);
    return 0;
}
