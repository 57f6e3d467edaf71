/* We export DLB's and Caliper's names, and so hide the real libraries from a program that we are
 * preloaded into. Unless we are asked to stand in, each call goes on to the real one. The choice is
 * made once for all calls of a library, so that its handles and ids never reach the other. */
#ifndef TALP_API_STAND_IN_H
#define TALP_API_STAND_IN_H

#include <stdbool.h>

#include "src/base/atomics.h"

typedef enum { TALP_UNDECIDED, TALP_PASSING_ON, TALP_STANDING_IN } talp_routing;

typedef struct {
    const char *marker; /* a function that the real library has and we do not */
    bool (*is_asked_for)(void);
    _Atomic talp_routing choice;
} talp_library;

extern talp_library talp_dlb TALP_HIDDEN;
extern talp_library talp_caliper TALP_HIDDEN;

/* These three are for guarded code. */

/* The real library's function, or NULL if it is not loaded or has none of that name. */
void *talp_real_function(const talp_library *library, const char *name);

/* Makes the choice, unless it is made. */
bool talp_stands_in(talp_library *library);

/* Whether these flags, which may be NULL, and then DLB_ARGS give --talp. */
bool talp_flags_switch_on(const char *flags);

/* The real function to call, which is kept in `*found`, or NULL for ours. */
void *talp_passed_to(talp_library *library, const char *name, _Atomic(void *) *found);

/* Exports `name`, which leads to the real library or to the function `own`. Once we stand in, that
 * costs one jump. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TALP_ROUTE(library, own, type, name, parameters, arguments)                             \
    static type route_##name parameters;                                                        \
    static type(*_Atomic target_##name) parameters = route_##name;                              \
    static TALP_COLD type route_##name parameters {                                             \
        static _Atomic(void *) found;                                                           \
        type(*target) parameters = (type(*) parameters)talp_passed_to(&library, #name, &found); \
        if (!target)                                                                            \
            TALP_STORE(target_##name, target = own);                                            \
        return target arguments;                                                                \
    }                                                                                           \
    TALP_EXPORT type name parameters {                                                          \
        return TALP_LOAD(target_##name) arguments;                                              \
    }

/* The same, followed by the body of our own function, which is called own_NAME. */
#define TALP_STAND_IN(library, type, name, parameters, arguments)      \
    static type own_##name parameters;                                 \
    TALP_ROUTE(library, own_##name, type, name, parameters, arguments) \
    static type own_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

#define TALP_DLB_CALL(...) TALP_STAND_IN(talp_dlb, __VA_ARGS__)
#define TALP_CALIPER_CALL(...) TALP_STAND_IN(talp_caliper, __VA_ARGS__)

#endif
