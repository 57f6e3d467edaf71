#include "output/report.h"
#include "src/options/flags.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MPI = TALP_MEASURE_MPI,
    OPENMP = TALP_MEASURE_OPENMP,
    COUNTERS = TALP_MEASURE_COUNTERS,
    GPU = TALP_MEASURE_GPU,
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The outcome of the latest parse(). */
static talp_options options;
static int complaints;
static char complaint[1024];

static void keep(void *context, const char *message) {
    (void)context;
    complaints++;
    snprintf(complaint, sizeof complaint, "%s", message);
}

static bool parse(const char *flags) {
    talp_options_free(&options);
    talp_options_init(&options);
    complaints = 0;
    complaint[0] = '\0';
    return talp_options_parse(&options, flags, keep, NULL);
}

static void check(bool holds, const char *flags) {
    if (!holds)
        fprintf(stderr, "wrong for: %s\n  complaint: %s\n", flags, complaint);
    CU_ASSERT(holds);
}

static bool has_defaults(void) {
    return !options.enabled && options.measure == (MPI | OPENMP) &&
           options.records == TALP_RECORDS_POP && !options.print_summary && !options.output_file &&
           !options.region_select && !options.partial_output && !options.quiet && !options.silent &&
           options.cpus == 0 && !options.papi_events && options.finalize_timeout_s == 0 &&
           options.snapshot_s < 0 && !options.external_profiler && !options.trace_dir &&
           options.trace_limit_mb == 1024;
}

static void no_flags_leave_the_defaults(void) {
    CU_ASSERT(parse(NULL) && has_defaults());
    CU_ASSERT(parse(" \t\r\n") && has_defaults());
}

