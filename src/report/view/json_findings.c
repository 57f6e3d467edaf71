#include <stdlib.h>

#include "metrics/order.h"
#include "output/number.h"
#include "src/report/code/place.h"
#include "src/report/findings/findings.h"
#include "src/report/view/findings.h"

static const talp_place item = {.key = "item", .is_item = true};

static talp_place member(const char *key) {
    return (talp_place){.key = key};
}

static void put_integer(talp_document *document, const char *key, double value) {
    document->syntax->number(document, member(key), talp_format_integer(value).text);
}

static void put_text(talp_document *document, const char *key, const char *text) {
    if (text)
        document->syntax->text(document, member(key), text);
    else
        put_integer(document, key, NAN);
}

static void put_finding(talp_document *document, const talp_finding *finding) {
    document->syntax->open(document, item, TALP_SHAPE_OBJECT);
    put_text(document, "kind", finding->kind);
    put_text(document, "title", finding->title);
    put_integer(document, "gainTime", finding->gain_ns);
    put_text(document, "region", finding->region);
    put_text(document, "place", finding->place);
    put_integer(document, "rank", finding->rank);
    put_integer(document, "node", finding->node);
    put_text(document, "who", finding->who);
    put_text(document, "evidence", finding->evidence);
    put_text(document, "advice", finding->advice);
    document->syntax->close(document, item, TALP_SHAPE_OBJECT);
}

static void put_diagnosis(talp_document *document, const talp_diagnosis *diagnosis) {
    const talp_syntax *syntax = document->syntax;
    syntax->open(document, member("diagnosis"), TALP_SHAPE_OBJECT);
    put_text(document, "verdict", talp_verdict_names[diagnosis->verdict]);
    put_text(document, "summary", diagnosis->summary);
    put_text(document, "region", diagnosis->region);
    put_integer(document, "elapsedTime", diagnosis->elapsed_ns);
    syntax->open(document, member("findings"), TALP_SHAPE_LIST);
    for (size_t at = 0; at < diagnosis->finding_count; at++)
        put_finding(document, &diagnosis->findings[at]);
    syntax->close(document, member("findings"), TALP_SHAPE_LIST);
    syntax->open(document, member("caveats"), TALP_SHAPE_LIST);
    for (size_t at = 0; at < diagnosis->caveat_count; at++)
        syntax->text(document, item, diagnosis->caveats[at]);
    syntax->close(document, member("caveats"), TALP_SHAPE_LIST);
    syntax->close(document, member("diagnosis"), TALP_SHAPE_OBJECT);
}

static void put_place(talp_document *document, const talp_code_place *place) {
    const talp_syntax *syntax = document->syntax;
    syntax->open(document, item, TALP_SHAPE_OBJECT);
    put_text(document, "place", place->text);
    put_text(document, "note", place->shortfall);
    syntax->open(document, member("frames"), TALP_SHAPE_LIST);
    for (size_t at = 0; at < place->frame_count; at++) {
        const talp_source_frame *frame = &place->frames[at];
        syntax->open(document, item, TALP_SHAPE_OBJECT);
        put_text(document, "function", frame->function);
        put_text(document, "file", frame->file);
        put_integer(document, "line", frame->file ? (double)frame->line : NAN);
        syntax->close(document, item, TALP_SHAPE_OBJECT);
    }
    syntax->close(document, member("frames"), TALP_SHAPE_LIST);
    syntax->close(document, item, TALP_SHAPE_OBJECT);
}

/* One for each row, in the order in which the report lists the table. */
static void put_places(talp_document *document, const talp_run *run, talp_table_id table) {
    size_t *order = talp_allocated(talp_order_rows(run->profile, table));
    document->syntax->open(document, member(talp_tables[table].name), TALP_SHAPE_LIST);
    for (size_t at = 0; at < talp_profile_count(run->profile, table); at++) {
        talp_row row;
        talp_profile_get(run->profile, table, order[at], &row);
        talp_code_place place = talp_place_of(run, table, &row);
        put_place(document, &place);
        talp_code_place_free(&place);
    }
    document->syntax->close(document, member(talp_tables[table].name), TALP_SHAPE_LIST);
    free(order);
}

void talp_put_findings(talp_document *document, const talp_run *run,
                       const talp_selection *selection) {
    talp_diagnosis diagnosis = talp_diagnose(run, selection);
    put_diagnosis(document, &diagnosis);
    talp_diagnosis_free(&diagnosis);
    document->syntax->open(document, member("places"), TALP_SHAPE_OBJECT);
    put_places(document, run, TALP_T_CALL_SITES);
    put_places(document, run, TALP_T_CONSTRUCTS);
    put_places(document, run, TALP_T_CRASHES);
    document->syntax->close(document, member("places"), TALP_SHAPE_OBJECT);
}
