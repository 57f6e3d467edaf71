/* Labels for blocks of memory. Only Caliper's alloc service reads them, which no config of talp
 * has, so they compile to nothing. */
#ifndef TALP_CALIPER_DATATRACKER_H
#define TALP_CALIPER_DATATRACKER_H

#define cali_datatracker_track(block, label, size) ((void)(block), (void)(label), (void)(size))
#define cali_datatracker_track_dimensional(block, label, element_size, extents, rank) \
    (cali_datatracker_track(block, label, element_size), (void)(extents), (void)(rank))
#define cali_datatracker_untrack(block) ((void)(block))

#define CALI_DATATRACKER_TRACK(block, size) cali_datatracker_track(block, #block, size)
#define CALI_DATATRACKER_TRACK_DIMENSIONAL(block, element_size, extents, rank) \
    cali_datatracker_track_dimensional(block, #block, element_size, extents, rank)
#define CALI_DATATRACKER_UNTRACK(block) cali_datatracker_untrack(block)

#endif
