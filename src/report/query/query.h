/* The command `talp-report query`. */
#ifndef TALP_QUERY_QUERY_H
#define TALP_QUERY_QUERY_H

/* `argv[0]` is the word "query". Prints its own errors, and returns the exit status. */
int talp_query_main(int argc, char **argv);

#endif
