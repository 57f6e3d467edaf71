#include "src/sources/sampling/tree.h"

#include <string.h>
#include <sys/mman.h>

#include "metrics/hash.h"

enum { BUCKETS = TALP_MAX_SAMPLE_NODES / 4, MODULE_BYTES = 1 << 20, SCRATCHES = 1024 };

/* Only the pages that are used take memory. */
struct talp_sample_tree {
    _Atomic uint64_t last_node; /* handed out; may pass the limit */
    _Atomic size_t module_bytes;
    _Atomic(const talp_sample_module *) modules;
    _Atomic bool borrowed[SCRATCHES];
    _Atomic uint32_t buckets[BUCKETS];
    talp_sample_node nodes[TALP_MAX_SAMPLE_NODES];
    _Alignas(talp_sample_module) char module_space[MODULE_BYTES];
    talp_sample_step scratch[SCRATCHES][TALP_MAX_SAMPLE_STEPS];
};

talp_sample_tree *talp_sample_tree_new(void) {
    void *tree = mmap(NULL, sizeof(talp_sample_tree), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tree == MAP_FAILED)
        return NULL;
    madvise(tree, sizeof(talp_sample_tree), MADV_NOHUGEPAGE);
    return tree;
}

void talp_sample_tree_free(talp_sample_tree *tree) {
    if (tree)
        munmap(tree, sizeof *tree);
}

/* Two threads may add the same module at once; its samples are merged by name in the end. */
const talp_sample_module *talp_sample_tree_module(talp_sample_tree *tree, const char *name,
                                                  uintptr_t load_bias) {
    const talp_sample_module *first = TALP_ACQUIRE(tree->modules);
    for (const talp_sample_module *known = first; known; known = known->next)
        if (known->load_bias == load_bias && strcmp(known->name, name) == 0)
            return known;
    size_t length = strlen(name);
    size_t size = (length / sizeof *first + 2) * sizeof *first;
    size_t at = atomic_fetch_add(&tree->module_bytes, size);
    if (at + size > MODULE_BYTES)
        return NULL;
    talp_sample_module *module = (void *)(tree->module_space + at);
    module->load_bias = load_bias;
    memcpy(module->name, name, length + 1);
    do
        module->next = first;
    while (!atomic_compare_exchange_weak(&tree->modules, &first, module));
    return module;
}

talp_sample_step *talp_sample_tree_borrow(talp_sample_tree *tree) {
    for (int at = 0; at < SCRATCHES; at++)
        if (!atomic_exchange(&tree->borrowed[at], true))
            return tree->scratch[at];
    return NULL;
}

void talp_sample_tree_give_back(talp_sample_tree *tree, talp_sample_step *steps) {
    TALP_RELEASE(tree->borrowed[((char *)steps - (char *)tree->scratch) / sizeof *tree->scratch],
                 false);
}

static bool is_child(const talp_sample_node *node, uint32_t parent, const talp_sample_step *step) {
    return node->parent == parent && node->step.kind == step->kind &&
           node->step.owner == step->owner && node->step.address == step->address;
}

/* Finds or adds it; 0 if there is no room. */
static uint32_t child_of(talp_sample_tree *tree, uint32_t parent, const talp_sample_step *step) {
    uint64_t hash = talp_hash_word(talp_hash_word(parent, (uintptr_t)step->owner), step->address);
    _Atomic uint32_t *bucket = &tree->buckets[hash % BUCKETS];
    uint32_t first = TALP_ACQUIRE(*bucket);
    uint64_t fresh = 0;
    do {
        for (uint32_t at = first; at; at = tree->nodes[at].next)
            if (is_child(&tree->nodes[at], parent, step))
                return at;
        if (!fresh && (fresh = ++tree->last_node) >= TALP_MAX_SAMPLE_NODES)
            return 0;
        tree->nodes[fresh].step = *step;
        tree->nodes[fresh].parent = parent;
        tree->nodes[fresh].next = first;
    } while (!atomic_compare_exchange_weak(bucket, &first, (uint32_t)fresh));
    return (uint32_t)fresh;
}

void talp_sample_tree_count(talp_sample_tree *tree, const talp_sample_step *steps, size_t depth,
                            int64_t samples) {
    uint32_t node = 0;
    while (depth-- && (node = child_of(tree, node, &steps[depth])))
        continue;
    tree->nodes[node].count += samples;
}

const talp_sample_node *talp_sample_tree_nodes(const talp_sample_tree *tree, uint32_t *count) {
    uint64_t last = TALP_LOAD(tree->last_node);
    *count = last < TALP_MAX_SAMPLE_NODES ? (uint32_t)last + 1 : TALP_MAX_SAMPLE_NODES;
    return tree->nodes;
}
