#include "src/report/trace/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"

typedef struct {
    FILE *out;
    double from;
    double to;
    uint64_t arrows;
} timeline;

/* In whole nanoseconds, so that rounding cannot make neighbours overlap. */
static int64_t whole_ns(const timeline *line, double time) {
    return (int64_t)fmin(fmin(fmax(time, line->from), line->to), 4e18);
}

static void put_microseconds(FILE *out, const char *key, int64_t ns) {
    fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

/* Perfetto gives pid 0 and tid 0 to the idle task, so a rank is process rank + 1. */
static void begin_event(FILE *out, char phase, const char *name, int rank, uint64_t thread) {
    fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu64 ",\"name\":", phase, rank + 1,
            thread ? thread + TALP_TRACE_MAX_WORLD_SIZE : (uint64_t)rank + 1);
    talp_put_json(out, name);
}

static void put_region(void *context, int rank, const talp_place_times *place, double end) {
    const timeline *line = context;
    if (end < line->from || place->entered > line->to)
        return;
    begin_event(line->out, 'X', place->name, rank, 0);
    put_microseconds(line->out, "ts", whole_ns(line, place->entered));
    put_microseconds(line->out, "dur", whole_ns(line, end) - whole_ns(line, place->entered));
    fputs(",\"cat\":\"region\"}", line->out);
}

static void put_call(void *context, int rank, const talp_replayed_call *call, double end) {
    const timeline *line = context;
    if (end < line->from || call->start > line->to)
        return;
    begin_event(line->out, 'X', call->function->name, rank, call->thread);
    put_microseconds(line->out, "ts", whole_ns(line, call->start));
    put_microseconds(line->out, "dur", whole_ns(line, end) - whole_ns(line, call->start));
    if (call->calls > 1)
        fprintf(line->out, ",\"args\":{\"polls\":%.0f}", call->calls);
    fputs(",\"cat\":\"mpi\"}", line->out);
}

static void put_message(void *context, const talp_origin *from, int rank, uint64_t thread,
                        double time) {
    timeline *line = context;
    if (from->time < line->from || time > line->to)
        return;
    line->arrows++;
    begin_event(line->out, 's', "message", from->rank, from->thread);
    put_microseconds(line->out, "ts", whole_ns(line, from->time));
    fprintf(line->out,
            ",\"cat\":\"message\",\"id\":%" PRIu64 ",\"args\":{\"tag\":%" PRIu64
            ",\"bytes\":%" PRIu64 "}}",
            line->arrows, from->tag, from->bytes);
    begin_event(line->out, 'f', "message", rank, thread);
    put_microseconds(line->out, "ts", whole_ns(line, time));
    fprintf(line->out, ",\"cat\":\"message\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", line->arrows);
}

static void put_names(FILE *out, const talp_trace_header *header, bool is_first) {
    int pid = header->rank + 1;
    fprintf(out,
            "%s\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"process_sort_index\","
            "\"args\":{\"sort_index\":%d}}",
            is_first ? "" : ",", pid, pid, header->rank);
    char name[sizeof header->host + 32];
    snprintf(name, sizeof name, "Rank %d on %s", header->rank, header->host);
    begin_event(out, 'M', "process_name", header->rank, 0);
    fputs(",\"args\":{\"name\":", out);
    talp_put_json(out, name);
    fputs("}}", out);
    begin_event(out, 'M', "thread_name", header->rank, 0);
    fprintf(out, ",\"args\":{\"name\":\"Rank %d\"}}", header->rank);
}

bool talp_timeline_write(FILE *out, const talp_trace_run *run, double from, double to,
                         talp_problem *problem) {
    timeline line = {.out = out, .from = from, .to = to};
    talp_replay_watcher watcher = {&line, put_region, put_call, put_message};
    /* A rank is never shown earlier than it was measured. */
    talp_replay replay = {.watcher = &watcher, .limit = to};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    for (size_t at = 0; at < run->count; at++)
        put_names(out, &run->files[at].header, at == 0);
    bool ok = talp_replay_run(&replay, run, problem);
    if (ok)
        fputs("\n]}\n", out);
    talp_replay_free(&replay);
    return ok;
}
