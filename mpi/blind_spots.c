/* Finds MPI calls that go past our stubs while others reach them, so that MPI is reported as
 * unmeasured and its waiting never as useful time. */
#include <stdio.h>
#include <string.h>

#include "mpi/job.h"
#include "mpi/table.h"
#include "src/base/bindings.h"
#include "src/base/exports.h"
#include "src/core/capture.h"
#include "src/core/component.h"

enum { NAME_SIZE = 64 };

static bool is_measured(void) {
    return talp_mpi_job_saw_init() && !talp_is_unmeasured(TALP_SOURCE_MPI);
}

/* Global holds no time of these. */
static bool is_outside_global(const char *name) {
    static const char *const stems[] = {"MPI_Init", "MPI_Finalize", "MPI_Abort", "MPI_Pcontrol"};
    for (size_t at = 0; at < sizeof stems / sizeof *stems; at++)
        if (strncmp(name, stems[at], strlen(stems[at])) == 0)
            return true;
    return false;
}

/* dlsym passes over the version of our stubs, and gives such a tool MPI's own function. */
static bool is_forwarded_by_dlsym(const char *name) {
    const void *wrapper = talp_export_before_us(name);
    char profiling_name[NAME_SIZE];
    if (!wrapper || is_outside_global(name))
        return false;
    snprintf(profiling_name, sizeof profiling_name, "P%s", name);
    return talp_object_refers_to(wrapper, "dlsym") &&
           !talp_object_refers_to(wrapper, profiling_name);
}

static void check_tools(void) {
    for (unsigned function = 0; function < talp_mpi_function_count && is_measured(); function++)
        if (is_forwarded_by_dlsym(talp_mpi_function_name(function)))
            talp_mpi_give_up(
                "a tool ahead of libtalp passes its calls to MPI by dlsym; preload libtalp "
                "first, or use talp-run");
}

static bool is_measured_function(const char *name) {
    for (unsigned function = 0; function < talp_mpi_function_count; function++)
        if (strcmp(name, talp_mpi_function_name(function)) == 0)
            return !is_outside_global(name);
    return false;
}

/* Only the C names: Fortran's bindings call these, and are bound in the same way as their user. */
static bool is_import_from_mpi(const ElfW(Sym) * symbol, const char *name) {
    return symbol->st_shndx == SHN_UNDEF && strncmp(name + (name[0] == 'P'), "MPI_", 4) == 0;
}

static bool leads_straight_to_mpi(const talp_binding *binding, const void *unused) {
    (void)unused;
    const char *name = binding->name + (binding->name[0] == 'P');
    char profiling_name[NAME_SIZE];
    if (!is_import_from_mpi(binding->symbol, binding->name) ||
        talp_is_stub(binding->name, binding->target) ||
        talp_segment_at(binding->object, (uintptr_t)binding->target) || !is_measured_function(name))
        return false;
    /* A tool or a serial stand-in has no PMPI names. */
    snprintf(profiling_name, sizeof profiling_name, "P%s", name);
    return talp_find_exports(profiling_name, binding->target).in_chosen &&
           !talp_export_before_us(profiling_name);
}

static bool calls_mpi_straight(const talp_object *object, void *unused) {
    return talp_object_may_import(object, is_import_from_mpi) &&
           talp_object_binds(object, leads_straight_to_mpi, unused);
}

static void check_modules_from(const void *first) {
    if (is_measured() && talp_search_objects(first, calls_mpi_straight, NULL))
        talp_mpi_give_up(
            "a module's calls go straight to MPI, as RTLD_DEEPBIND makes them; load it without "
            "that flag");
}

static void check_modules(void) {
    check_modules_from(NULL);
}

TALP_COMPONENT(mpi_blind_spots) = {.after_mpi_begin = check_tools,
                                   .before_unload = check_modules_from,
                                   .after_close = check_modules};
