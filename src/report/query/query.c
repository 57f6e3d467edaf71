#include "src/report/query/query.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/escape.h"
#include "output/file.h"
#include "output/spelling.h"
#include "src/report/query/engine.h"

static const char help[] =
    "Usage: talp-report query [OPTION]... [FILE]...\n"
    "\n"
    "Filters, aggregates and prints the records of .cali files, talp's and Caliper's.\n"
    "Without a FILE, or with -, it reads standard input.\n"
    "\n"
    "  -q, --query QUERY   a query in CalQL\n"
    "  -t, --table         print a table\n"
    "  -T, --tree          print the records under their region paths\n"
    "  -j, --json          print a JSON array\n"
    "  -e, --expand        print a line of key=value pairs for each record\n"
    "  -G, --list-globals  query each file's run metadata instead of its records\n"
    "  --list-attributes   query the files' attributes instead of their records\n"
    "  -o, --output FILE   write to FILE\n"
    "  -h, --help          show this help\n"
    "\n"
    "A query has any of these clauses:\n"
    "  select *, path, ATTRIBUTE, count(), sum(ATTRIBUTE) as NAME unit UNIT, ...\n"
    "         also min, max, avg, percent_total, inclusive_sum and\n"
    "         inclusive_percent_total\n"
    "  where ATTRIBUTE, ATTRIBUTE=VALUE, not ATTRIBUTE<VALUE, ...\n"
    "  group by path, ATTRIBUTE, ...\n"
    "  order by NAME asc, NAME desc, ...\n"
    "  format table, tree, json, json-split, expand or cali (the default)\n"
    "\n"
    "Example:\n"
    "  talp-report query -T -q 'select sum(time.duration) group by path' trace.cali\n"
    "\n"
    "Exit status: 0, or 2 for bad input. See 'man talp-report'.\n";

enum { LIST_ATTRIBUTES = 256 };

static const struct option options[] = {
    {"query", required_argument, NULL, 'q'},
    {"table", no_argument, NULL, 't'},
    {"tree", no_argument, NULL, 'T'},
    {"json", no_argument, NULL, 'j'},
    {"expand", no_argument, NULL, 'e'},
    {"list-globals", no_argument, NULL, 'G'},
    {"output", required_argument, NULL, 'o'},
    {"list-attributes", no_argument, NULL, LIST_ATTRIBUTES},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct {
    const char *query;
    const char *output;
    talp_calql_format format; /* TALP_CALQL_CALI leaves it to the query */
    talp_query_subject subject;
    bool help;
    char **paths;
    int path_count;
} request;

static bool fail_option(const char *word, talp_problem *problem) {
    if (strncmp(word, "--", 2) != 0)
        return talp_fail(problem, "unknown option '-%c'; try query --help", optopt);
    char *name = talp_allocated(strndup(word + 2, strcspn(word + 2, "=")));
    talp_spelling spelling = {.word = name};
    for (const struct option *known = options; known->name; known++)
        talp_spelling_offer(&spelling, known->name);
    free(name);
    return talp_fail(problem, "unknown option '%s'; did you mean '--%s'?", word, spelling.nearest);
}

static bool set_format(request *asked, talp_calql_format format, talp_problem *problem) {
    if (asked->format != TALP_CALQL_CALI && asked->format != format)
        return talp_fail(problem, "choose one of --table, --tree, --json and --expand");
    asked->format = format;
    return true;
}

static bool set_option(request *asked, int code, const char *word, talp_problem *problem) {
    switch (code) {
    case 'q':
        if (asked->query)
            return talp_fail(problem, "there can be only one query");
        asked->query = optarg;
        return true;
    case 'o':
        asked->output = optarg;
        return true;
    case 'h':
        asked->help = true;
        return true;
    case 'G':
    case LIST_ATTRIBUTES:
        asked->subject = code == 'G' ? TALP_QUERY_GLOBALS : TALP_QUERY_ATTRIBUTES;
        return true;
    case 't':
        return set_format(asked, TALP_CALQL_TABLE, problem);
    case 'T':
        return set_format(asked, TALP_CALQL_TREE, problem);
    case 'j':
        return set_format(asked, TALP_CALQL_JSON, problem);
    case 'e':
        return set_format(asked, TALP_CALQL_EXPAND, problem);
    case ':':
        return talp_fail(problem, "%s needs a value", word);
    default:
        return fail_option(word, problem);
    }
}

static bool parse_options(int argc, char **argv, request *asked, talp_problem *problem) {
    static char *standard_input[] = {"-"};
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, ":q:tTjeGo:h", options, NULL)) != -1;)
        if (!set_option(asked, code, argv[optind - 1], problem))
            return false;
    asked->query = asked->query ? asked->query : "";
    asked->paths = optind < argc ? argv + optind : standard_input;
    asked->path_count = optind < argc ? argc - optind : 1;
    if (optind == argc && !asked->help && isatty(STDIN_FILENO))
        return talp_fail(problem, "name a .cali file to read; try query --help");
    return true;
}

