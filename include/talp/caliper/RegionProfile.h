/* cali::RegionProfile: the program reads this process's time in each region. It needs C++11. */
#ifndef TALP_CALIPER_REGION_PROFILE_H
#define TALP_CALIPER_REGION_PROFILE_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These calls are talp's own, for the class. One thread at a time uses a profile, which may be
 * NULL. None is collective. */
typedef struct talp_cali_times talp_cali_times;

/* NULL without memory. */
talp_cali_times *talp_cali_times_new(void);
void talp_cali_times_delete(talp_cali_times *times);

void talp_cali_times_start(talp_cali_times *times);
void talp_cali_times_stop(talp_cali_times *times);
void talp_cali_times_clear(talp_cali_times *times);

typedef void talp_cali_time_visitor(const char *region, double inclusive_s, double exclusive_s,
                                    void *context);

/* Visits parts of the time of the regions of one kind, or of all if `kind` is empty; a region's
 * time is the sum of its parts. Returns the seconds for which the profile has run, or NaN if its
 * figures were lost for lack of memory, and in a forked child. */
double talp_cali_times_visit(const talp_cali_times *times, const char *kind,
                             talp_cali_time_visitor *visit, void *context);

#ifdef __cplusplus
}

extern "C++" {

#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <tuple>

namespace cali {

/* Copies share one profile. */
class RegionProfile {
  public:
    /* In seconds: each region by name, all regions of the kind, and the whole profile. */
    using region_profile_t = std::tuple<std::map<std::string, double>, double, double>;

    void start() {
        talp_cali_times_start(times_.get());
    }
    void stop() {
        talp_cali_times_stop(times_.get());
    }
    void clear() {
        talp_cali_times_clear(times_.get());
    }

    /* `kind` is a nested attribute, such as "loop". Regions of other kinds count as their
     * parents. */
    region_profile_t exclusive_region_times(const std::string &kind = "") const {
        return gather<false>(kind);
    }

    region_profile_t inclusive_region_times(const std::string &kind = "") const {
        return gather<true>(kind);
    }

  private:
    template <bool inclusive> region_profile_t gather(const std::string &kind) const {
        auto add = [](const char *region, double inclusive_s, double exclusive_s, void *context) {
            region_profile_t &sums = *static_cast<region_profile_t *>(context);
            std::get<0>(sums)[region] += inclusive ? inclusive_s : exclusive_s;
            std::get<1>(sums) += exclusive_s;
        };
        region_profile_t result;
        double whole = talp_cali_times_visit(times_.get(), kind.c_str(), add, &result);
        std::get<2>(result) = whole;
        return result;
    }

    std::shared_ptr<talp_cali_times> times_{talp_cali_times_new(), talp_cali_times_delete};
};

} // namespace cali
}
#endif

#endif
