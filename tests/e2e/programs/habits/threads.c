/* Starts two threads, and a shell that counts its own. */
#include "habit.h"

static void *visit_once(void *region) {
    visit(region);
    return NULL;
}

int main(void) {
    work();
    pthread_join(start_thread(visit_once, "first"), NULL);
    pthread_join(start_thread(visit_once, "second"), NULL);
    /* NOLINTNEXTLINE(cert-env33-c) */
    return system("grep Threads /proc/$$/status; true");
}
