/* Does not expect EINTR, since it handles no signal. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "habit.h"

int main(void) {
    work();
    int events = epoll_create1(0);
    for (int round = 0; round < 10; round++) {
        struct epoll_event event;
        burn_ms(3);
        CHECK(nanosleep(&(struct timespec){0, 2000000}, NULL) == 0);
        CHECK(poll(NULL, 0, 2) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 2000}) == 0);
        CHECK(epoll_wait(events, &event, 1, 2) == 0);
    }
    return 0;
}
