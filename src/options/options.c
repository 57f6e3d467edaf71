#include "src/options/options.h"

#include "output/spelling.h"
#include "src/options/values.h"
#include "src/options/words.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The length of a flag's name as typed, as far as messages show it. */
static int name_length(const char *word) {
    size_t length = strcspn(word, "=");
    return length < 80 ? (int)length : 80;
}

static void complain_of_unknown(const talp_flag_use *use, const char *word) {
    const char *name = word + strspn(word, "-");
    bool negated = strncmp(name, "no-", 3) == 0;
    name += negated ? 3 : 0;
    char typed[96];
    char prefixed[96];
    snprintf(typed, sizeof typed, "%.*s", name_length(name), name);
    snprintf(prefixed, sizeof prefixed, "talp-%.*s", name_length(name), name);
    talp_spelling as_typed = {.word = typed};
    talp_spelling as_prefixed = {.word = prefixed};
    for (const talp_flag *flag = talp_flags; flag->name; flag++) {
        talp_spelling_offer(&as_typed, flag->name);
        talp_spelling_offer(&as_prefixed, flag->name);
    }
    const talp_spelling *best = as_prefixed.distance < as_typed.distance ? &as_prefixed : &as_typed;
    if (word[0] != '-' && best->distance > 0)
        talp_flag_complain(use, "'%.200s' is not a flag; put quotes around a value with spaces",
                           word);
    else
        talp_flag_complain(use, "unknown flag %.*s; the nearest is --%s%s", name_length(word), word,
                           negated ? "no-" : "", best->nearest);
}

/* `value` is what followed the flag's = or space, or NULL. */
static bool apply(talp_flag_use use, const char *word, const char *value) {
    bool negated = false;
    use.flag = talp_flag_find(word, &negated);
    if (!use.flag) {
        complain_of_unknown(&use, word);
        return false;
    }
    if (use.flag->kind == TALP_VALUE_REQUIRED && (negated || !value)) {
        talp_flag_complain(&use, "%.*s: write --%s=%s", name_length(word), word, use.flag->name,
                           use.flag->value_name);
        return false;
    }
    if (negated && value) {
        talp_flag_complain(&use, "--no-%s takes no value; write --%s=%.200s or --no-%s",
                           use.flag->name, use.flag->name, value, use.flag->name);
        return false;
    }
    const char *bare = negated ? "no" : "yes";
    use.value = value ? value : bare;
    return use.flag->set(&use);
}

/* Whether a word that follows a flag without an = is its value. That of an unknown flag goes with
 * it, to spare a second message. */
static bool is_value(const char *flag_word, const char *word) {
    bool negated = false;
    const talp_flag *flag = talp_flag_find(flag_word, &negated);
    if (!word || flag_word[0] != '-' || negated)
        return false;
    return flag ? talp_flag_takes(flag, word) : word[0] != '-';
}

static bool parse_words(talp_flag_use use, char *rest) {
    bool good = true;
    char foreign[400] = "";
    talp_flag_word next = talp_word_next(&rest);
    while (next.text) {
        talp_flag_word word = next;
        next = talp_word_next(&rest);
        const char *equals = strchr(word.text, '=');
        const char *value = equals ? equals + 1 : NULL;
        if (!value && is_value(word.text, next.text)) {
            value = next.text;
            word.unclosed |= next.unclosed;
            next = talp_word_next(&rest);
        }
        if (word.unclosed) {
            talp_flag_complain(&use, "%.*s has a quote that is not closed", name_length(word.text),
                               word.text);
            good = false;
        } else if (talp_flag_is_foreign(word.text)) {
            size_t used = strlen(foreign);
            snprintf(foreign + used, sizeof foreign - used, "%s%.*s", used ? ", " : "",
                     name_length(word.text), word.text);
        } else {
            good &= apply(use, word.text, value);
        }
    }
    if (!foreign[0] || use.options->beside_dlb)
        return good;
    talp_flag_complain(&use, "%s: for DLB's other modules, which talp does not have", foreign);
    return false;
}

void talp_options_init(talp_options *options) {
    int saved_errno = errno;
    *options = (talp_options){.measure = TALP_MEASURE_MPI | TALP_MEASURE_OPENMP, .snapshot_s = -1};
    for (const talp_flag *flag = talp_flags; flag->name; flag++)
        if (flag->initial && flag->set != talp_set_text) /* texts start as NULL */
            flag->set(&(talp_flag_use){.options = options, .flag = flag, .value = flag->initial});
    errno = saved_errno;
}

bool talp_options_parse(talp_options *options, const char *flags, talp_complaint *complain,
                        void *context) {
    if (!flags)
        return true;
    int saved_errno = errno;
    talp_flag_use use = {.options = options, .complain = complain, .context = context};
    char *copy = strdup(flags);
    if (!copy)
        talp_flag_complain(&use, "there is no memory to read the flags");
    bool good = copy && parse_words(use, copy);
    free(copy);
    errno = saved_errno;
    return good;
}

void talp_options_free(talp_options *options) {
    free((void *)options->output_file);
    free((void *)options->region_select);
    free((void *)options->papi_events);
    free((void *)options->trace_dir);
    free((void *)options->shm_key);
    options->output_file = options->region_select = NULL;
    options->papi_events = options->trace_dir = options->shm_key = NULL;
}
