/* Caliper's annotation macros. */
#ifndef TALP_CALIPER_MACROS_H
#define TALP_CALIPER_MACROS_H

#include "cali.h"

#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)
#define CALI_MARK_FUNCTION_BEGIN cali_begin_region(__func__)
#define CALI_MARK_FUNCTION_END cali_end_region(__func__)
#define CALI_MARK_PHASE_BEGIN(name) cali_begin_phase(name)
#define CALI_MARK_PHASE_END(name) cali_end_phase(name)
#define CALI_MARK_COMM_REGION_BEGIN(name) cali_begin_comm_region(name)
#define CALI_MARK_COMM_REGION_END(name) cali_end_comm_region(name)

/* Not a block, so that what the statement declares stays in scope. */
#define CALI_WRAP_STATEMENT(name, statement) \
    cali_begin_region(name);                 \
    statement;                               \
    cali_end_region(name)

/* A loop is a region. `id` is any identifier, and ties the loop's macros together. */
#define CALI_MARK_LOOP_BEGIN(id, name)                                         \
    cali_begin_string(cali_loop_attr_id, name);                                \
    cali_id_t talp_iterations_##id = cali_make_loop_iteration_attribute(name); \
    (void)talp_iterations_##id
#define CALI_MARK_LOOP_END(id) cali_end(cali_loop_attr_id)

/* An iteration is no region; its number shows in event traces. */
#define CALI_MARK_ITERATION_BEGIN(id, number) cali_begin_int(talp_iterations_##id, (int)(number))
#define CALI_MARK_ITERATION_END(id) cali_end(talp_iterations_##id)

#ifdef __cplusplus

#define TALP_CALI_PASTE(first, second) first##second
#define TALP_CALI_JOIN(first, second) TALP_CALI_PASTE(first, second)

/* These end with the enclosing scope, however it is left. */
#define CALI_CXX_MARK_FUNCTION ::cali::Function TALP_CALI_JOIN(talp_function_, __LINE__)(__func__)
#define CALI_CXX_MARK_SCOPE(name) \
    ::cali::ScopeAnnotation TALP_CALI_JOIN(talp_scope_, __LINE__)(name)
#define CALI_CXX_MARK_LOOP_BEGIN(id, name) ::cali::Loop talp_loop_##id(name)
#define CALI_CXX_MARK_LOOP_END(id) talp_loop_##id.end()
#define CALI_CXX_MARK_LOOP_ITERATION(id, number) \
    ::cali::Loop::Iteration talp_iteration_##id(talp_loop_##id.iteration(static_cast<int>(number)))

#include "Annotation.h"

#endif

#endif
