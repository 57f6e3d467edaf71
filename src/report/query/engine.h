/* Runs a parsed query over .cali streams. Like the reader and the parser, it returns its errors. */
#ifndef TALP_QUERY_ENGINE_H
#define TALP_QUERY_ENGINE_H

#include "src/report/progress.h"
#include "src/report/query/groups.h"
#include "src/report/query/inputs.h"
#include "src/report/query/write.h"

/* What the query takes for records. */
typedef enum {
    TALP_QUERY_MEASUREMENTS,
    TALP_QUERY_GLOBALS,
    TALP_QUERY_ATTRIBUTES,
} talp_query_subject;

/* Set the first six, leave the rest zero, and open it. */
typedef struct {
    talp_catalog *catalog;
    const talp_calql *query;
    talp_query_subject subject;
    FILE *out;
    void (*note)(const char *text); /* is told what is no error but may surprise */
    talp_progress progress;

    talp_calql_error error;
    uint64_t bytes; /* of the streams that are done */
    talp_inputs inputs;
    talp_groups groups;
    talp_query_rows rows;
    talp_query_writer writer;
} talp_query_engine;

void talp_query_open(talp_query_engine *engine);

/* Formats that need neither groups nor an order are written as the records come. */
bool talp_query_read(talp_query_engine *engine, FILE *in, const char *name);

/* Checks the query's names against the files, and writes the rest of the result. */
bool talp_query_finish(talp_query_engine *engine);

void talp_query_close(talp_query_engine *engine);

/* Whether a query writes while it reads. */
bool talp_query_streams(const talp_calql *query);

#endif
