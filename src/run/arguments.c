#include "src/run/arguments.h"

#include "src/options/flags.h"
#include "src/options/words.h"
#include "src/run/help.h"
#include "src/run/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noreturn)) static void refuse(const char *cause) {
    run_fail(RUN_BAD_USAGE, "%s (see talp-run --help)", cause);
}

/* A new string in which each `special` has become `replacement`. */
static char *replace(const char *text, char special, const char *replacement) {
    char *result = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&result, &size);
    for (; stream && *text; text++) {
        if (*text == special)
            fputs(replacement, stream);
        else
            fputc(*text, stream);
    }
    if (!stream || fclose(stream) != 0)
        run_fail(RUN_CANNOT_EXECUTE, "out of memory");
    return result;
}

/* One word of DLB_ARGS that carries `value`, which may be NULL, byte for byte. */
static char *flag_word(const char *name, const char *value) {
    int name_size = (int)strcspn(name, "=");
    if (!value)
        return run_format("%.*s", name_size, name);
    if (!strpbrk(value, " \t\r\n\"'"))
        return run_format("%.*s=%s", name_size, name, value);
    char *escaped = replace(value, '"', "\"'\"'\"");
    char *word = run_format("%.*s=\"%s\"", name_size, name, escaped);
    free(escaped);
    return word;
}

static void keep_complaint(void *context, const char *message) {
    run_append(context, "; ", message);
}

/* Remarks on a good flag are left for the library to make. */
static void add_flag(char **flags, const char *name, const char *value) {
    if (strcspn(name, " \t\r\n\"'") < strcspn(name, "="))
        refuse("the name of a flag has no spaces or quotes; pass each flag as its own argument");
    char *word = flag_word(name, value);
    char *complaints = NULL;
    talp_options options;
    talp_options_init(&options);
    if (!talp_options_parse(&options, word, keep_complaint, (void *)&complaints))
        refuse(complaints);
    talp_options_free(&options);
    run_append(flags, " ", word);
    free(complaints);
    free(word);
}

/* Whether the word after a flag without an = is the flag's value, rather than the program. */
static bool takes_next(char **words) {
    bool negated = false;
    const talp_flag *flag = talp_flag_find(words[0], &negated);
    if (!flag || negated || !words[1] || !talp_flag_takes(flag, words[1]))
        return false;
    bool takes_anything = flag->kind == TALP_VALUE_OPTIONAL && !flag->choices;
    return flag->kind == TALP_VALUE_REQUIRED || (words[2] && !takes_anything);
}

/* The path is made absolute, because a script may change directory before it starts the program. */
static void add_output(char **flags, const char *file) {
    if (!file || !*file || strncmp(file, "--", 2) == 0)
        refuse("-o needs a file name");
    char *here = file[0] == '/' ? NULL : getcwd(NULL, 0);
    char *path = replace(here ? here : "", '%', "%%");
    run_append(&path, "/", file);
    add_flag(flags, "--talp-output-file", path);
    free(path);
    free(here);
}

/* The user's DLB_ARGS, with the monitor on. The library will warn of any bad flag in it. */
static char *inherited_flags(void) {
    const char *inherited = getenv("DLB_ARGS");
    char *flags = run_format("%s", inherited ? inherited : "");
    char *copy = run_format("%s", flags);
    char *rest = copy;
    for (talp_flag_word word = talp_word_next(&rest); word.text; word = talp_word_next(&rest))
        if (word.unclosed) /* it would swallow the flags that follow */
            refuse("DLB_ARGS has a quote that is not closed");
    free(copy);
    talp_options options;
    talp_options_init(&options);
    talp_options_parse(&options, flags, NULL, NULL);
    if (!options.enabled)
        run_append(&flags, " ", "--talp");
    talp_options_free(&options);
    return flags;
}

static bool is_either(const char *word, const char *short_name, const char *long_name) {
    return strcmp(word, short_name) == 0 || strcmp(word, long_name) == 0;
}

static void answer_if_question(const char *word) {
    bool help = is_either(word, "-h", "--help");
    if (!help && !is_either(word, "-V", "--version"))
        return;
    if (run_is_first_rank()) {
        if (help)
            run_print_help();
        else
            puts("talp-run " TALP_VERSION_STRING);
    }
    if (fflush(stdout) != 0)
        run_fail(EXIT_FAILURE, "cannot write: %s", strerror(errno));
    exit(EXIT_SUCCESS);
}

run_arguments run_read_arguments(char **argv) {
    char *own = run_format("%s", "");
    bool has_output = false;
    char **word = argv[0] ? argv + 1 : argv;
    for (; *word && (*word)[0] == '-' && strcmp(*word, "--") != 0; word++) {
        answer_if_question(*word);
        const char *name = *word;
        const char *equals = strchr(name, '=');
        if (is_either(name, "-o", "--output")) {
            add_output(&own, *++word);
            has_output = true;
        } else if (strncmp(name, "--output=", 9) == 0 || strncmp(name, "-o=", 3) == 0) {
            add_output(&own, equals + 1);
            has_output = true;
        } else if (strcmp(name, "--gpu") == 0) {
            add_flag(&own, "--talp-gpu", NULL);
        } else if (is_either(name, "-n", "-np")) {
            refuse("the launcher starts the ranks: mpirun -n N talp-run PROGRAM");
        } else if (equals) {
            add_flag(&own, name, equals + 1);
        } else {
            add_flag(&own, name, takes_next(word) ? *++word : NULL);
        }
    }
    word += *word && strcmp(*word, "--") == 0;
    if (!*word)
        refuse("no program to run");

    char *flags = inherited_flags();
    run_append(&flags, " ", "--talp-print-summary");
    run_append(&flags, " ", has_output ? "--talp-summary=all" : "");
    run_append(&flags, " ", own);
    free(own);
    return (run_arguments){.flags = flags, .command = word};
}
