/* What a binary tells without debug information. */
#include <gelf.h>
#include <string.h>

#include "src/report/code/binary.h"

static void add_symbols(talp_spans *functions, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int at = 0; data && gelf_getsym(data, at, &symbol); at++)
        talp_functions_add(functions, &symbol, symbol.st_value,
                           elf_strptr(elf, names, symbol.st_name));
}

static void add_tables(talp_spans *functions, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_symbols(functions, elf, section, header.sh_link);
}

void talp_index_functions(talp_binary *binary) {
    add_tables(&binary->functions, binary->program.elf);
    add_tables(&binary->functions, binary->debug.elf);
    talp_functions_sort(&binary->functions);
}

/* x86-64's `lea target(%rip), %reg`: a REX.W prefix, the opcode, ModRM and a displacement. */
enum { LEA_SIZE = 7, LEA_OPCODE = 0x8d };

static bool is_lea_of(const unsigned char *code, uint64_t own_address, uint64_t target) {
    int32_t displacement;
    memcpy(&displacement, code + 3, sizeof displacement);
    return (code[0] & 0xfb) == 0x48 && (code[2] & 0xc7) == 0x05 &&
           own_address + LEA_SIZE + (uint64_t)(int64_t)displacement == target;
}

/* False once the takers turn out to be several, or nameless. */
static bool find_taker(const talp_binary *binary, const Elf_Data *code, uint64_t start,
                       uint64_t target, const char **taker) {
    const unsigned char *bytes = code->d_buf;
    for (size_t at = 0; at + LEA_SIZE <= code->d_size; at++) {
        if (bytes[at + 1] != LEA_OPCODE || !is_lea_of(bytes + at, start + at, target))
            continue;
        const char *symbol = talp_symbol_at(&binary->functions, start + at);
        if (!symbol || (*taker && *taker != symbol))
            return false;
        *taker = symbol;
    }
    return true;
}

const char *talp_symbol_that_takes(const talp_binary *binary, uint64_t address) {
    Elf *elf = binary->program.elf;
    GElf_Ehdr file;
    if (!elf || !gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
        return NULL;
    const char *taker = NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_code = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR);
        const Elf_Data *code = is_code ? elf_getdata(section, NULL) : NULL;
        if (code && code->d_buf && !find_taker(binary, code, header.sh_addr, address, &taker))
            return NULL;
    }
    return taker;
}
