#include "src/report/read/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/read/plain_number.h"

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 63 };

static size_t group_mark_size(const char *text) {
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t at = 0; at < sizeof marks / sizeof *marks; at++)
        if (strncmp(text, marks[at], strlen(marks[at])) == 0)
            return strlen(marks[at]);
    return 0;
}

/* Drops the marks from the 1,234,567 that a number begins with. Returns how many there were. */
static int ungroup(char *number) {
    size_t leading = strspn(number, DIGITS);
    if (leading < 1 || leading > 3 || number[0] == '0')
        return 0;
    char *mark = number + leading;
    char first = *mark;
    int count = 0;
    for (size_t size = group_mark_size(mark);
         size && *mark == first && strspn(mark + size, DIGITS) == 3; size = group_mark_size(mark)) {
        memmove(mark, mark + size, strlen(mark + size) + 1);
        mark += 3;
        count++;
    }
    return count;
}

static talp_cell_number parse_any(const char *cell, bool whole) {
    talp_cell_number result = {.value = NAN};
    cell += strspn(cell, " ");
    size_t length = strlen(cell);
    while (length && cell[length - 1] == ' ')
        length--;
    if (!length)
        return result;
    result.fault = "is not a number";
    if (length > LONGEST_NUMBER)
        return result;
    char number[LONGEST_NUMBER + 1];
    memcpy(number, cell, length);
    number[length] = '\0';

    char *digits = number + (number[0] == '-');
    size_t leading = strspn(digits, DIGITS);
    if (whole && leading >= 1 && leading <= 3 && digits[0] != '0' &&
        (strcmp(digits + leading, ".000") == 0 || strcmp(digits + leading, ",000") == 0)) {
        result.fault = "may have three decimals or a thousands separator; save numbers without "
                       "either";
        return result;
    }
    /* With a fraction, a lone point or comma is the decimal mark. */
    bool exponent = strpbrk(digits, "eE") != NULL;
    const char *mark = strpbrk(digits, ".,");
    if (!exponent && (whole || !mark || mark != digits + leading || strpbrk(mark + 1, ".,")))
        ungroup(digits);
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';

    char *end = NULL;
    double value = strtod(number, &end);
    if (end == number || strspn(number, DIGITS "+-.eE") < (size_t)(end - number))
        return result;
    if (*end != '.' && *end != ',')
        end += group_mark_size(end);
    bool percent = !whole && *end == '%';
    if (end[percent])
        return result;
    double decimals = (double)strcspn(digits, "eE") - 2;
    return (talp_cell_number){.value = percent ? value / 100 : value,
                              .rounded =
                                  whole && exponent && value >= pow(10, fmax(decimals, 0) + 1)};
}

talp_cell_number talp_parse_cell(const char *cell, bool whole) {
    double value = 0;
    const char *end = talp_read_plain_number(cell, &value);
    /* In a whole number, a point may group the thousands. */
    bool is_plain = end && !*end && end - cell <= LONGEST_NUMBER && !(whole && strchr(cell, '.'));
    return is_plain ? (talp_cell_number){.value = value} : parse_any(cell, whole);
}
