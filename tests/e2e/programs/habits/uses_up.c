/* Takes all the descriptors or all the address space that its limit allows, and keeps them. */
#include <sys/mman.h>

#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    work();
    puts("buffered until exit");
    if (strcmp(argv[1], "descriptors") == 0) {
        while (dup(0) >= 0) {
        }
    } else {
        for (size_t size = 1 << 30; size >= 4096;)
            if (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
                size /= 2;
    }
    visit("new region");
    work();
    return 0;
}
