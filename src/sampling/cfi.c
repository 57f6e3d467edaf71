#include "src/sampling/cfi.h"

#include <string.h>

enum { MAX_REMEMBERED = 2 };

/* The instructions, DW_CFA_*. The last three keep an operand in their low six bits. */
enum {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_SIGNED = 0x11,
    DEF_CFA_SIGNED = 0x12,
    DEF_CFA_OFFSET_SIGNED = 0x13,
    VALUE_OFFSET = 0x14,
    VALUE_OFFSET_SIGNED = 0x15,
    VALUE_EXPRESSION = 0x16,
    NEGATE_RETURN_STATE = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

typedef struct {
    talp_cfi *cfi;
    const uint8_t *at;
    uintptr_t location;
    uint64_t code_factor;
    int64_t data_factor;
    talp_rules initial;
    talp_rules remembered[MAX_REMEMBERED];
    int remembered_count;
} reader;

uint64_t talp_cfi_unsigned(const uint8_t **at) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << (shift & 63);
        if (!(byte & 0x80))
            return number;
    }
}

int64_t talp_cfi_signed(const uint8_t **at) {
    const uint8_t *first = *at;
    uint64_t number = talp_cfi_unsigned(at);
    long bits = 7 * (*at - first);
    return (int64_t)(bits < 64 && ((*at)[-1] & 0x40) ? number | UINT64_MAX << bits : number);
}

/* Both machines are little-endian. */
static uint64_t take(const uint8_t **at, int size) {
    uint64_t number = 0;
    for (int byte = 0; byte < size; byte++)
        number |= (uint64_t) * (*at)++ << 8 * byte;
    return number;
}

/* Of a pointer in a DW_EH_PE_* encoding; 0 if it varies. */
static int encoded_size(uint8_t encoding) {
    static const uint8_t sizes[8] = {sizeof(void *), 0, 2, 4, 8};
    return sizes[encoding & 7];
}

static talp_rule rule_of(talp_rule_kind kind, uint64_t base, int64_t number) {
    return base < TALP_REGISTERS && number == (int32_t)number
               ? (talp_rule){(uint8_t)kind, (uint8_t)base, (int32_t)number}
               : (talp_rule){.kind = TALP_RULE_UNDEFINED};
}

static talp_rule take_expression(reader *in, talp_rule_kind kind) {
    talp_rule rule = rule_of(kind, 0, in->at - in->cfi->expressions);
    uint64_t size = talp_cfi_unsigned(&in->at);
    in->at += size;
    return rule;
}

static int64_t take_offset(reader *in, bool is_signed) {
    return in->data_factor *
           (is_signed ? talp_cfi_signed(&in->at) : (int64_t)talp_cfi_unsigned(&in->at));
}

static void set_register(reader *in, uint8_t operation, uint64_t number) {
    talp_rule rule = {TALP_RULE_SAME, 0, 0};
    if (operation == OFFSET_EXTENDED || operation == OFFSET_SIGNED)
        rule = rule_of(TALP_RULE_AT_OFFSET, 0, take_offset(in, operation == OFFSET_SIGNED));
    else if (operation == VALUE_OFFSET || operation == VALUE_OFFSET_SIGNED)
        rule = rule_of(TALP_RULE_OFFSET, 0, take_offset(in, operation == VALUE_OFFSET_SIGNED));
    else if (operation == REGISTER)
        rule = rule_of(TALP_RULE_REGISTER, talp_cfi_unsigned(&in->at), 0);
    else if (operation == EXPRESSION)
        rule = take_expression(in, TALP_RULE_AT_EXPRESSION);
    else if (operation == VALUE_EXPRESSION)
        rule = take_expression(in, TALP_RULE_EXPRESSION);
    else if (operation == UNDEFINED)
        rule.kind = TALP_RULE_UNDEFINED;
    if (number < TALP_REGISTERS)
        in->cfi->rules.registers[number] =
            operation == RESTORE_EXTENDED ? in->initial.registers[number] : rule;
}

static void set_cfa(reader *in, uint8_t operation) {
    talp_rule *cfa = &in->cfi->rules.cfa;
    uint64_t base = cfa->base;
    int64_t offset = cfa->number;
    if (operation == DEF_CFA || operation == DEF_CFA_SIGNED || operation == DEF_CFA_REGISTER)
        base = talp_cfi_unsigned(&in->at);
    if (operation == DEF_CFA || operation == DEF_CFA_OFFSET)
        offset = (int64_t)talp_cfi_unsigned(&in->at);
    else if (operation != DEF_CFA_REGISTER)
        offset = take_offset(in, true);
    *cfa = rule_of(TALP_RULE_REGISTER, base, offset);
}

