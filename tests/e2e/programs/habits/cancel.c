/* Threads annotate while their cancellation is pending. It must take effect where they test it. */
#include "habit.h"

#pragma weak talp_measurement_pause
#pragma weak talp_measurement_resume

static void *annotate(void *reached) {
    pthread_cancel(pthread_self());
    visit("first region");
    IF_LOADED(cali_begin_region, "first annotation");
    IF_LOADED(cali_end_region, "first annotation");
    IF_LOADED(talp_measurement_pause);
    IF_LOADED(talp_measurement_resume);
    ++*(int *)reached;
    pthread_testcancel();
    return NULL;
}

int main(void) {
    int reached = 0;
    for (int round = 0; round < 2; round++) {
        void *result = NULL;
        pthread_join(start_thread(annotate, &reached), &result);
        CHECK(result == PTHREAD_CANCELED);
        work();
    }
    printf("reached: %d\n", reached);
    return 0;
}
