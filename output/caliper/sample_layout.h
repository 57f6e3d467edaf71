/* One config's samples as the writers need them: its records, and the nodes that they use. */
#ifndef TALP_OUTPUT_CALIPER_SAMPLE_LAYOUT_H
#define TALP_OUTPUT_CALIPER_SAMPLE_LAYOUT_H

#include "output/caliper/outline.h"
#include "output/caliper/samples.h"

/* Nodes are laid out as in an outline: node 0 stands for none, and parents come first. */
typedef struct {
    const talp_cali_samples *samples;
    talp_cali_node *nodes;
    talp_cali_sample_column *columns; /* of each node */
    size_t count;
    size_t *places; /* for each row of SAMPLE_NODES, its node, or 0 if no record has it */
} talp_sample_layout;

typedef struct {
    size_t next_row;
    double count;
    double seconds;
    double rank;
    const char *ids[TALP_SAMPLE_COLUMN_COUNT];
} talp_sample_record;

static inline bool talp_sample_shows(const talp_sample_layout *file, int column) {
    return file->samples->columns & TALP_CALI_BIT(column);
}

/* From an all-zero record on. Those of one rank follow each other. */
bool talp_sample_next(const talp_sample_layout *file, talp_sample_record *into);

size_t talp_sample_node_of(const talp_sample_layout *file, const char *id);

/* Lays the samples out for `put`. False without memory. */
bool talp_sample_write_with(bool (*put)(FILE *, const talp_sample_layout *), FILE *out,
                            const talp_cali_samples *samples);

#endif
