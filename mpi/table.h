/* The generated table of MPI functions and of the symbols that stand for them. Nothing here knows
 * mpi.h: every argument of every MPI is one word. */
#ifndef TALP_MPI_TABLE_H
#define TALP_MPI_TABLE_H

#include <stdint.h>

#include "src/base/atomics.h"
#include "src/base/forwarding.h"

_Static_assert(sizeof(talp_word) == 8, "MPI_Offset and MPI_Count must fit a word");

typedef void (*talp_mpi_code)(void);

enum { TALP_MPI_MAX_FUNCTIONS = 512 };

/* Those of one category follow each other. The first two members are offsets into talp_mpi_names.
 */
typedef struct {
    uint32_t name;
    uint32_t category : 31;
    uint32_t polls : 1;
} talp_mpi_function;

typedef enum { TALP_MPI_C, TALP_MPI_PROFILING, TALP_MPI_FORTRAN } talp_mpi_binding;

typedef struct {
    uint32_t name;
    uint16_t function;
    uint8_t words;
    uint8_t binding : 2;
    uint8_t ends_in_ierror : 1;
    uint8_t has_large_counts : 1; /* as MPI_Send_c and PMPI_Send_c */
    uint8_t flag : 4; /* of a poll: the word that points to 0 if it found nothing; otherwise 0 */
} talp_mpi_symbol;

extern const char talp_mpi_names[] TALP_HIDDEN;
extern const talp_mpi_function talp_mpi_functions[] TALP_HIDDEN;
extern const unsigned talp_mpi_function_count TALP_HIDDEN;
extern const talp_mpi_symbol talp_mpi_symbols[] TALP_HIDDEN;
extern const unsigned talp_mpi_symbol_count TALP_HIDDEN;

/* For a call through the C binding that has succeeded. Not for the holder of the trace's lock. */
struct talp_mpi_thread;
typedef void talp_mpi_counter(struct talp_mpi_thread *own, talp_word *words, unsigned symbol);

/* Where a symbol's calls go. It is one record so that a call misses one cache line. */
typedef struct {
    _Alignas(32) _Atomic(talp_mpi_code) next; /* of its name; NULL until it is first called */
    /* These are NULL until a call whose arguments can be read. */
    _Atomic(talp_mpi_code) path; /* measures its calls */
    _Atomic(talp_mpi_counter *) counter;
    _Atomic(talp_mpi_code) plain_path; /* of a poll: the path that it would have otherwise */
} talp_mpi_entry;

extern talp_mpi_entry talp_mpi_entries[] TALP_HIDDEN;

static inline const char *talp_mpi_function_name(unsigned function) {
    return talp_mpi_names + talp_mpi_functions[function].name;
}

#endif
