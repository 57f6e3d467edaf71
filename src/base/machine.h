/* What sampling needs to know of the processor. Registers go by their DWARF numbers. */
#ifndef TALP_MACHINE_H
#define TALP_MACHINE_H

#include <stdint.h>
#include <ucontext.h>

/* TALP_DEFERRING_LINUX is a release, as 100 * major + minor, from which on the kernel fires a
 * CPU-time timer only on the way back to user code. */
#if defined(__x86_64__)
enum { TALP_REGISTERS = 17, TALP_STACK_POINTER = 7, TALP_DEFERRING_LINUX = 510 };
#define TALP_CODE_ADDRESS_MASK UINTPTR_MAX

/* Returns the program counter. */
static inline uintptr_t talp_read_registers(const ucontext_t *context, uintptr_t *registers) {
    static const unsigned char order[TALP_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int at = 0; at < TALP_REGISTERS; at++)
        registers[at] = (uintptr_t)context->uc_mcontext.gregs[order[at]];
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

#elif defined(__aarch64__)
enum { TALP_REGISTERS = 32, TALP_STACK_POINTER = 31, TALP_DEFERRING_LINUX = 601 };
/* The bits above may hold a signature. */
#define TALP_CODE_ADDRESS_MASK (((uintptr_t)1 << 48) - 1)

static inline uintptr_t talp_read_registers(const ucontext_t *context, uintptr_t *registers) {
    for (int at = 0; at < TALP_STACK_POINTER; at++)
        registers[at] = context->uc_mcontext.regs[at];
    registers[TALP_STACK_POINTER] = context->uc_mcontext.sp;
    return context->uc_mcontext.pc;
}

#else
#define TALP_UNKNOWN_MACHINE
enum { TALP_REGISTERS = 1, TALP_STACK_POINTER = 0, TALP_DEFERRING_LINUX = INT32_MAX };
#define TALP_CODE_ADDRESS_MASK UINTPTR_MAX

static inline uintptr_t talp_read_registers(const ucontext_t *context, uintptr_t *registers) {
    (void)context;
    return registers[0] = 0;
}
#endif

#endif