static void what_is_measured(void) {
    static const struct {
        const char *flags;
        unsigned measure; /* 0: off */
    } cases[] = {
        {"--talp", MPI | OPENMP},
        {"--talp=true", MPI | OPENMP},
        {"--talp=YES", MPI | OPENMP},
        {"--talp=1", MPI | OPENMP},
        {"--talp=default", MPI | OPENMP},
        {"--talp=default,hwc", MPI | OPENMP | COUNTERS},
        {"--talp=mpi", MPI},
        {"--talp mpi", MPI},
        {"--talp=MPI:omp", MPI | OPENMP},
        {"--talp=openmp,papi", OPENMP | COUNTERS},
        {"--talp=mpi:cuda", MPI | GPU},
        {"--talp=mpi --talp", MPI | OPENMP},
        {"--talp=mpi --ompt", MPI},
        {"--talp --ompt --talp-openmp", MPI | OPENMP},
        {"--talp-openmp --talp=mpi", MPI | OPENMP},
        {"--no-ompt --talp", MPI},
        {"--talp --ompt=no --talp-openmp", MPI},
        {"--talp --no-ompt --ompt", MPI | OPENMP},
        {"--talp-openmp=no --talp", MPI},
        {"--talp-papi --talp", MPI | OPENMP | COUNTERS},
        {"--talp-papi-events=PAPI_L1_DCM --talp=mpi", MPI | COUNTERS},
        {"--talp --talp-papi --no-talp-papi", MPI | OPENMP},
        {"--talp-papi --talp-openmp", 0},
        {"--talp --no-talp", 0},
        {"--talp --talp=none", 0},
        {"--talp --talp=False", 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check(parse(cases[i].flags) && complaints == 0 &&
                  (options.enabled ? options.measure : 0) == cases[i].measure,
              cases[i].flags);
}

static void record_types(void) {
    static const struct {
        const char *flags;
        unsigned records;
    } cases[] = {
        {"--talp-summary=all", TALP_RECORDS_ALL},
        {"--talp-summary all", TALP_RECORDS_ALL},
        {"--talp-summary=app", TALP_RECORDS_POP},
        {"--talp-summary=node --talp-summary", TALP_RECORDS_POP},
        {"--talp-summary=pop-metrics:process", TALP_RECORDS_POP | TALP_RECORDS_PROCESS},
        {"--talp-summary='node, process'", TALP_RECORDS_NODE | TALP_RECORDS_PROCESS},
        {"--talp-summary=pop-raw:node", TALP_RECORDS_NODE},
        {"--talp-summary=none", 0},
        {"--no-talp-summary", 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check(parse(cases[i].flags) && options.records == cases[i].records, cases[i].flags);
}

static void file_names_as_people_type_them(void) {
    static const char *const cases[][2] = {
        {"--talp-output-file t.json --quiet", "t.json"},
        {"--quiet\t--talp-output-file=T.JSON\r\n", "T.JSON"},
        {"--talp-output-file=\"my run.json\" --quiet", "my run.json"},
        {"--talp-output-file 'my run.json' --quiet", "my run.json"},
        {"\"--talp-output-file=my run.json\" --quiet", "my run.json"},
        {"--talp-output-file=out/'a b'/\"it's\".csv --quiet", "out/a b/it's.csv"},
        {"--talp-output-file=/home/o'brien/t --shm-key=o'brien --quiet", "/home/o'brien/t"},
        {"--talp-output-file=a=b\\c%n --quiet", "a=b\\c%n"},
        {"--talp-output-file=a --talp-output-file=b --quiet", "b"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check(parse(cases[i][0]) && options.quiet && options.output_file &&
                  strcmp(options.output_file, cases[i][1]) == 0,
              cases[i][0]);
    CU_ASSERT(parse("--talp-output-file=a --talp-output-file=") && has_defaults());
}

static void every_member_has_its_flag(void) {
    CU_ASSERT(parse("--talp-cpus 8 --talp-finalize-timeout=2.5 --talp-snapshot .25 --talp-trace d "
                    "--talp-trace-limit=1e2 --talp-papi-events=A,perf::B --silent"));
    ASSERT_EXACT(options.cpus, 8);
    ASSERT_EXACT(options.finalize_timeout_s, 2.5);
    ASSERT_EXACT(options.snapshot_s, 0.25);
    ASSERT_EXACT(options.trace_limit_mb, 100);
    CU_ASSERT_STRING_EQUAL(options.trace_dir, "d");
    CU_ASSERT_STRING_EQUAL(options.papi_events, "A,perf::B");
    CU_ASSERT(options.silent && !options.quiet);
    CU_ASSERT(parse("--talp-print-summary") && options.print_summary);
    CU_ASSERT(parse("--talp-partial-output") && options.partial_output);
    CU_ASSERT(parse("--talp-external-profiler=TRUE") && options.external_profiler);
}

static void a_bad_flag_gets_one_message_and_changes_nothing(void) {
    static const char *const cases[][2] = {
        {"--talp-sumary=all", "unknown flag --talp-sumary; the nearest is --talp-summary"},
        {"--talp-outptu-file t.json", "the nearest is --talp-output-file"},
        {"--output-file=t.json", "the nearest is --talp-output-file"},
        {"--talp_summary", "the nearest is --talp-summary"},
        {"--no-omp", "the nearest is --no-ompt"},
        {"--TALP", "the nearest is --talp"},
        {"-talp", "the nearest is --talp"},
        {"talp", "the nearest is --talp"},
        {"--shm-key=my run.json", "'run.json' is not a flag; put quotes"},
        {"--talp=opnmp", "no value 'opnmp'; the nearest is 'openmp'"},
        {"--talp=", "--talp takes a list"},
        {"--talp-summary=proces", "the nearest is 'process'"},
        {"--talp-model=hybrid", "no value 'hybrid'"},
        {"--quiet=maybe", "--quiet takes yes or no, not 'maybe'"},
        {"--no-quiet=no", "--no-quiet takes no value"},
        {"--talp-output-file --no-quiet", "write --talp-output-file=FILE"},
        {"--no-talp-trace", "write --talp-trace=DIR"},
        {"--talp-output-file=\"t.json", "not closed"},
        {"--talp-cpus=0", "whole number"},
        {"--talp-cpus=2.5", "whole number"},
        {"--talp-cpus=4294967297", "whole number"},
        {"--talp-snapshot=0,5", "such as 30 or 0.5, not '0,5'"},
        {"--talp-snapshot -1", "not '-1'"},
        {"--talp-snapshot=10m", "without a unit"},
        {"--talp-snapshot=nan", "not 'nan'"},
        {"--talp-snapshot=1e999", "not '1e999'"},
        {"--talp-finalize-timeout=0", "above 0"},
        {"--talp-trace-limit=", "above 0"},
        {"--lewi --lewi-mpi-calls all --no-barrier --drom=1",
         "--lewi, --lewi-mpi-calls, --no-barrier, --drom: for DLB's other modules"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        errno = EDOM;
        bool good = parse(cases[i][0]);
        check(errno == EDOM && !good && complaints == 1 && strstr(complaint, cases[i][1]) &&
                  has_defaults(),
              cases[i][0]);
    }
}

static void the_rest_applies_around_a_mistake(void) {
    CU_ASSERT(!parse("--bogus --talp=mpi:bogus --talp-cpus=x --quiet"));
    CU_ASSERT(complaints == 3 && options.enabled && options.measure == MPI && options.quiet);
    CU_ASSERT(!parse("--talp -quiet") && options.enabled && strstr(complaint, "is --quiet"));
    CU_ASSERT(!parse("--talp stray") && options.enabled && strstr(complaint, "not a flag"));
}

static void flags_without_effect_are_accepted(void) {
    CU_ASSERT(parse("--shm-key k --shm-size-multiplier=4 --talp-regions-per-proc=9 --verbose "
                    "--verbose=talp:api --talp-model=hybrid-v2 --plugin=cupti"));
    CU_ASSERT(complaints == 0 && has_defaults());
    CU_ASSERT(parse("--talp-model=hybrid-v1") && strstr(complaint, "follow hybrid-v2"));
}

static void a_second_string_wins_only_where_it_speaks(void) {
    parse("--talp=mpi --talp-papi --talp-output-file=a --talp-cpus=2");
    CU_ASSERT(talp_options_parse(&options, "--talp --talp-output-file=b", NULL, NULL));
    CU_ASSERT(options.measure == (MPI | OPENMP | COUNTERS) && options.cpus == 2);
    CU_ASSERT_STRING_EQUAL(options.output_file, "b");
}

static void regions_are_selected(void) {
    static const char *const regions[] = {"Global", "a", "ab", "A", "my b", "x::y"};
    static const char *const cases[][2] = {
        {"", "yyyyyy"},
        {"all", "yyyyyy"},
        {"include:all", "yyyyyy"},
        {"exclude:all", "nnnnnn"},
        {"a", "nynnnn"},
        {"include:GLOBAL,ab", "ynynnn"},
        {"exclude:global,a,", "nnyyyy"},
        {"'A, my b ,x::y'", "nnnyyy"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char flags[80];
        snprintf(flags, sizeof flags, "--talp-region-select=%s", cases[i][0]);
        CU_ASSERT(parse(flags));
        for (size_t r = 0; r < COUNT(regions); r++)
            check(talp_options_select(&options, regions[r]) == (cases[i][1][r] == 'y'), flags);
    }
}

static void long_values_stay_whole(void) {
    char name[5001] = "";
    char flags[5100];
    memset(name, 'n', sizeof name - 1);
    snprintf(flags, sizeof flags, "--talp-region-select=%s", name);
    CU_ASSERT(parse(flags) && talp_options_select(&options, name));
    name[sizeof name - 2] = 'm';
    CU_ASSERT(!talp_options_select(&options, name));
}

static void noise_is_refused_only_with_a_message(void) {
    static const char *const pieces[] = {"--", "no-", "=",  " ",   " ",  "\"",  "'",
                                         ":",  ",",   "%n", "mpi", "1.", "\xff"};
    size_t flag_count = 0;
    while (talp_flags[flag_count].name)
        flag_count++;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char flags[1024] = "--";
        for (uint64_t left = unit_random(&seed, 12); left > 0; left--) {
            size_t used = strlen(flags);
            snprintf(flags + used, sizeof flags - used, "%s",
                     unit_random(&seed, 4) ? pieces[unit_random(&seed, COUNT(pieces))]
                                           : talp_flags[unit_random(&seed, flag_count)].name);
        }
        bool good = parse(flags);
        check(good == (complaints == 0), flags);
    }
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(no_flags_leave_the_defaults),
    UNIT_TEST(what_is_measured),
    UNIT_TEST(record_types),
    UNIT_TEST(file_names_as_people_type_them),
    UNIT_TEST(every_member_has_its_flag),
    UNIT_TEST(a_bad_flag_gets_one_message_and_changes_nothing),
    UNIT_TEST(the_rest_applies_around_a_mistake),
    UNIT_TEST(flags_without_effect_are_accepted),
    UNIT_TEST(a_second_string_wins_only_where_it_speaks),
    UNIT_TEST(regions_are_selected),
    UNIT_TEST(long_values_stay_whole),
    UNIT_TEST(noise_is_refused_only_with_a_message),
    CU_TEST_INFO_NULL,
};
