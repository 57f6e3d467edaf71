/* Reads the call frame information of a loaded object (.eh_frame, DWARF 5 section 6.4).
 * Everything here is safe in a signal handler, and needs little stack. */
#ifndef TALP_SAMPLING_CFI_H
#define TALP_SAMPLING_CFI_H

#include <stdbool.h>

#include "src/sampling/machine.h"

/* How to find a value of the caller's. The CFA is its stack pointer at the call. */
typedef enum {
    TALP_RULE_SAME,
    TALP_RULE_UNDEFINED,
    TALP_RULE_AT_OFFSET,     /* stored at the CFA + number */
    TALP_RULE_OFFSET,        /* the CFA + number */
    TALP_RULE_REGISTER,      /* the register `base` + number */
    TALP_RULE_AT_EXPRESSION, /* stored at the result of the expression at `expressions` + number */
    TALP_RULE_EXPRESSION,
} talp_rule_kind;

typedef struct {
    uint8_t kind;
    uint8_t base;
    int32_t number;
} talp_rule;

typedef struct {
    talp_rule cfa;
    talp_rule registers[TALP_REGISTERS];
} talp_rules;

typedef struct {
    uintptr_t function; /* where it begins */
    talp_rules rules;
    const uint8_t *expressions;
    int return_register;
    bool is_signal_frame; /* its caller was interrupted, and made no call */
} talp_cfi;

/* `header` is the object's .eh_frame_hdr. False if nothing usable describes the address; `function`
 * is then still set if it is known, and otherwise to the address. */
bool talp_cfi_find(const uint8_t *header, uintptr_t address, talp_cfi *cfi);

/* LEB128 numbers. */
uint64_t talp_cfi_unsigned(const uint8_t **at);
int64_t talp_cfi_signed(const uint8_t **at);

#endif
