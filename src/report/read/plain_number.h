/* Numbers as talp and DLB write nearly all of theirs. A large report has tens of millions, and
 * strtod alone would take longer over them than all the rest of reading. */
#ifndef TALP_REPORT_READ_PLAIN_NUMBER_H
#define TALP_REPORT_READ_PLAIN_NUMBER_H

#include <stddef.h>
#include <stdint.h>

#include "output/number.h"

static inline bool talp_is_digit(char character) {
    return (unsigned char)(character - '0') < 10;
}

/* Reads the -12 or 0.25 that a text begins with, and returns its end; NULL if there is none, or it
 * is too long. The value holds only if what follows is no part of a number, as an exponent is. */
static inline const char *talp_read_plain_number(const char *text, double *value) {
    enum { DIGITS_IN_64_BITS = 19 };
    const char *digits = text + (*text == '-');
    const char *end = digits;
    uint64_t whole = 0;
    for (; talp_is_digit(*end); end++)
        whole = 10 * whole + (unsigned char)(*end - '0');
    if (end == digits || end - digits > (*digits == '0' ? 1 : DIGITS_IN_64_BITS))
        return NULL;
    *value = digits == text ? (double)whole : -(double)whole;
    if (*end == '.' && talp_is_digit(end[1])) {
        for (end++; talp_is_digit(*end);)
            end++;
        *value = talp_read_real(text, NULL);
    }
    return end;
}

#endif
