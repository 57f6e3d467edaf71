/* What we need of hwloc 2's binary interface, so that the library builds without its headers.
 * A unit test compares this with them. */
#ifndef TALP_HELPERS_HWLOC_ABI_H
#define TALP_HELPERS_HWLOC_ABI_H

#include <stdint.h>

enum {
    TALP_HWLOC_MAJOR = 2,
    TALP_HWLOC_PACKAGE = 1,
    TALP_HWLOC_CORE = 2,
    TALP_HWLOC_PU = 3,
    TALP_HWLOC_GROUP = 12,
    TALP_HWLOC_NUMA_NODE = 13,
    TALP_HWLOC_BLACKLIST = 1,
    TALP_HWLOC_KEEP_ALL = 0,
    TALP_HWLOC_KEEP_NONE = 1,
    TALP_HWLOC_KEEP_STRUCTURE = 2,
    TALP_HWLOC_INCLUDE_DISALLOWED = 1,
    TALP_HWLOC_DONT_CHANGE_BINDING = 1 << 6,
    TALP_HWLOC_DONT_CHANGE_BINDING_SINCE = 0x020500,
    TALP_HWLOC_NO_EXTRAS = 7 << 7, /* distances, memory attributes and kinds of CPU */
    TALP_HWLOC_NO_EXTRAS_SINCE = 0x020800,
};

/* The beginning of struct hwloc_obj. */
typedef struct {
    int type;
    void *subtype;
    unsigned os_index;
    void *name;
    uint64_t total_memory;
    void *attributes;
    int depth;
    unsigned logical_index;
    void *cousins_and_parent[3];
    unsigned sibling_rank;
    void *siblings[2];
    unsigned arity;
    void *children[3];
    int symmetric_subtree;
    unsigned memory_arity;
    void *memory_first_child;
    unsigned io_arity;
    void *io_first_child;
    unsigned misc_arity;
    void *misc_first_child;
    const void *cpuset;
} talp_hwloc_object;

#endif
