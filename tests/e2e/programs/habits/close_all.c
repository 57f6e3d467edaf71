/* Closes every descriptor that it did not open, and then uses all the numbers for its own data. */
#include <sys/resource.h>

#include "habit.h"

int main(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int end = limit.rlim_cur > 2048 ? 1100 : (int)limit.rlim_cur - 64;
    work();
    for (int number = 3; number < end; number++)
        close(number);
    int data = open("data", O_RDWR | O_CREAT, 0644);
    CHECK(write(data, "0123456789", 10) == 10 && lseek(data, 4, SEEK_SET) == 4);
    for (int number = 3; number < end; number++)
        CHECK(dup2(data, number) == number);
    work();
    work();
    for (int number = 3; number < end; number++)
        CHECK(lseek(number, 0, SEEK_CUR) == 4);
    return 0;
}
