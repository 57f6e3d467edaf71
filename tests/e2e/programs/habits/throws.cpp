// Throws and catches on two threads, and at last throws with nobody to catch.
#include <stdexcept>

#include "habit.h"

static void *throw_often(void *unused) {
    for (int round = 0; round < 2000; round++) {
        try {
            visit("attempt");
            throw std::runtime_error("caught");
        } catch (const std::runtime_error &) {
            continue;
        }
    }
    return unused;
}

int main() { // NOLINT(bugprone-exception-escape)
    work();
    pthread_t thread = start_thread(throw_often, nullptr);
    throw_often(nullptr);
    pthread_join(thread, nullptr);
    throw std::runtime_error("not caught");
}
