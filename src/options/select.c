/* --talp-region-select. The list is scanned as typed: it is short, and nothing is allocated. */
#include "src/options/options.h"

#include <string.h>

static bool equals(const char *item, size_t size, const char *name) {
    return strncmp(item, name, size) == 0 && name[size] == '\0';
}

static bool is_keyword(const char *item, size_t size, const char *keyword) {
    return size == strlen(keyword) && strncasecmp(item, keyword, size) == 0;
}

/* Spaces around an item may be part of the name, or only there to be readable. */
static bool item_selects(const char *item, size_t size, const char *region) {
    if (equals(item, size, region))
        return true;
    for (; size > 0 && item[0] == ' '; size--)
        item++;
    while (size > 0 && item[size - 1] == ' ')
        size--;
    return equals(item, size, region) || is_keyword(item, size, "all") ||
           (is_keyword(item, size, "global") && strcasecmp(region, "global") == 0);
}

bool talp_options_select(const talp_options *options, const char *region) {
    const char *item = options->region_select;
    if (!item)
        return true;
    const size_t prefix_size = strlen("exclude:");
    bool excludes = strncasecmp(item, "exclude:", prefix_size) == 0;
    if (excludes || strncasecmp(item, "include:", prefix_size) == 0)
        item += prefix_size;
    while (*item) {
        size_t size = strcspn(item, ",");
        if (item_selects(item, size, region))
            return !excludes;
        item += size + (item[size] == ',');
    }
    return excludes;
}
