/* Where samples are counted: a tree of fixed size, which signal handlers on any number of threads
 * extend without a lock. From the root down: a region path, the functions from the outermost in,
 * and a line. */
#ifndef TALP_SAMPLING_TREE_H
#define TALP_SAMPLING_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/base/atomics.h"

enum { TALP_MAX_SAMPLE_NODES = 1 << 19, TALP_MAX_SAMPLE_DEPTH = 256 };

/* An object that was loaded when a sample fell in it, and may be gone by now. */
typedef struct talp_sample_module {
    const struct talp_sample_module *next;
    uintptr_t load_bias;
    char name[]; /* the loader's; empty for the program */
} talp_sample_module;

typedef enum {
    TALP_STEP_REGION,     /* `owner` is a talp_path */
    TALP_STEP_LOST,       /* the callers of what follows are unknown */
    TALP_STEP_FUNCTION,   /* `owner` is a talp_sample_module or NULL; `address` is the start */
    TALP_STEP_INSTRUCTION /* the same, for the innermost function's instruction */
} talp_sample_step_kind;

typedef struct {
    talp_sample_step_kind kind;
    const void *owner;
    uintptr_t address;
} talp_sample_step;

typedef struct {
    talp_sample_step step;
    uint32_t parent; /* 0 is the root, which has no step */
    uint32_t next;   /* of the same hash */
    _Atomic int64_t count;
} talp_sample_node;

typedef struct talp_sample_tree talp_sample_tree;

/* NULL without memory. */
talp_sample_tree *talp_sample_tree_new(void);
void talp_sample_tree_free(talp_sample_tree *tree);

/* The rest is safe in a signal handler. */

/* Finds or adds it. NULL if there is no room. */
const talp_sample_module *talp_sample_tree_module(talp_sample_tree *tree, const char *name,
                                                  uintptr_t load_bias);

/* Room for the steps of one sample, which a handler's stack may lack. NULL if all is taken. */
enum { TALP_MAX_SAMPLE_STEPS = TALP_MAX_SAMPLE_DEPTH + 3 };
talp_sample_step *talp_sample_tree_borrow(talp_sample_tree *tree);
void talp_sample_tree_give_back(talp_sample_tree *tree, talp_sample_step *steps);

/* Counts samples at the end of the steps, of which the first is the innermost. With no steps, or
 * no room for them, they count at the root, as dropped. */
void talp_sample_tree_count(talp_sample_tree *tree, const talp_sample_step *steps, size_t depth,
                            int64_t samples);

/* While handlers run, only a node with a count, and its ancestors, may be read. */
const talp_sample_node *talp_sample_tree_nodes(const talp_sample_tree *tree, uint32_t *count);

#endif
