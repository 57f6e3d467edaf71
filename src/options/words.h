/* Splits a string of flags at white space. Quotes protect spaces, as in a shell, except that an
 * apostrophe after a letter or digit is an ordinary character (/home/o'brien). */
#ifndef TALP_OPTIONS_WORDS_H
#define TALP_OPTIONS_WORDS_H

#include <stdbool.h>

typedef struct {
    char *text;    /* NULL after the last word */
    bool unclosed; /* it has a quote that nothing closes */
} talp_flag_word;

/* Cuts the next word out of the string at `*rest`, in place, and moves `*rest` past it. */
talp_flag_word talp_word_next(char **rest);

#endif
