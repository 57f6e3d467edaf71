/* The table TOPOLOGIES. Only one process of a node loads hwloc, and only once measuring is over. */
#include <errno.h>

#include "src/component.h"
#include "src/launcher.h"
#include "src/log.h"
#include "src/placement/quota.h"
#include "src/placement/topology.h"
#include "src/settings.h"
#include "src/world.h"

static _Atomic bool closed;
static _Atomic bool tried;
static talp_row node; /* written by the thread that sets `tried`, before `described` */
static _Atomic bool described;

static int lesser(int a, int b) {
    return a < b ? a : b;
}

/* A process that reports apart from its neighbours cannot tell which cores they use. */
static void describe_node(bool with_neighbours) {
    if (!atomic_load(&closed) || atomic_exchange(&tried, true))
        return;
    int saved_errno = errno;
    talp_topology topology;
    errno = 0;
    if (talp_topology_discover(&topology)) {
        talp_row_clear(&node);
        for (int level = 0; level < TALP_LEVEL_COUNT; level++)
            node.texts[level] = topology.levels[level];
        if (with_neighbours) {
            int cpus = lesser(talp_quota_cpus(""), topology.cpus);
            node.value[TALP_F_USABLE_CPUS] = lesser(cpus, topology.allowed_cpus);
            node.value[TALP_F_USABLE_CORES] =
                lesser((cpus * topology.cores - 1) / topology.cpus + 1, topology.allowed_cores);
        }
        TALP_RELEASE(described, true);
    } else if (errno == ENOMEM) {
        talp_warn_job("out of memory: a node's cores are unknown, so its placement is checked by "
                      "CPUs alone");
    }
    errno = saved_errno;
}

static void lead_node(void) {
    if (talp_settings.enabled)
        describe_node(true);
}

static void close_placement(void) {
    closed = true;
    bool alone = TALP_LOAD(talp_world.size) <= 1 && talp_launcher_local_ranks() == 1;
    if (talp_settings.enabled && (TALP_LOAD(talp_world.size) <= 1 || talp_settings.partial_output))
        describe_node(alone);
}

static void capture_node(talp_encoder *encoder, const talp_moment *moment) {
    (void)moment;
    if (TALP_ACQUIRE(described))
        talp_encoder_row(encoder, TALP_T_TOPOLOGIES, &node);
}

TALP_COMPONENT(node_topology) = {
    .lead_node = lead_node, .after_close = close_placement, .capture = capture_node};
