/* At a fatal error, the MPICH family has its launcher send SIGKILL, and so never exits. It hands
 * every error to one of two functions first, which it calls through the loader. */
#include <string.h>

#include "mpi/table.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/core/state.h"
#include "src/job/saving/saving.h"

typedef int error_function(void *object, const char *function, int code);

/* MPI holds its lock here, so we cannot ask it for the handler. The default one is fatal. */
static bool may_have_chosen_handlers(void) {
    for (unsigned at = 0; at < talp_mpi_symbol_count; at++) {
        const char *name = talp_mpi_names + talp_mpi_symbols[at].name;
        if (TALP_LOAD(talp_mpi_entries[at].next) &&
            (strcasestr(name, "set_errhandler") || strcasestr(name, "errhandler_set") ||
             strcasestr(name, "session_init")))
            return true;
    }
    return false;
}

static error_function *prepare(const char *name, const void *caller, bool is_applications) {
    static atomic_flag has_looked = ATOMIC_FLAG_INIT;
    if (is_applications && !atomic_flag_test_and_set(&has_looked) && !may_have_chosen_handlers())
        talp_save_for_now(TALP_SAVED_EXIT);
    talp_exports found = talp_find_exports(name, caller);
    return found.in_chosen ? found.in_chosen : talp_next_of(found);
}

static int pass_on(const char *name, const void *caller, void *object, const char *function,
                   int code) {
    bool is_applications = code && TALP_LOAD(talp_state) == TALP_ON && !talp_is_guarded();
    error_function *next = TALP_GUARDED(prepare, name, caller, is_applications);
    return next ? next(object, function, code) : code;
}

#define STAND_IN(name)                                                              \
    TALP_EXPORT error_function talp_stub_##name;                                    \
    int talp_stub_##name(void *object, const char *function, int code) {            \
        return pass_on(#name, __builtin_return_address(0), object, function, code); \
    }                                                                               \
    __asm__(".symver talp_stub_" #name ", " #name "@TALP_MPI")

STAND_IN(MPIR_Err_return_comm);
STAND_IN(MPIR_Err_return_win);