static bool execute(reader *in, uint8_t operation) {
    talp_rules *rules = &in->cfi->rules;
    uint8_t operand = operation & 0x3f;
    switch (operation < ADVANCE ? operation : operation - operand) {
    case ADVANCE:
        in->location += operand * in->code_factor;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        in->location += take(&in->at, 1 << (operation - ADVANCE_1)) * in->code_factor;
        return true;
    case OFFSET:
    case RESTORE:
        set_register(in, operation < RESTORE ? OFFSET_EXTENDED : RESTORE_EXTENDED, operand);
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case REGISTER:
    case EXPRESSION:
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
    case VALUE_EXPRESSION:
        set_register(in, operation, talp_cfi_unsigned(&in->at));
        return true;
    case DEF_CFA:
    case DEF_CFA_SIGNED:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SIGNED:
        set_cfa(in, operation);
        return true;
    case DEF_CFA_EXPRESSION:
        rules->cfa = take_expression(in, TALP_RULE_EXPRESSION);
        return true;
    case REMEMBER_STATE:
        if (in->remembered_count == MAX_REMEMBERED)
            return false;
        in->remembered[in->remembered_count++] = *rules;
        return true;
    case RESTORE_STATE:
        if (!in->remembered_count)
            return false;
        *rules = in->remembered[--in->remembered_count];
        return true;
    case ARGUMENTS_SIZE:
        talp_cfi_unsigned(&in->at);
        return true;
    default:
        return operation == NOP || operation == NEGATE_RETURN_STATE;
    }
}

static bool run(reader *in, const uint8_t *end, uintptr_t address) {
    while (in->at < end && in->location <= address)
        if (!execute(in, *in->at++))
            return false;
    return true;
}

/* Runs a common information entry. Returns the size of its functions' addresses, or 0. */
static int read_common(reader *in, const uint8_t *entry, bool *is_augmented) {
    uint64_t length = take(&entry, 4);
    const uint8_t *letter = entry + 5;
    for (in->at = letter; *in->at++;)
        continue;
    in->code_factor = talp_cfi_unsigned(&in->at);
    in->data_factor = talp_cfi_signed(&in->at);
    uint64_t return_register = talp_cfi_unsigned(&in->at);
    *is_augmented = *letter == 'z';
    if (length == UINT32_MAX || return_register >= TALP_REGISTERS || (*letter && !*is_augmented))
        return 0;
    in->cfi->return_register = (int)return_register;

    int address_size = sizeof(void *);
    uint64_t data_size = *is_augmented ? talp_cfi_unsigned(&in->at) : 0;
    for (const uint8_t *data = in->at; *letter; letter++) {
        if (*letter == 'R')
            address_size = encoded_size(*data);
        in->cfi->is_signal_frame |= *letter == 'S';
        data += *letter == 'P' ? 1 + encoded_size(*data) : *letter == 'R' || *letter == 'L';
    }
    in->at += data_size;
    return run(in, entry + length, UINTPTR_MAX) ? address_size : 0;
}

/* The last entry that begins at or before the address, in the only table layout that linkers
 * write: pairs of 32-bit offsets from the header. */
static const uint8_t *find_entry(const uint8_t *header, uintptr_t address, uintptr_t *start) {
    enum { UNSIGNED_4 = 0x03, RELATIVE_SIGNED_4 = 0x3b };
    if (!header || header[0] != 1 || encoded_size(header[1]) != 4 || header[2] != UNSIGNED_4 ||
        header[3] != RELATIVE_SIGNED_4)
        return NULL;
    const uint8_t *table = header + 8;
    const uint8_t *found = NULL;
    for (uint64_t low = 0, high = take(&table, 4); low < high;) {
        uint64_t middle = (low + high) / 2;
        int32_t pair[2];
        memcpy(pair, table + middle * sizeof pair, sizeof pair);
        uintptr_t begins = (uintptr_t)header + (uintptr_t)(intptr_t)pair[0];
        if (begins > address) {
            high = middle;
            continue;
        }
        low = middle + 1;
        *start = begins;
        found = header + pair[1];
    }
    return found;
}

bool talp_cfi_find(const uint8_t *header, uintptr_t address, talp_cfi *cfi) {
    uintptr_t start = 0;
    const uint8_t *entry = find_entry(header, address, &start);
    *cfi = (talp_cfi){
        .function = address, .expressions = entry, .rules.cfa.kind = TALP_RULE_UNDEFINED};
    uint64_t length = entry ? take(&entry, 4) : UINT32_MAX;
    if (length == UINT32_MAX)
        return false;
    const uint8_t *end = entry + length;
    const uint8_t *common = entry;
    common -= take(&entry, 4);

    reader in = {.cfi = cfi};
    bool is_augmented;
    int address_size = read_common(&in, common, &is_augmented);
    in.at = entry + address_size;
    if (!address_size || address - start >= take(&in.at, address_size))
        return false;
    cfi->function = in.location = start;
    uint64_t data_size = is_augmented ? talp_cfi_unsigned(&in.at) : 0;
    in.at += data_size;
    in.initial = cfi->rules;
    return run(&in, end, address);
}
