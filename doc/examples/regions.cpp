// Regions in C++.
//
//     c++ regions.cpp $(pkg-config --cflags --libs talp) -o regions
//     talp-run ./regions
#include <chrono>
#include <talp.hpp>
#include <thread>

static void work(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

static void solve() {
    TALP_FUNCTION();
    work(2);
}

int main() {
    talp_metadata_set_int("cells", 4096);
    talp_measurement_pause();
    work(50); // set-up
    talp_measurement_resume();

    TALP_LOOP(steps, "steps");
    for (int step = 1; step <= 10; step++) {
        TALP_ITERATION(steps);
        solve();
        if (step % 5 == 0) {
            TALP_SCOPE("output", 0xFF8800);
            work(5);
        }
    }
    TALP_LOOP_END(steps);
}
