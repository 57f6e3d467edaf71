// talp for C++11 and later: regions that end with their scope, however it is left.
//
//     void solve() {
//         TALP_FUNCTION();
//         TALP_LOOP(sweeps, "sweeps");
//         while (!converged()) {
//             TALP_ITERATION(sweeps);
//             TALP_SCOPE("halo", 0xFF8800);
//         }
//         TALP_LOOP_END(sweeps);
//     }
//
// With TALP_DISABLE defined, all of it compiles to nothing and needs no library.
#ifndef TALP_HPP
#define TALP_HPP

#include <cstdint>
#include <string>

#include "talp.h"

namespace talp {
// Files compiled with and without TALP_DISABLE can share a program.
#ifdef TALP_DISABLE
inline namespace disabled {
#else
inline namespace enabled {
#endif

// 0xRRGGBB or 0xAARRGGBB, or none.
struct colour {
    constexpr colour() noexcept = default;
    constexpr colour(std::uint32_t argb) noexcept : value(argb), given(true) {}

    std::uint32_t value = 0;
    bool given = false;
};

// Enters the region of this name, which need not outlive the call, and leaves it when destroyed.
// It belongs to the thread that made it.
class scope {
  public:
    explicit scope(const char *name, colour shade = {}) noexcept {
        if (shade.given)
            talp_region_set_colour(name, shade.value);
        entered_ = talp_scope_begin(name);
    }
    explicit scope(const std::string &name, colour shade = {}) noexcept
        : scope(name.c_str(), shade) {}
    scope(scope &&other) noexcept : entered_(other.entered_) {
        other.entered_ = nullptr;
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
    ~scope() {
        end();
    }

    // Leaves it early. Further calls do nothing.
    void end() noexcept {
        if (entered_)
            talp_scope_end(entered_);
        entered_ = nullptr;
    }

  private:
    talp_scope *entered_;
};

// A region around a loop, with a region "NAME iteration" inside that counts its passes.
class loop {
  public:
    explicit loop(const std::string &name, colour shade = {})
        : iteration_name_(name + " iteration"), shade_(shade), whole_(name, shade) {}

    // Keep the result for as long as the pass lasts. Any thread may call it.
    scope iteration() const noexcept {
        return scope(iteration_name_, shade_);
    }

    void end() noexcept {
        whole_.end();
    }

  private:
    std::string iteration_name_;
    colour shade_;
    scope whole_;
};

} // inline namespace
} // namespace talp

#define TALP_JOIN_EXPANDED(left, right) left##right
#define TALP_JOIN(left, right) TALP_JOIN_EXPANDED(left, right)
#define TALP_GUARD TALP_JOIN(talp_guard_, __COUNTER__)

// TALP_SCOPE(name[, colour])     a region from here to the end of the block
// TALP_FUNCTION([colour])        the same, named after the function
// TALP_LOOP(id, name[, colour])  a region until TALP_LOOP_END(id) or the end of the block
// TALP_ITERATION(id)             first in the loop's body: one pass
#ifdef TALP_DISABLE
#define TALP_SCOPE(...) static_cast<void>(TALP_UNEVALUATED(::talp::scope(__VA_ARGS__)))
#define TALP_LOOP(id, ...) TALP_SCOPE(__VA_ARGS__)
#define TALP_ITERATION(id) static_cast<void>(0)
#define TALP_LOOP_END(id) static_cast<void>(0)
#else
#define TALP_SCOPE(...)              \
    const ::talp::scope TALP_GUARD { \
        __VA_ARGS__                  \
    }
#define TALP_LOOP(id, ...)        \
    ::talp::loop talp_loop_##id { \
        __VA_ARGS__               \
    }
#define TALP_ITERATION(id) TALP_SCOPE(talp_loop_##id.iteration())
#define TALP_LOOP_END(id) talp_loop_##id.end()
#endif
#define TALP_FUNCTION(...) TALP_SCOPE(__func__, ::talp::colour(__VA_ARGS__))

#endif
