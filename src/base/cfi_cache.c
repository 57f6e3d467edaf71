#include "src/base/cfi_cache.h"

#include "src/base/objects.h"
#include "src/base/sealed.h"

enum { ENTRIES = 512, WORDS = 7, SLOT_BYTES = 8, SAME = 0, UNDEFINED = INT8_MIN };

/* The usual rules: the CFA is a register plus a number, and registers are saved near it. */
typedef union {
    struct {
        uint32_t within_function;
        int32_t cfa_number;
        uint8_t cfa_base;
        uint8_t return_register;
        int8_t slots[TALP_REGISTERS]; /* from the CFA, or SAME or UNDEFINED */
    };
    uint64_t words[WORDS];
} plain_rules;

_Static_assert(sizeof(plain_rules) == WORDS * sizeof(uint64_t), "an entry is one cache line");

static _Alignas(TALP_CACHE_LINE)
    talp_sealed_word entries[ENTRIES][TALP_SEALED_WORDS(sizeof(plain_rules))];

static bool pack(const talp_cfi *cfi, uintptr_t address, plain_rules *plain) {
    const talp_rules *rules = &cfi->rules;
    if (rules->cfa.kind != TALP_RULE_REGISTER || cfi->is_signal_frame ||
        address - cfi->function > UINT32_MAX)
        return false;
    *plain = (plain_rules){.words = {0}};
    plain->within_function = (uint32_t)(address - cfi->function);
    plain->cfa_number = rules->cfa.number;
    plain->cfa_base = rules->cfa.base;
    plain->return_register = (uint8_t)cfi->return_register;
    for (int at = 0; at < TALP_REGISTERS; at++) {
        talp_rule rule = rules->registers[at];
        int32_t slot = rule.number / SLOT_BYTES;
        if (rule.kind == TALP_RULE_UNDEFINED)
            plain->slots[at] = UNDEFINED;
        else if (rule.kind == TALP_RULE_AT_OFFSET && rule.number % SLOT_BYTES == 0 &&
                 slot != SAME && slot > UNDEFINED && slot <= INT8_MAX)
            plain->slots[at] = (int8_t)slot;
        else if (rule.kind != TALP_RULE_SAME)
            return false;
    }
    return true;
}

static void unpack(const plain_rules *plain, uintptr_t address, talp_cfi *cfi) {
    cfi->function = address - plain->within_function;
    cfi->return_register = plain->return_register;
    cfi->is_signal_frame = false;
    cfi->rules.cfa = (talp_rule){TALP_RULE_REGISTER, plain->cfa_base, plain->cfa_number};
    for (int at = 0; at < TALP_REGISTERS; at++) {
        int8_t slot = plain->slots[at];
        cfi->rules.registers[at] = slot == SAME ? (talp_rule){.kind = TALP_RULE_SAME}
                                   : slot == UNDEFINED
                                       ? (talp_rule){.kind = TALP_RULE_UNDEFINED}
                                       : (talp_rule){TALP_RULE_AT_OFFSET, 0, slot * SLOT_BYTES};
    }
}

bool talp_cfi_find_cached(const talp_cfi_object *object, uintptr_t address, talp_cfi *cfi) {
    uint64_t place = talp_hash_word(0, address);
    /* Another object may have come to lie at this address. */
    uint64_t key = talp_hash_word(talp_hash_word(place, object->header), TALP_LOAD(talp_unloads));
    talp_sealed_word *kept = entries[place % ENTRIES];
    plain_rules plain;
    if (talp_sealed_read(kept, key, &plain, sizeof plain)) {
        cfi->object = *object;
        unpack(&plain, address, cfi);
        return true;
    }
    if (!talp_cfi_find(object, address, cfi))
        return false;
    if (pack(cfi, address, &plain))
        talp_sealed_write(kept, key, &plain, sizeof plain);
    return true;
}
