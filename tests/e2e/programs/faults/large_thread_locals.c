/* Has 64 MB of thread-local data, and prints how many threads it has. */
#include <stdio.h>
#include <sys/stat.h>

_Thread_local char large[64 << 20];

int main(void) {
    struct stat threads;
    if (stat("/proc/self/task", &threads) != 0)
        return 1;
    printf("threads: %d\n", (int)threads.st_nlink - 2);
    return large[0];
}
