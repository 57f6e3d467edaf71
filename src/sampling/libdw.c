#include "src/sampling/libdw.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/log.h"
#include "src/private_library.h"

static void *library;

/* Of the library's own libc. */
static struct {
    locale_t (*uselocale)(locale_t locale);
    void (*free)(void *memory);
} libc;

static bool load(talp_libdw *functions) {
    static const char *const names[] = {"dwfl_begin",
                                        "dwfl_end",
                                        "dwfl_report_elf",
                                        "dwfl_report_end",
                                        "dwfl_module_build_id",
                                        "dwfl_module_getsymtab",
                                        "dwfl_module_getsym_info",
                                        "dwfl_module_addrdie",
                                        "dwfl_module_nextcu",
                                        "dwarf_haspc",
                                        "dwarf_getsrc_die",
                                        "dwarf_linesrc",
                                        "dwarf_lineno",
                                        "dwfl_build_id_find_debuginfo",
                                        NULL};
    library = talp_private_library_open((const char *const[]){"libdw.so.1", NULL}, NULL);
    return library && talp_library_bind(library, "", names, functions) &&
           talp_library_bind(library, "", (const char *const[]){"uselocale", "free", NULL}, &libc);
}

const talp_libdw *talp_libdw_get(void) {
    static talp_libdw functions;
    static bool tried;
    static bool loaded;
    if (!tried && !(loaded = load(&functions)))
        talp_warn_job("samples show offsets in place of names, since libdw.so.1 cannot be loaded; "
                      "install elfutils (libdw1)");
    tried = true;
    /* A second libc sets up its character tables only in the thread that loads it. */
    if (loaded)
        libc.uselocale(LC_GLOBAL_LOCALE);
    return loaded ? &functions : NULL;
}

/* To free with the private libc; NULL if it cannot be done. */
static char *demangle_cxx(const char *symbol) {
    static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    static bool tried;
    Lmid_t space;
    if (!tried && dlinfo(library, RTLD_DI_LMID, &space) == 0) {
        void *runtime = dlmopen(space, "libstdc++.so.6", RTLD_NOW | RTLD_LOCAL);
        demangle = runtime ? dlsym(runtime, "__cxa_demangle") : NULL;
        dlerror();
        if (!demangle)
            talp_warn_job("samples show mangled names, since libstdc++.so.6 cannot be loaded");
    }
    tried = true;
    int status;
    return demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
}

const char *talp_demangle(talp_string_pool *pool, const char *symbol) {
    static const char separator[] = "_MOD_"; /* gfortran's __module_MOD_procedure */
    char *plain = strndup(symbol, strcspn(symbol, "@"));
    if (!plain)
        return NULL;
    char *cxx = strncmp(plain, "_Z", 2) == 0 ? demangle_cxx(plain) : NULL;
    char *in_module = strncmp(plain, "__", 2) == 0 ? strstr(plain + 2, separator) : NULL;
    if (in_module) {
        const char *procedure = in_module + strlen(separator);
        in_module[0] = in_module[1] = ':';
        memmove(in_module + 2, procedure, strlen(procedure) + 1);
    }
    const char *name = talp_string_pool_add(pool, cxx ? cxx : in_module ? plain + 2 : plain);
    libc.free(cxx);
    free(plain);
    return name;
}
