/* talp-run's command line. */
#ifndef TALP_RUN_ARGUMENTS_H
#define TALP_RUN_ARGUMENTS_H

typedef struct {
    char *flags;    /* the program's DLB_ARGS; the caller frees it */
    char **command; /* the program and its arguments */
} run_arguments;

/* Ends the process on --help, --version and bad usage. */
run_arguments run_read_arguments(char **argv);

#endif
