/* UTF-8 and display widths, whatever the application's locale is. */
#ifndef TALP_OUTPUT_UNICODE_H
#define TALP_OUTPUT_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint32_t code; /* the byte itself if it is not valid */
    size_t size;   /* in bytes, at least 1 */
    bool valid;
} talp_character;

/* The character that `text` begins with. */
talp_character talp_utf8_decode(const char *text);

/* Terminal columns of a printable character: 0, 1 or 2. */
size_t talp_unicode_width(uint32_t code);

static inline const char *talp_skip_byte_order_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

#endif
