/* The name of this node. */
#ifndef TALP_HOST_H
#define TALP_HOST_H

#include <limits.h>
#include <unistd.h>

typedef struct {
    char text[HOST_NAME_MAX + 1];
} talp_host_name;

static inline talp_host_name talp_this_host(void) {
    talp_host_name host = {""};
    gethostname(host.text, sizeof host.text - 1);
    return host;
}

#endif
