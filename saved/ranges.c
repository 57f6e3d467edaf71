#include "saved/ranges.h"

#include <inttypes.h>
#include <stdio.h>

void talp_ranges_add(talp_ranges *ranges, int64_t first, int64_t last) {
    if (last < first || ranges->failed)
        return;
    if (!ranges->count || first - 1 != ranges->last) {
        ranges->last_range_at = ranges->count ? ranges->text.size - 1 : 0;
        ranges->first = first;
    }
    ranges->last = last;
    ranges->count += last - first + 1;

    char range[48];
    size_t size = (size_t)snprintf(range, sizeof range, "%s%" PRId64,
                                   ranges->last_range_at ? "," : "", ranges->first);
    if (last > ranges->first)
        size += (size_t)snprintf(range + size, sizeof range - size, "-%" PRId64, last);
    ranges->text.size = ranges->last_range_at;
    ranges->failed = !talp_bytes_append(&ranges->text, range, size + 1);
}

const char *talp_ranges_text(const talp_ranges *ranges) {
    return ranges->text.data ? (const char *)ranges->text.data : "";
}
