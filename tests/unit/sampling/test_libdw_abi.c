#include <elfutils/libdwfl.h>
#include <stddef.h>

#include "src/sampling/libdw.h"
#include "tests/unit/unit.h"

#define SAME_PLACE(member) \
    CU_ASSERT_EQUAL(offsetof(talp_dwfl_callbacks, member), offsetof(Dwfl_Callbacks, member))
#define HAS_TYPE(function, ...) \
    CU_ASSERT(__builtin_types_compatible_p(__typeof__(function), __VA_ARGS__))

static void the_callbacks_are_laid_out_alike(void) {
    CU_ASSERT_EQUAL(sizeof(talp_dwfl_callbacks), sizeof(Dwfl_Callbacks));
    SAME_PLACE(find_elf);
    SAME_PLACE(find_debuginfo);
    SAME_PLACE(section_address);
    SAME_PLACE(debuginfo_path);
}

static void the_functions_take_what_we_pass(void) {
    HAS_TYPE(dwfl_report_elf,
             Dwfl_Module * (Dwfl *, const char *, const char *, int, uint64_t, bool));
    HAS_TYPE(dwfl_module_build_id, int(Dwfl_Module *, const unsigned char **, uint64_t *));
    HAS_TYPE(dwfl_module_getsym_info, const char *(Dwfl_Module *, int, Elf64_Sym *, uint64_t *,
                                                   Elf64_Word *, Elf **, uint64_t *));
    HAS_TYPE(dwfl_module_addrdie, Dwarf_Die * (Dwfl_Module *, uint64_t, uint64_t *));
    HAS_TYPE(dwfl_module_nextcu, Dwarf_Die * (Dwfl_Module *, Dwarf_Die *, uint64_t *));
    HAS_TYPE(dwarf_haspc, int(Dwarf_Die *, uint64_t));
    HAS_TYPE(dwarf_getsrc_die, Dwarf_Line * (Dwarf_Die *, uint64_t));
    HAS_TYPE(dwarf_linesrc, const char *(Dwarf_Line *, uint64_t *, uint64_t *));
    HAS_TYPE(dwarf_lineno, int(Dwarf_Line *, int *));
}

CU_TestInfo unit_tests[] = {UNIT_TEST(the_callbacks_are_laid_out_alike),
                            UNIT_TEST(the_functions_take_what_we_pass), CU_TEST_INFO_NULL};
