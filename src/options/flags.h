/* The table of flags. The parser, `talp-run --help`, the man page and the manual follow it. */
#ifndef TALP_OPTIONS_FLAGS_H
#define TALP_OPTIONS_FLAGS_H

#include "src/options/options.h"

#include <stddef.h>

typedef struct talp_flag talp_flag;

/* One use of a flag. */
typedef struct {
    talp_options *options;
    const talp_flag *flag;
    const char *value; /* "yes" for a bare --x, "no" for --no-x */
    talp_complaint *complain;
    void *context;
} talp_flag_use;

typedef enum {
    TALP_VALUE_YES_NO,   /* --x, --no-x, --x=yes */
    TALP_VALUE_OPTIONAL, /* the same, or --x=VALUE */
    TALP_VALUE_REQUIRED,
} talp_value_kind;

typedef struct {
    const char *word;
    unsigned bits;
    const char *remark; /* said to whoever chooses it, or NULL */
} talp_choice;

struct talp_flag {
    const char *name;    /* without the dashes */
    const char *section; /* the heading that begins with this flag, or NULL */
    talp_value_kind kind;
    const char *value_name;
    const char *initial; /* the default, as one would type it, or NULL */
    const char *help;
    bool (*set)(const talp_flag_use *use); /* complains, and gives false, on a bad value */
    size_t member;                         /* of talp_options, where `set` serves several flags */
    unsigned bits;                         /* what "yes" stands for */
    const talp_choice *choices;            /* ends with a NULL word */
};

/* Ends with a NULL name. */
extern const talp_flag talp_flags[];

/* The flag that a word such as --x, --x=v or --no-x names, or NULL. */
const talp_flag *talp_flag_find(const char *word, bool *negated);

/* Whether `word`, after the flag and a space, is its value. Where a value is optional, only a valid
 * one is, so that a stray word cannot undo the flag before it. */
bool talp_flag_takes(const talp_flag *flag, const char *word);

/* Whether this is a flag of DLB's other modules. */
bool talp_flag_is_foreign(const char *word);

#endif
