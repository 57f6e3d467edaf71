#include "src/options/words.h"

#include <string.h>

static const char spaces[] = " \t\r\n";

static bool is_letter_or_digit(char c) {
    unsigned char lower = (unsigned char)c | 0x20;
    return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || lower >= 0x80;
}

talp_flag_word talp_word_next(char **rest) {
    char *from = *rest + strspn(*rest, spaces);
    talp_flag_word word = {.text = *from ? from : NULL};
    char *to = from;
    char before = ' ';
    while (*from && !strchr(spaces, *from)) {
        bool opens = *from == '"' || (*from == '\'' && !is_letter_or_digit(before));
        char *closing = opens ? strchr(from + 1, *from) : NULL;
        before = *from++;
        if (closing) {
            memmove(to, from, (size_t)(closing - from));
            to += closing - from;
            from = closing + 1;
        } else {
            word.unclosed |= opens;
            *to++ = before;
        }
    }
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return word;
}
