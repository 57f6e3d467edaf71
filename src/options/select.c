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
bool talp_options_item_selects(const char *item, size_t size, const char *region) {
    if (equals(item, size, region))
        return true;
    for (; size > 0 && item[0] == ' '; size--)
        item++;
    while (size > 0 && item[size - 1] == ' ')
        size--;
    return equals(item, size, region) || is_keyword(item, size, "all") ||
           (is_keyword(item, size, "global") && strcasecmp(region, "global") == 0);
}

static const char *first_item(const char *list, bool *excludes) {
    const size_t prefix_size = strlen("exclude:");
    *excludes = strncasecmp(list, "exclude:", prefix_size) == 0;
    return *excludes || strncasecmp(list, "include:", prefix_size) == 0 ? list + prefix_size : list;
}

const char *talp_options_included(const talp_options *options) {
    bool excludes = true;
    const char *list = options->region_select ? first_item(options->region_select, &excludes) : "";
    return excludes ? "" : list;
}

bool talp_options_select(const talp_options *options, const char *region) {
    if (!options->region_select)
        return true;
    bool excludes;
    const char *item = first_item(options->region_select, &excludes);
    while (*item) {
        size_t size = strcspn(item, ",");
        if (talp_options_item_selects(item, size, region))
            return !excludes;
        item += size + (item[size] == ',');
    }
    return excludes;
}
