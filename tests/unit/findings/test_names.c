#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/code/binary.h"
#include "tests/unit/unit.h"

static void symbols_become_names(void) {
    static const char *const cases[][2] = {
        {"solve", "solve"},
        {"solve._omp_fn.3", "solve"},
        {".omp_outlined.", ".omp_outlined."},
        {"__halo_MOD_exchange", "halo::exchange"},
        {"_ZN4grid6Solver4stepEv.cold", "grid::Solver::step"},
        {"_ZNK4grid6SolverISt4pairIilEE4stepEPFviE", "grid::Solver::step"},
        {"_Z3sumIdEPKcT_", "sum"},
        {"_ZN12_GLOBAL__N_14pushEi", "push"},
        {"_ZN4grid4nameB5cxx11Ev", "grid::name"},
        {"_ZN4gridlsERSoi", "grid::operator<<"},
        {"_ZNK4CellclEi", "Cell::operator()"},
        {"_ZN4CellD2Ev", "Cell::~Cell"},
        {"_Z12operator_sumi", "operator_sum"},
        {"_ZN4grid9operatorsIiE5applyEv", "grid::operators::apply"},
        {"_ZZNK4Cell3runEiENKUllE_clEl", "Cell::run::{lambda(long)#1}::operator()"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"", ""},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        char *name = talp_function_name(cases[at][0]);
        if (strcmp(name, cases[at][1]) != 0)
            fprintf(stderr, "%s gave %s\n", cases[at][0], name);
        CU_ASSERT_STRING_EQUAL(name, cases[at][1]);
        free(name);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(symbols_become_names), CU_TEST_INFO_NULL};
