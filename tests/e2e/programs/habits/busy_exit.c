/* Exits while other threads still annotate, and annotates in its own exit handlers. */
#include "habit.h"

static void *go_on(void *region) {
    for (;;) {
        visit(region);
        usleep(10);
    }
    return NULL;
}

static void late(void) {
    visit("late");
    puts("late");
}

__attribute__((destructor)) static void later(void) {
    late();
}

int main(void) {
    atexit(late);
    start_thread(go_on, "first");
    start_thread(go_on, "second");
    work();
    return 3;
}
