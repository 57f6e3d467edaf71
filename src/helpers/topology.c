/* talp-topology: describes this node, from hwloc. It writes texts that each end with a NUL: the
 * CPUs of the cores, NUMA nodes and packages, as in "0,4;1,5", and then the numbers of CPUs and of
 * cores that the job may use. It writes nothing without hwloc 2.1 or a later 2. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "metrics/cpuset.h"
#include "src/base/private_library.h"
#include "src/helpers/hwloc_abi.h"
#include "src/helpers/quota.h"

/* In the order of the struct. */
static const char *const function_names[] = {"get_api_version",
                                             "topology_init",
                                             "topology_set_flags",
                                             "topology_set_components",
                                             "topology_set_all_types_filter",
                                             "topology_set_type_filter",
                                             "topology_load",
                                             "topology_destroy",
                                             "topology_get_allowed_cpuset",
                                             "get_type_depth",
                                             "get_obj_by_depth",
                                             "bitmap_next",
                                             "bitmap_weight",
                                             "bitmap_intersects",
                                             NULL};

static struct {
    unsigned (*version)(void);
    int (*init)(void **machine);
    int (*set_flags)(void *machine, unsigned long flags);
    int (*set_components)(void *machine, unsigned long flags, const char *name);
    int (*filter_all)(void *machine, int filter);
    int (*filter)(void *machine, int type, int filter);
    int (*load)(void *machine);
    void (*destroy)(void *machine);
    const void *(*allowed)(void *machine);
    int (*depth_of)(void *machine, int type);
    const talp_hwloc_object *(*object)(void *machine, int depth, unsigned index);
    int (*next)(const void *bitmap, int previous);
    int (*weight)(const void *bitmap);
    int (*intersects)(const void *bitmap, const void *other);
} hwloc;

static const talp_hwloc_object *object_at(void *machine, int type, int index) {
    return hwloc.object(machine, hwloc.depth_of(machine, type), (unsigned)index);
}

static void list_objects(void *machine, int type) {
    const talp_hwloc_object *object;
    for (int index = 0; (object = object_at(machine, type, index)); index++) {
        talp_cpuset cpus = {0};
        for (int cpu = -1; (cpu = hwloc.next(object->cpuset, cpu)) >= 0 && cpu < TALP_MAX_CPUS;)
            talp_cpuset_add(&cpus, cpu);
        char list[TALP_CPU_LIST_SIZE];
        talp_cpuset_format(&cpus, list, sizeof list);
        printf("%s%s", index ? ";" : "", list);
    }
    putchar('\0');
}

static int lesser(int a, int b) {
    return a < b ? a : b;
}

static void describe(void *machine) {
    /* Some virtual machines show no cores. */
    int core_type = object_at(machine, TALP_HWLOC_CORE, 0) ? TALP_HWLOC_CORE : TALP_HWLOC_PU;
    const void *allowed = hwloc.allowed(machine);
    int cpus = 0;
    int cores = 0;
    int allowed_cores = 0;
    for (const talp_hwloc_object *core; (core = object_at(machine, core_type, cores)); cores++) {
        cpus += hwloc.weight(core->cpuset);
        allowed_cores += hwloc.intersects(core->cpuset, allowed) != 0;
    }
    if (cpus <= 0)
        return;
    list_objects(machine, core_type);
    list_objects(machine, TALP_HWLOC_NUMA_NODE);
    list_objects(machine, TALP_HWLOC_PACKAGE);
    int quota = lesser(talp_quota_cpus(""), cpus);
    printf("%d%c", lesser(quota, hwloc.weight(allowed)), '\0');
    printf("%d%c", lesser((quota * cores - 1) / cpus + 1, allowed_cores), '\0');
}

static bool load_the_least(void *machine) {
    unsigned long flags = TALP_HWLOC_INCLUDE_DISALLOWED;
    if (hwloc.version() >= TALP_HWLOC_DONT_CHANGE_BINDING_SINCE)
        flags |= TALP_HWLOC_DONT_CHANGE_BINDING;
    if (hwloc.version() >= TALP_HWLOC_NO_EXTRAS_SINCE)
        flags |= TALP_HWLOC_NO_EXTRAS;
    /* This is what moves the thread from CPU to CPU in versions that lack the flag. */
    hwloc.set_components(machine, TALP_HWLOC_BLACKLIST, "x86");
    hwloc.filter_all(machine, TALP_HWLOC_KEEP_NONE);
    /* Without groups, a NUMA node would take on the CPUs of a larger object. */
    hwloc.filter(machine, TALP_HWLOC_GROUP, TALP_HWLOC_KEEP_STRUCTURE);
    hwloc.filter(machine, TALP_HWLOC_CORE, TALP_HWLOC_KEEP_ALL);
    hwloc.filter(machine, TALP_HWLOC_PACKAGE, TALP_HWLOC_KEEP_ALL);
    return hwloc.set_flags(machine, flags) == 0 && hwloc.load(machine) == 0;
}

int main(void) {
    /* The plugins would load OpenCL and X11, and take longer than all the rest. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    void *library = dlopen("libhwloc.so.15", RTLD_LAZY);
    void *machine;
    if (!library || !talp_library_bind(library, "hwloc_", function_names, &hwloc) ||
        hwloc.version() >> 16 != TALP_HWLOC_MAJOR || hwloc.init(&machine) != 0)
        return EXIT_SUCCESS;
    if (load_the_least(machine))
        describe(machine);
    hwloc.destroy(machine);
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
