/* The unwinder, on an object whose one segment is the input: .eh_frame_hdr and then .eh_frame. */
#include <string.h>

#include "src/base/unwind.h"
#include "tests/fuzz/fuzz.h"

enum { TABLE_AT = 12, PAIR_BYTES = 8, MOST_FUNCTIONS = 16, STACK_WORDS = 512 };

static void check_rule(talp_rule rule) {
    REQUIRE(rule.kind <= TALP_RULE_EXPRESSION && rule.base < TALP_REGISTERS);
}

static void unwind_from(const talp_cfi_object *object, uintptr_t address) {
    static uintptr_t stack[STACK_WORDS];
    talp_unwinder frame = {.address = address, .readable_page = UINTPTR_MAX};
    frame.has_rules = talp_cfi_find(object, address, &frame.cfi);
    REQUIRE(frame.cfi.function <= address);
    if (!frame.has_rules)
        return;
    REQUIRE(frame.cfi.return_register >= 0 && frame.cfi.return_register < TALP_REGISTERS);
    check_rule(frame.cfi.rules.cfa);
    for (int number = 0; number < TALP_REGISTERS; number++) {
        check_rule(frame.cfi.rules.registers[number]);
        frame.registers[number] = (uintptr_t)&stack[STACK_WORDS / 2];
    }
    talp_unwind_step(&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const ElfW(Phdr) segment = {.p_type = PT_LOAD, .p_flags = PF_R, .p_filesz = size};
    const talp_cfi_object object = {.header = (uintptr_t)data,
                                    .load_bias = (uintptr_t)data,
                                    .segments = &segment,
                                    .segment_count = 1};
    unwind_from(&object, UINTPTR_MAX);
    for (size_t at = TABLE_AT;
         at + PAIR_BYTES <= size && at < TABLE_AT + MOST_FUNCTIONS * PAIR_BYTES; at += PAIR_BYTES) {
        int32_t start;
        memcpy(&start, data + at, sizeof start);
        for (uintptr_t offset = 0; offset < 1000; offset = 4 * offset + 1)
            unwind_from(&object, object.header + (uintptr_t)(intptr_t)start + offset);
    }
    return 0;
}
