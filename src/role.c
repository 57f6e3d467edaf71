#include "src/role.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A script may run commands and then exec the application, which inherits their account. */
static long faults_of_earlier_children;

/* Grows with every child that has ended and been waited for. */
static long faults_of_children(void) {
    struct rusage children;
    return getrusage(RUSAGE_CHILDREN, &children) == 0 ? children.ru_minflt : 0;
}

void talp_role_note_start(void) {
    faults_of_earlier_children = faults_of_children();
}

bool talp_role_was_launched_alone(void) {
    const char *pid = getenv("TALP_RUN_PID");
    return pid && strtol(pid, NULL, 10) == getpid() &&
           faults_of_children() == faults_of_earlier_children;
}
