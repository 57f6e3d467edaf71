#include "mpi/job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/loader.h"
#include "mpi/meeting.h"
#include "mpi/merge.h"
#include "mpi/records.h"
#include "mpi/timing.h"
#include "output/report.h"
#include "src/capture.h"
#include "src/ending.h"
#include "src/launcher.h"
#include "src/log.h"
#include "src/publish.h"
#include "src/role.h"
#include "src/salvage/salvage.h"
#include "src/settings.h"

static _Atomic bool saw_init;
static _Atomic bool joined;
static _Atomic bool world_is_known; /* from MPI_Init; sessions alone have no world */
static const talp_mpi_plugin *plugin;
static bool is_called_at_finalize;

static talp_mpi_group group_of(const talp_channel *channel) {
    return (talp_mpi_group)(uintptr_t)channel->context;
}

static bool send_to(const talp_channel *channel, int to, const void *bytes, int size) {
    return plugin->send(group_of(channel), to, bytes, size);
}

static bool receive_from(const talp_channel *channel, int from, void *bytes, int size) {
    return plugin->receive(group_of(channel), from, bytes, size);
}

static bool broadcast(const talp_channel *channel, void *bytes, int size) {
    return plugin->broadcast(group_of(channel), bytes, size);
}

static talp_channel channel_of(talp_mpi_group group) {
    talp_channel channel = {.send = send_to,
                            .receive = receive_from,
                            .broadcast = broadcast,
                            .context = (void *)(uintptr_t)group};
    plugin->place(group, &channel.rank, &channel.size);
    return channel;
}

static bool create_groups(void) {
    talp_mpi_visit visit;
    talp_mpi_enter_unlisted(&visit);
    bool created = plugin->create_groups();
    TALP_CALL_COMPONENTS(settle);
    talp_mpi_leave(&visit);
    return created;
}

/* What the first rank wants of a reduction. */
typedef struct {
    talp_table_set tables;
    unsigned records; /* the report's; with these, the rows of PROCESS_REGIONS travel apart */
} request;

static bool gather_records(const talp_channel *job, const talp_bytes *own, unsigned records,
                           talp_profile **profile) {
    bool every_region = records & TALP_RECORDS_PROCESS;
    talp_spool *spool = *profile && every_region ? talp_publish_new_spool() : NULL;
    bool gathered = talp_gather_records(job, own, every_region, *profile, spool);
    if (*profile && every_region)
        talp_publish_attach_spool(*profile, spool);
    if (!gathered) {
        talp_profile_free(*profile);
        *profile = NULL;
    }
    return gathered;
}

static bool merge_rows(request wanted, talp_reach reach, const talp_bytes *own,
                       talp_profile **profile) {
    talp_mpi_visit visit;
    talp_mpi_enter_unlisted(&visit);
    talp_transport transport = {channel_of(TALP_GROUP_JOB), channel_of(TALP_GROUP_NODE),
                                channel_of(TALP_GROUP_LEADERS)};
    talp_table_set apart =
        wanted.records ? wanted.tables & TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS) : 0;
    bool merged = talp_merge(&transport, own, wanted.tables & ~apart, reach, profile) &&
                  (!apart || gather_records(&transport.job, own, wanted.records, profile));
    TALP_CALL_COMPONENTS(settle);
    talp_mpi_leave(&visit);
    return merged;
}

static bool reduce_over_ranks(const talp_reduction *reduction, talp_profile **profile) {
    *profile = NULL;
    if (!plugin)
        return TALP_LOAD(talp_world.size) == 1 && talp_reduce_alone(reduction, profile);
    int saved_errno = errno;
    bool is_report = reduction->source == talp_capture_all;
    bool grouped = !is_report || create_groups();
    if (is_report && grouped && channel_of(TALP_GROUP_NODE).rank == 0)
        TALP_CALL_COMPONENTS(lead_node);
    /* A query's figures come before its waiting, and so before the first rank's choice of tables.
     * The report can wait for it, and skip those that nobody wants. */
    request wanted = {reduction->tables, is_report ? talp_settings.records : 0};
    if (is_report && grouped)
        grouped = plugin->broadcast(TALP_GROUP_JOB, &wanted, sizeof wanted);
    talp_table_set captured =
        is_report ? wanted.tables | TALP_TABLE_BIT(TALP_T_PROCESSES) : TALP_WIRE_TABLES;
    talp_bytes own = {0};
    bool encoded = talp_encode_rows(reduction, captured, &own);
    bool merged = grouped && create_groups() &&
                  merge_rows(wanted, reduction->reach, encoded ? &own : NULL, profile);
    free(own.data);
    errno = saved_errno;
    return merged;
}

