// A solver's skeleton, annotated as real codes are. It uses nothing but Caliper's interface.
//     solver [CONFIGS]
// It prints the milliseconds that its sleeps really took.
#include <caliper/cali-manager.h>
#include <caliper/cali.h>

#include <stdexcept>
#include <string>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

namespace {

const int STEPS = 4;
int rank = 0;
double setup_ms = 0;
double flux_ms = 0;

void read_mesh() {
    CALI_CXX_MARK_FUNCTION;
    setup_ms += work_ms(20);
    throw std::runtime_error("no restart file");
}

void setup() {
    CALI_MARK_PHASE_BEGIN("setup");
    try {
        read_mesh();
    } catch (const std::runtime_error &) {
        // The name is gone before the scope ends.
        CALI_CXX_MARK_SCOPE((std::string("generate a mesh of ") + std::to_string(64)).c_str());
        work_ms(1);
    }
    CALI_MARK_PHASE_END("setup");
}

void flux() {
    CALI_CXX_MARK_FUNCTION;
    flux_ms += work_ms(10L * (rank + 1));
}

void multigrid(int level) {
    CALI_CXX_MARK_FUNCTION;
    if (level > 0)
        multigrid(level - 1);
}

void exchange() {
    CALI_MARK_COMM_REGION_BEGIN("exchange");
#ifdef WITH_MPI
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    CALI_MARK_COMM_REGION_END("exchange");
}

void simulate() {
    CALI_CXX_MARK_FUNCTION;
    setup();
    cali::Annotation::Guard method(cali::Annotation("method").begin("explicit"));
    CALI_CXX_MARK_LOOP_BEGIN(steps, "time steps");
    for (int step = 0; step < STEPS; step++) {
        CALI_CXX_MARK_LOOP_ITERATION(steps, step);
        flux();
        CALI_WRAP_STATEMENT("solve", multigrid(2));
        exchange();
    }
    CALI_CXX_MARK_LOOP_END(steps);
    cali::Annotation stage("stage", CALI_ATTR_NESTED);
    stage.begin("checkpoint");
    stage.set("plot");
    stage.end();
}

} // namespace

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    cali::ConfigManager manager;
    if (argc > 1 && !manager.add(argv[1]))
        std::cerr << "solver: " << manager.error_msg() << '\n';
    manager.start();
    cali_set_global_int_byname("problem.size", 64);
    cali_set_global_double_byname("cfl", 0.25);
    cali::Annotation("scheme", CALI_ATTR_GLOBAL).set("upwind");
    simulate();
    manager.flush();
    printf("rank %d setup %f flux %f\n", rank, setup_ms, flux_ms);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
