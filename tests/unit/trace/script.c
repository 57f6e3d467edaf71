#include "tests/unit/trace/script.h"

#include <stdlib.h>

void script_put(script *play, int rank, talp_trace_kind kind, talp_trace_mode mode,
                uint64_t request, const uint64_t *numbers) {
    unsigned char record[TALP_TRACE_MAX_RECORD];
    const unsigned char *end =
        talp_trace_encode(record, kind, mode, numbers, request - play->request[rank]);
    if (mode)
        play->request[rank] = request;
    talp_bytes_append(&play->records[rank], record, (size_t)(end - record));
}

static void put_name(script *play, int rank, talp_trace_kind kind, const char *name) {
    script_put(play, rank, kind, 0, 0, NUMBERS(0, strlen(name)));
    talp_bytes_append(&play->records[rank], name, strlen(name));
}

void script_begin(script *play) {
    for (int rank = 0; rank < play->ranks; rank++) {
        put_name(play, rank, TALP_TRACE_FUNCTION, "MPI_Call");
        put_name(play, rank, TALP_TRACE_PATH, "solve");
        script_put(play, rank, TALP_TRACE_COMMUNICATOR, 0, 0, NUMBERS(0, 77, play->ranks, rank));
    }
}

talp_trace_run script_seal(script *play) {
    for (int rank = 0; rank < play->ranks; rank++) {
        const talp_bytes *records = &play->records[rank];
        talp_trace_header header = {
            .version = TALP_TRACE_VERSION, .rank = rank, .world_size = play->ranks};
        memcpy(header.magic, TALP_TRACE_MAGIC, sizeof header.magic);
        header.checksum = talp_trace_header_checksum(&header);
        talp_trace_chunk chunk = {
            .records_checksum = talp_trace_checksum(records->data, records->size),
            .size = (uint32_t)records->size,
            .ending = play->is_cut[rank] ? TALP_TRACE_GOES_ON : TALP_TRACE_FINISHED,
            .has_cancels = play->has_cancels,
            .ns_per_tick = 1,
            .now = play->now[rank]};
        chunk.checksum = talp_trace_chunk_checksum(&chunk);

        size_t size = sizeof header + sizeof chunk + records->size;
        unsigned char *bytes = talp_array(size, 1);
        memcpy(mempcpy(mempcpy(bytes, &header, sizeof header), &chunk, sizeof chunk), records->data,
               records->size);
        talp_problem problem;
        play->files[rank] = (talp_trace_file){.path = "script", .bytes = bytes, .size = size};
        if (!talp_trace_file_check(&play->files[rank], &problem))
            abort();
    }
    return (talp_trace_run){play->files, (size_t)play->ranks};
}

void script_free(script *play) {
    for (int rank = 0; rank < play->ranks; rank++) {
        free(play->records[rank].data);
        free((void *)play->files[rank].bytes);
    }
    *play = (script){0};
}
