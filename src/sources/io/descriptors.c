#include "src/sources/io/descriptors.h"

#include "src/core/capture.h"

_Atomic talp_io_target talp_io_targets[TALP_IO_CACHED_DESCRIPTORS];
_Atomic unsigned talp_io_cached_bound;

bool talp_io_raise_bound(int descriptor) {
    unsigned number = (unsigned)descriptor;
    if (number >= TALP_IO_CACHED_DESCRIPTORS)
        return false;
    unsigned known = TALP_LOAD(talp_io_cached_bound);
    while (known <= number &&
           !atomic_compare_exchange_weak(&talp_io_cached_bound, &known, number + 1))
        continue;
    return true;
}

void talp_io_mark_base(int descriptor) {
    if (talp_io_raise_bound(descriptor))
        atomic_fetch_or(&talp_io_targets[descriptor], TALP_IO_WAS_BASE);
}

talp_io_target talp_io_learn_name(int descriptor, char name[TALP_IO_NAME_SIZE]) {
    talp_io_nature nature = talp_io_name_descriptor(descriptor, name);
    /* The program may have changed its root since it started. */
    const char *obstacle = nature == TALP_IO_UNKNOWN ? talp_io_naming_obstacle() : NULL;
    if (obstacle)
        talp_set_unmeasured(TALP_SOURCE_IO, obstacle);
    talp_io_target target = nature == TALP_IO_FILE ? talp_io_file_named(name) : TALP_IO_NO_TARGET;
    talp_io_set_target(descriptor, nature == TALP_IO_UNKNOWN ? TALP_IO_UNKNOWN_TARGET : target);
    return target;
}

talp_io_target talp_io_learn_target(int descriptor) {
    char name[TALP_IO_NAME_SIZE];
    return talp_io_learn_name(descriptor, name);
}

void talp_io_forget_targets(unsigned first, unsigned last) {
    for (unsigned end = TALP_LOAD(talp_io_cached_bound); first <= last && first < end; first++)
        TALP_STORE(talp_io_targets[first], 0);
}
