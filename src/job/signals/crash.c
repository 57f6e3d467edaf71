#include "src/job/signals/crash.h"

#include <string.h>

#include "src/base/guard.h"
#include "src/base/unwind.h"
#include "src/core/component.h"
#include "src/core/world.h"
#include "src/job/signals/in_handler.h"
#include "src/job/signals/kinds.h"
#include "src/job/signals/mapped_code.h"

enum { MAX_FRAMES = 256 };

static TALP_THREAD_LOCAL talp_crash noted;

void talp_crash_note(int number, const ucontext_t *context) {
    noted = (talp_crash){number, talp_signal_is_crash(number) ? context : NULL};
}

/* Both lists give the beginnings of file names. */
static const char *const system_libraries[] = {
    "libc.so", "libc-2.", "libm.so", "libm-2.", "libpthread", "ld-", "ld64.", "linux-vdso", NULL};
static const char *const runtimes[] = {
    "libstdc++",  "libc++",   "libgcc_s", "libunwind", "libgfortran", "libifcore",
    "libgomp",    "libomp.",  "libiomp5", "libmpi.",   "libmpi_",     "libmpich",
    "libmpifort", "libopen-", "mca_",     "libuc",     "libfabric",   NULL};

static bool is_among(const talp_unwinder *frame, const char *const *beginnings) {
    const char *name = frame->object ? basename(frame->object->l_name) : "";
    while (*beginnings && strncmp(name, *beginnings, strlen(*beginnings)) != 0)
        beginnings++;
    return *beginnings != NULL;
}

/* The innermost frame outside the C library and the runtimes, since abort() or memcpy tells nobody
 * where to look. Our own code counts unless it has only passed a call on to a runtime. */
static uintptr_t address_to_name(const ucontext_t *context) {
    talp_unwinder frame;
    talp_unwind_begin(&frame, context);
    uintptr_t innermost = frame.address;
    bool has_seen_runtime = false;
    for (int count = 0; count < MAX_FRAMES; count++) {
        if (is_among(&frame, runtimes))
            has_seen_runtime = true;
        else if (!is_among(&frame, system_libraries) &&
                 !(has_seen_runtime && talp_unwind_is_ours(&frame)))
            return frame.address;
        if (talp_unwind_step(&frame) != TALP_UNWOUND)
            break;
    }
    return innermost;
}

static void add_row(talp_encoder *encoder) {
    /* A handler that raises its signal again is not where the crash was. */
    talp_crash crash = talp_handler_crash(noted.context);
    if (!crash.context)
        crash = noted;
    if (!crash.context)
        return;
    talp_mapped_code code;
    talp_locate_mapped_code(address_to_name(crash.context), &code);
    int rank = TALP_LOAD(talp_world.rank);
    talp_row row;
    talp_row_clear(&row);
    row.number = rank > 0 ? rank : 0;
    row.texts[0] = talp_saved_state_names[talp_saved_state_of_signal(crash.number)];
    row.texts[1] = code.module;
    row.texts[2] = code.build_id;
    row.value[TALP_F_CODE_OFFSET] = *code.module ? (double)code.offset : NAN;
    talp_encoder_row(encoder, TALP_T_CRASHES, &row);
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    (void)when;
    TALP_GUARDED(add_row, encoder);
}

TALP_COMPONENT(crash_component) = {.capture = capture};