/* Shows the query's line with a caret under the fault. */
static void complain(const char *query, const talp_calql_error *error) {
    if (error->offset == SIZE_MAX) {
        talp_complain(error->problem.text);
        return;
    }
    size_t line = 1;
    size_t column = 1;
    const char *start = query;
    for (const char *at = query; at < query + error->offset; at++) {
        column += ((unsigned char)*at & 0xC0) != 0x80;
        if (*at == '\n') {
            line++;
            column = 1;
            start = at + 1;
        }
    }
    char *message =
        strchr(query, '\n')
            ? talp_printed("query, line %zu, column %zu: %s", line, column, error->problem.text)
            : talp_printed("query, column %zu: %s", column, error->problem.text);
    talp_complain(message);
    free(message);

    size_t before = (size_t)(query + error->offset - start);
    char *shown = talp_allocated(strndup(start, before + strcspn(start + before, "\r\n")));
    fputs("  ", stderr);
    talp_put_terminal(stderr, shown);
    shown[before] = '\0';
    fprintf(stderr, "\n  %*s^\n", (int)talp_terminal_width(shown), "");
    free(shown);
}

/* 0 if some file's size is unknown. */
static uint64_t total_size(const request *asked) {
    uint64_t total = 0;
    for (int at = 0; at < asked->path_count; at++) {
        struct stat status;
        const char *path = asked->paths[at];
        if ((strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) != 0 ||
            !S_ISREG(status.st_mode))
            return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}

static bool read_path(talp_query_engine *engine, const char *path) {
    if (strcmp(path, "-") == 0)
        return talp_query_read(engine, stdin, "standard input");
    FILE *in = fopen(path, "r");
    if (!in)
        return talp_fail_at(&engine->error.problem, path, 0, "%s", strerror(errno));
    bool good = talp_query_read(engine, in, path);
    fclose(in);
    return good;
}

static bool run(const request *asked, talp_query_engine *engine) {
    /* No progress line while records stream to the terminal. */
    if (asked->output || !talp_query_streams(engine->query) || !isatty(STDOUT_FILENO))
        engine->progress = talp_progress_start("Reading", "bytes", total_size(asked));
    talp_query_open(engine);
    bool good = true;
    for (int at = 0; good && at < asked->path_count; at++)
        good = read_path(engine, asked->paths[at]);
    good = good && talp_query_finish(engine);
    talp_progress_clear(&engine->progress);
    talp_query_close(engine);
    return good;
}

static bool run_to_file(const request *asked, talp_query_engine *engine) {
    talp_file file;
    if (talp_file_open(&file, asked->output)) {
        engine->out = file.stream;
        bool good = run(asked, engine);
        if (!good)
            file.error = ECANCELED;
        if (talp_file_commit(&file) || !good)
            return good;
    }
    return talp_calql_fail(&engine->error, SIZE_MAX, "cannot write %s: %s", asked->output,
                           talp_file_cause(file.error));
}

static bool answer(const request *asked, talp_calql_error *error) {
    talp_catalog catalog;
    talp_calql query;
    talp_catalog_open(&catalog);
    bool good = talp_calql_parse(asked->query, &catalog, &query, error);
    if (good) {
        if (asked->format != TALP_CALQL_CALI)
            query.format = asked->format;
        /* A .cali file cannot have attributes for its records. */
        if (asked->subject == TALP_QUERY_ATTRIBUTES && query.format == TALP_CALQL_CALI)
            query.format = TALP_CALQL_TABLE;
        talp_query_engine engine = {.catalog = &catalog,
                                    .query = &query,
                                    .subject = asked->subject,
                                    .out = stdout,
                                    .note = talp_complain};
        good = asked->output ? run_to_file(asked, &engine) : run(asked, &engine);
        *error = engine.error;
    }
    talp_calql_free(&query);
    talp_catalog_close(&catalog);
    return good;
}

int talp_query_main(int argc, char **argv) {
    request asked = {0};
    talp_calql_error error = {.offset = SIZE_MAX};
    bool good = parse_options(argc, argv, &asked, &error.problem);
    if (good && asked.help)
        fputs(help, stdout);
    else if (good)
        good = answer(&asked, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && good)
        good = talp_fail(&error.problem, "cannot write the result: %s", strerror(errno));
    if (!good)
        complain(asked.query, &error);
    return good ? TALP_EXIT_OK : TALP_EXIT_BAD_INPUT;
}
