/* The metadata calls of talp.h. */
#include "src/core/metadata.h"

#include "talp.h"

static int code_of(bool kept) {
    return kept ? DLB_SUCCESS : DLB_ERR_NOMEM;
}

TALP_EXPORT int talp_metadata_set(const char *name, const char *value) {
    return name && value ? code_of(talp_metadata_put(name, value, "string")) : DLB_ERR_NOENT;
}

TALP_EXPORT int talp_metadata_set_int(const char *name, int64_t value) {
    return name ? code_of(talp_metadata_put_int(name, value)) : DLB_ERR_NOENT;
}

TALP_EXPORT int talp_metadata_set_double(const char *name, double value) {
    return name ? code_of(talp_metadata_put_double(name, value)) : DLB_ERR_NOENT;
}
