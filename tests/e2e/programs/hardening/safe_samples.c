/* ThreadSanitizer defers signals until its own code is left, but the sampler installs its handler
 * past it, by a system call. This preload lets through only the samples that fall in the program.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

typedef void handler(int number, siginfo_t *info, void *context);

typedef struct {
    handler *function;
    unsigned long rest[3];
} kernel_action;

static handler *samplers;
static uintptr_t program_start;
static uintptr_t program_size;

static int find_program(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size;
    (void)unused;
    for (int at = 0; at < info->dlpi_phnum; at++) {
        if (info->dlpi_phdr[at].p_type == PT_LOAD && (info->dlpi_phdr[at].p_flags & PF_X)) {
            program_start = info->dlpi_addr + info->dlpi_phdr[at].p_vaddr;
            program_size = info->dlpi_phdr[at].p_memsz;
        }
    }
    return 1;
}

static void filter(int number, siginfo_t *info, void *context) {
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined __x86_64__
    uintptr_t instruction = (uintptr_t)machine->gregs[REG_RIP];
#elif defined __aarch64__
    uintptr_t instruction = machine->pc;
#else
    uintptr_t instruction = machine->gp_regs[32];
#endif
    if (info->si_code != SI_TIMER || instruction - program_start < program_size)
        samplers(number, info, context);
}

long syscall(long sysno, ...) {
    long words[6];
    va_list rest;
    va_start(rest, sysno);
    for (int at = 0; at < 6; at++)
        words[at] = va_arg(rest, long);
    va_end(rest);

    /* glibc's own signals lie below SIGRTMIN, and the sampler takes one of them. */
    int number = (int)words[0];
    int is_samplers = sysno == SYS_rt_sigaction && number >= __SIGRTMIN && number < SIGRTMIN;
    kernel_action action;
    if (is_samplers && words[1]) {
        dl_iterate_phdr(find_program, NULL);
        action = *(const kernel_action *)words[1];
        samplers = action.function;
        action.function = filter;
        words[1] = (long)&action;
    }
    static __typeof__(syscall) *next;
    if (!next)
        next = dlsym(RTLD_NEXT, "syscall");
    long result = next(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
    kernel_action *old = (kernel_action *)words[2];
    if (is_samplers && old && old->function == filter)
        old->function = samplers;
    return result;
}
