/* The main thread leaves first, so the process ends with its last thread. */
#include "habit.h"

static pthread_t main_thread;

static void *go_on(void *unused) {
    pthread_join(main_thread, NULL);
    visit("last thread");
    puts("buffered until exit");
    return unused;
}

int main(void) {
    work();
    main_thread = pthread_self();
    start_thread(go_on, NULL);
    pthread_exit(NULL);
}
