#include "src/sources/gpu/launches.h"

#include <pthread.h>

/* The last of all launches, by correlation id. Its pages cost nothing until they are used. */
static talp_launch ring[TALP_LAUNCHES_KEPT];
static _Atomic int64_t count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static talp_launch *at(int64_t position) {
    return &ring[position % TALP_LAUNCHES_KEPT];
}

static int64_t oldest(int64_t launches) {
    return launches > TALP_LAUNCHES_KEPT ? launches - TALP_LAUNCHES_KEPT : 0;
}

/* Ids are compared by how long before the newest they came, which is right across a wrap. */
static uint32_t age(uint32_t correlation, uint32_t newest) {
    return newest - correlation;
}

/* Whether a thread was overtaken between getting its id and noting it. */
static bool was_overtaken(uint32_t correlation, uint32_t by) {
    enum { FURTHEST = 1 << 24 };
    return correlation != by && age(correlation, by) < FURTHEST;
}

void talp_launch_note(talp_launch launch) {
    pthread_mutex_lock(&mutex);
    int64_t number = launch.number = TALP_LOAD(count);
    int64_t position = number;
    for (; position > oldest(number + 1) &&
           was_overtaken(launch.correlation, at(position - 1)->correlation);
         position--)
        *at(position) = *at(position - 1);
    *at(position) = launch;
    TALP_STORE(count, number + 1);
    pthread_mutex_unlock(&mutex);
}

talp_launch_lookup talp_launch_find(uint32_t correlation, talp_launch *launch) {
    pthread_mutex_lock(&mutex);
    int64_t end = TALP_LOAD(count);
    uint32_t newest = end ? at(end - 1)->correlation : 0;
    int64_t low = oldest(end);
    for (int64_t high = end; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (age(at(middle)->correlation, newest) > age(correlation, newest))
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < end && at(low)->correlation == correlation;
    *launch = found ? *at(low) : (talp_launch){&talp_root_path, NULL, end, correlation, true};
    pthread_mutex_unlock(&mutex);
    if (found)
        return TALP_LAUNCH_FOUND;
    bool before_all = low == oldest(end) && age(correlation, newest) <= INT32_MAX;
    return before_all && oldest(end) > 0 ? TALP_LAUNCH_FORGOTTEN : TALP_LAUNCH_UNSEEN;
}

int64_t talp_launch_count(void) {
    return TALP_LOAD(count);
}
