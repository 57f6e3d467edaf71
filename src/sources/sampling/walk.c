#include "src/sources/sampling/walk.h"

#include "src/sources/sampling/assembly.h"

_Atomic bool talp_samples_under_valgrind;

static const talp_sample_module *module_of(talp_sample_tree *tree, const talp_unwinder *frame) {
    const struct link_map *map = frame->object;
    const talp_sample_module *known = talp_sample_tree_find_module(tree, map->l_name, map->l_addr);
    if (known)
        return known;
    char build_id[TALP_BUILD_ID_SIZE] = "";
    const talp_cfi_object *object = &frame->cfi.object;
    for (int at = 0; at < object->segment_count; at++) {
        const ElfW(Phdr) *segment = &object->segments[at];
        uintptr_t notes = object->load_bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE && talp_cfi_holds(object, notes) &&
            talp_cfi_holds(object, notes + segment->p_memsz - 1))
            talp_read_build_id((const void *)notes, segment, build_id);
    }
    return talp_sample_tree_add_module(tree, map->l_name, map->l_addr, build_id);
}

typedef struct {
    talp_sample_tree *tree;
    talp_sample_step *steps;
    uint32_t *within;
    size_t depth;
    size_t most;
    bool lacks_room;
} walk;

/* Adds this frame and its callers. */
static talp_unwind_outcome climb(walk *run, talp_unwinder *frame) {
    const struct link_map *object = NULL;
    const talp_sample_module *module = NULL;
    talp_unwind_outcome outcome = TALP_UNWOUND;
    /* Our own frames count towards a limit too, since wrong rules may lead in a circle. */
    for (int walked = 0;
         outcome == TALP_UNWOUND && run->depth < run->most && walked < 4 * TALP_MAX_SAMPLE_DEPTH;
         walked++, outcome = talp_unwind_step(frame)) {
        if (talp_unwind_is_ours(frame) || frame->cfi.is_signal_frame)
            continue;
        if (frame->object != object) {
            object = frame->object;
            if ((run->lacks_room = !(module = module_of(run->tree, frame))))
                return TALP_UNWIND_LOST;
        }
        if (!run->depth)
            run->steps[run->depth++] =
                (talp_sample_step){TALP_STEP_INSTRUCTION, module, frame->address};
        run->steps[run->depth++] =
            (talp_sample_step){TALP_STEP_FUNCTION, module,
                               object && !frame->has_rules && frame->cfi.function == frame->address
                                   ? talp_assembly_function(frame)
                                   : frame->cfi.function};
        run->within[run->depth - 1] =
            (uint32_t)(frame->address - run->steps[run->depth - 1].address);
    }
    return outcome;
}

/* The innermost function has been added, and has no rules. */
static talp_unwind_outcome guess_callers(walk *run, const ucontext_t *context,
                                         talp_unwinder *frame) {
    enum { MOST_GUESSES = 6, KNOWN_STEPS = 2 };
    size_t searched = 0;
    for (int guesses = 0; guesses < MOST_GUESSES; guesses++) {
        talp_unwind_begin(frame, context);
        if (!talp_unwind_guess(frame, run->steps[1].address, &searched))
            break;
        if (frame->has_rules && climb(run, frame) == TALP_UNWIND_AT_TOP)
            return TALP_UNWIND_AT_TOP;
        run->depth = KNOWN_STEPS;
    }
    return TALP_UNWIND_LOST;
}

size_t talp_sample_walk(talp_sample_tree *tree, const ucontext_t *context, bool with_callers,
                        talp_sample_room *room) {
    talp_sample_step *steps = room->steps;
    walk run = {tree, steps, room->within, 0, with_callers ? 1 + TALP_MAX_SAMPLE_DEPTH : 1, false};
    talp_unwinder frame;
    talp_unwind_begin(&frame, context);
    bool is_assembly = frame.object && !frame.has_rules;
    talp_unwind_outcome outcome = climb(&run, &frame);
    /* A guess reads words of the stack that were never written, which Valgrind reports. */
    if (is_assembly && with_callers && run.depth && !TALP_LOAD(talp_samples_under_valgrind))
        outcome = guess_callers(&run, context, &frame);
    if (!run.depth || (outcome != TALP_UNWIND_AT_TOP && with_callers))
        steps[run.depth++] = (talp_sample_step){.kind = TALP_STEP_LOST};
    return run.lacks_room ? 0 : run.depth;
}
