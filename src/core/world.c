#include "src/core/world.h"

#include <stdlib.h>

#include "metrics/merge.h"
#include "src/base/log.h"

talp_job talp_world = {.rank = -1};

talp_mpi_stage talp_world_reach(talp_mpi_stage stage) {
    talp_mpi_stage before = TALP_ACQUIRE(talp_world.stage);
    while (before < stage && !atomic_compare_exchange_weak(&talp_world.stage, &before, stage))
        continue;
    return before;
}

void talp_world_set(int rank, int size, talp_reducer *reduce) {
    TALP_STORE(talp_world.rank, rank);
    TALP_STORE(talp_log.rank, rank);
    TALP_STORE(talp_world.size, size);
    TALP_RELEASE(talp_world.reduce, reduce);
}

bool talp_encode_rows(const talp_reduction *reduction, talp_table_set tables, talp_bytes *bytes) {
    int rank = TALP_LOAD(talp_world.rank);
    talp_encoder encoder;
    talp_encoder_begin(&encoder, talp_bytes_append, bytes, tables, rank > 0 ? rank : 0);
    reduction->source(&encoder, reduction->context);
    return talp_encoder_end(&encoder);
}

bool talp_reduce_alone(const talp_reduction *reduction, talp_profile **profile) {
    talp_bytes bytes = {0};
    bool encoded = talp_encode_rows(reduction, reduction->tables, &bytes);
    *profile = encoded ? talp_merge_alone(bytes.data, bytes.size, TALP_WIRE_TABLES) : NULL;
    free(bytes.data);
    return *profile != NULL;
}

bool talp_reduce(const talp_reduction *reduction, talp_profile **profile) {
    talp_reducer *reduce = TALP_ACQUIRE(talp_world.reduce);
    return (reduce ? reduce : talp_reduce_alone)(reduction, profile);
}