static bool report_together(void) {
    double timeout_s = talp_settings.finalize_timeout_s;
    if (talp_monitor_needs_merge() && plugin && !talp_mpi_meet(plugin, timeout_s)) {
        talp_warn_job("not all ranks met in MPI_Finalize within %g s: some are not monitored, or "
                      "are later than --talp-finalize-timeout allows",
                      timeout_s);
        return false;
    }
    bool reported = talp_monitor_report();
    if (!reported && plugin)
        talp_warn_job("the ranks could not merge their figures, for lack of memory or through an "
                      "error in MPI");
    return reported;
}

/* The last moment at which MPI works. */
static void finish(void) {
    int saved_errno = errno;
    talp_monitor_mpi_end();
    talp_monitor_close();
    if (talp_monitor_owes_report() && !report_together())
        talp_salvage_save(TALP_SAVED_UNMERGED);
    else if (plugin)
        plugin->free_groups();
    TALP_RELEASE(talp_world.reduce, NULL);
    errno = saved_errno;
}

static void set_world(int rank, int size) {
    TALP_STORE(talp_world.rank, rank);
    TALP_STORE(talp_world.size, size);
    TALP_RELEASE(talp_world.reduce, reduce_over_ranks);
}

/* Leaves the rank and size as they are if there is no plugin. */
static void connect_to_world(int *rank, int *size) {
    bool spawned = false;
    plugin = talp_mpi_load_plugin();
    if (plugin && !plugin->world(rank, size, &spawned))
        plugin = NULL;
    if (spawned)
        talp_role_set_spawned();
    is_called_at_finalize = plugin && plugin->at_finalize(finish);
}

bool talp_mpi_job_joining(void) {
    return !atomic_exchange(&saw_init, true);
}

void talp_mpi_job_join(const void *caller, unsigned function, bool is_session) {
    int saved_errno = errno;
    int rank = talp_launcher_rank() > 0 ? talp_launcher_rank() : 0;
    int size = talp_launcher_size() > rank ? talp_launcher_size() : rank + 1;
    bool is_first = !atomic_exchange(&joined, true);
    bool has_world = !is_session && !atomic_exchange(&world_is_known, true);
    talp_ending_expect_finalize(TALP_LOAD(world_is_known));
    if (has_world)
        connect_to_world(&rank, &size);
    if (is_first) {
        talp_monitor_mpi_begin(rank, size, reduce_over_ranks);
        talp_mpi_timing_start(caller, function);
    } else if (has_world) {
        set_world(rank, size);
    }
    errno = saved_errno;
}

static unsigned function_named(const char *name) {
    unsigned function = 0;
    while (strcmp(talp_mpi_function_name(function), name) != 0)
        function++;
    return function;
}

void talp_mpi_job_catch_up(void) {
    if (!TALP_LOAD(saw_init) && talp_mpi_current_phase() == TALP_MPI_RUNNING &&
        talp_mpi_sees_every_caller() && talp_mpi_job_joining())
        talp_mpi_job_join(NULL, function_named("MPI_Init"), false);
}

void talp_mpi_job_ending(void) {
    if (is_called_at_finalize)
        talp_monitor_mpi_end();
    else if (TALP_LOAD(world_is_known))
        finish();
}

void talp_mpi_job_ended(void) {
    int saved_errno = errno;
    if (TALP_LOAD(world_is_known))
        talp_salvage_after_mpi();
    errno = saved_errno;
}

bool talp_mpi_job_saw_init(void) {
    return TALP_LOAD(saw_init);
}

void talp_mpi_job_bypassed(void) {
    talp_ending_expect_finalize(false);
    if (talp_launcher_size() > 1 && talp_launcher_rank() >= 0)
        set_world(talp_launcher_rank(), talp_launcher_size());
}
