// Lives inside malloc, the loader and the C++ unwinder on several threads, and then runs two
// libraries at the same address. Usage: locks FIRST.so SECOND.so
#include <dlfcn.h>
#include <link.h>

#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "burn.h"

namespace physics {

NOT_INLINED void throw_from(int depth) {
    std::string cleaned_up(100, 'x');
    if (!depth)
        throw std::runtime_error(cleaned_up);
    throw_from(depth - 1);
}

template <typename Step> NOT_INLINED void repeat(Step step) {
    while (cpu_seconds() < 0.3)
        for (int round = 0; round < 20; round++)
            step();
}

NOT_INLINED void run_library(const char *file, const char *name, double seconds) {
    void *library = dlopen(file, RTLD_NOW);
    reinterpret_cast<void (*)(double)>(dlsym(library, name))(seconds);
    dlclose(library);
}

NOT_INLINED void descend(int depth) {
    if (depth)
        descend(depth - 1);
    else
        burn(0.1);
}

} // namespace physics

int main(int, char **argv) {
    using namespace physics;
    std::thread threads[] = {
        std::thread([] { repeat([] { std::vector<std::string>(50, std::string(5000, 'x')); }); }),
        std::thread([=] { repeat([=] { dlclose(dlopen(argv[1], RTLD_NOW)); }); }), std::thread([] {
            repeat([] { dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, 0); });
        }),
        std::thread([] {
            repeat([] {
                try {
                    throw_from(5);
                } catch (const std::runtime_error &) {
                    return;
                }
            });
        })};
    for (std::thread &thread : threads)
        thread.join();
    run_library(argv[1], "first", 0.1);
    run_library(argv[2], "second", 0.2);
    descend(1000);
}
