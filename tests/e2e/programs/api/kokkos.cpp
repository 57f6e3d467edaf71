// A Kokkos program that knows nothing of talp.
#if __has_include(<Kokkos_Core.hpp>) // The linter may lack it.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

#include "api/scenario.h"

static void compute() {
    const int size = 1000;
    Kokkos::View<long *> values(Kokkos::ViewAllocateWithoutInitializing("values"), size);
    Kokkos::Profiling::ProfilingSection section("section");
    long sum = 0;
    Kokkos::Profiling::pushRegion("solve");
    for (int step = 0; step < 3; step++) {
        Kokkos::Profiling::pushRegion("step " + std::to_string(step % 2));
        Kokkos::parallel_for(
            "fill", size, KOKKOS_LAMBDA(int at) { values(at) = at; });
        Kokkos::Profiling::popRegion();
    }
    section.start();
    Kokkos::parallel_reduce(
        "sum", size, KOKKOS_LAMBDA(int at, long &part) { part += values(at); }, sum);
    Kokkos::Profiling::popRegion();
    Kokkos::parallel_scan(
        "scan", size, KOKKOS_LAMBDA(int at, long &part, bool) { part += values(at); });
    section.stop();
    Kokkos::Profiling::popRegion();

    double before = now_ms();
    Kokkos::parallel_for(
        "slow", 1, KOKKOS_LAMBDA(int) { work_ms(20); });
    print_bounds("slow", {20, now_ms() - before});
    printf("sum %ld\n", sum);
}

int main(int argc, char **argv) {
    Kokkos::ScopeGuard kokkos(argc, argv);
    compute();
}
#endif
