/* What we use of libdw and of the C++ demangler, in a private copy. Declared here, so that the
 * library builds without their headers; tests/unit/sampling compares the two. Under the lock. */
#ifndef TALP_SAMPLING_LIBDW_H
#define TALP_SAMPLING_LIBDW_H

#include <elf.h>
#include <stdbool.h>

#include "metrics/string_pool.h"

typedef struct {
    void (*find_elf)(void);
    void (*find_debuginfo)(void);
    void (*section_address)(void);
    char **debuginfo_path;
} talp_dwfl_callbacks;

typedef struct {
    void *(*dwfl_begin)(const talp_dwfl_callbacks *callbacks);
    void (*dwfl_end)(void *session);
    void *(*dwfl_report_elf)(void *session, const char *name, const char *file, int fd,
                             uint64_t base, bool add_p_vaddr);
    int (*dwfl_report_end)(void *session, void (*removed)(void), void *argument);
    int (*dwfl_module_build_id)(void *module, const unsigned char **bits, uint64_t *address);
    int (*dwfl_module_getsymtab)(void *module);
    const char *(*dwfl_module_getsym_info)(void *module, int index, Elf64_Sym *symbol,
                                           uint64_t *address, Elf64_Word *section, void **elf,
                                           uint64_t *bias);
    void *(*dwfl_module_addrdie)(void *module, uint64_t address, uint64_t *bias);
    void *(*dwfl_module_nextcu)(void *module, void *unit, uint64_t *bias);
    int (*dwarf_haspc)(void *unit, uint64_t address);
    void *(*dwarf_getsrc_die)(void *unit, uint64_t address);
    const char *(*dwarf_linesrc)(void *line, uint64_t *time, uint64_t *size);
    int (*dwarf_lineno)(void *line, int *number);
    /* Looks in /usr/lib/debug only. The standard one would ask debuginfod servers too. */
    void (*dwfl_build_id_find_debuginfo)(void);
} talp_libdw;

/* Loads it the first time, and readies the calling thread. NULL, with a warning, if it is missing.
 */
const talp_libdw *talp_libdw_get(void);

/* After that: the name as C++ or Fortran source has it, in the pool. NULL without memory. */
const char *talp_demangle(talp_string_pool *pool, const char *symbol);

#endif
