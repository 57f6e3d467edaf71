// talp.hpp, and every call of talp.h, with or without TALP_DISABLE.
#include <stdexcept>
#include <talp.hpp>
#include <vector>

#include "work.h"

static int names_built;

static std::string built(const char *name) {
    names_built++;
    return std::string(name) + " with a name too long for a short string";
}

static int factorial(int n) {
    TALP_FUNCTION();
    return n > 1 ? n * factorial(n - 1) : 1;
}

static void fail() {
    TALP_FUNCTION(0xFF0000);
    TALP_SCOPE("throwing", 0x8000FF00);
    throw std::runtime_error("planned");
}

static void use_c_calls(const char *name) {
    dlb_monitor_t *handle = dlb_monitoring_region_register(name);
    dlb_monitoring_region_start(handle);
    dlb_monitoring_region_stop(handle);
    CHECK(handle->name);
    talp_timer *timer = ::talp_timer_get(name);
    talp_timer_start(timer);
    talp_timer_stop(timer);
}

int main() {
    TALP_FUNCTION();
    TALP_LOOP(steps, "steps", 0x0000FF);
    for (int step = 0; step < 5; step++) {
        TALP_ITERATION(steps);
        if (step == 1)
            continue;
        if (step == 3)
            break;
        TALP_SCOPE(built("temporary"));
    }
    TALP_LOOP_END(steps);

    CHECK(factorial(3) == 6);
    try {
        fail();
    } catch (const std::runtime_error &) {
        TALP_SCOPE("handler");
    }

    std::vector<talp::scope> moved;
    moved.emplace_back("first");
    moved.emplace_back("second");
    moved.back().end();
    moved.clear();

    use_c_calls("from C");
    {
        TALP_SCOPE("paused");
        talp_measurement_pause();
        TALP_SCOPE("unseen");
        work_ms(5);
        talp_measurement_resume();
    }
    printf("%d\n", names_built);
}
