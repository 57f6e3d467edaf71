/* Stands in for libhwloc.so.15, on a machine of one CPU. */
#include <stddef.h>

#include "../../../../src/helpers/hwloc_abi.h"

const talp_hwloc_object *hwloc_get_obj_by_depth(void *machine, int depth, unsigned index) {
    static const talp_hwloc_object only;
    (void)machine;
    (void)depth;
    return index ? NULL : &only;
}

int hwloc_bitmap_next(const void *bitmap, int previous) {
    (void)bitmap;
    return previous < 0 ? 0 : -1;
}

#define RETURNS(name, value)  \
    long hwloc_##name(void) { \
        return value;         \
    }
RETURNS(get_api_version, 0x020800)
RETURNS(topology_init, 0)
RETURNS(topology_set_flags, 0)
RETURNS(topology_set_components, 0)
RETURNS(topology_set_all_types_filter, 0)
RETURNS(topology_set_type_filter, 0)
RETURNS(topology_load, 0)
RETURNS(topology_destroy, 0)
RETURNS(topology_get_allowed_cpuset, 0)
RETURNS(get_type_depth, 0)
RETURNS(bitmap_weight, 1)
RETURNS(bitmap_intersects, 1)
