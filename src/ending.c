#include "src/ending.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/exports.h"
#include "src/log.h"
#include "src/monitor.h"
#include "src/output_name.h"
#include "src/role.h"
#include "src/salvage/salvage.h"
#include "src/salvage/signals.h"

static bool exits_last;
static _Atomic bool expects_finalize = true;

void talp_ending_expect_finalize(bool expected) {
    expects_finalize = expected;
}

static bool only_served_the_job(void) {
    return talp_role_is_helper() ||
           ((talp_role_children_outworked_it() || talp_output_name_is_taken()) &&
            !talp_role_did_own_work());
}

void talp_ending_report_unless_mpi_will(void) {
    if (!talp_monitor_owes_report() || TALP_LOAD(talp_world.rank) >= 0)
        return;
    if (only_served_the_job()) {
        talp_monitor_waive_report();
    } else if (!talp_monitor_report()) {
        talp_warn("out of memory: the report was not written");
        talp_salvage_save(TALP_SAVED_UNMERGED);
    }
}

static void save_for_lack_of_finalize(int status) {
    if (!exits_last) {
        talp_salvage_save_for_now(TALP_SAVED_EXIT);
        return;
    }
    /* Exit would flush next, and the launcher may kill this rank while it saves. */
    fcloseall();
    talp_monitor_close();
    if (expects_finalize || status != 0)
        talp_salvage_save(TALP_SAVED_EXIT);
    else
        talp_salvage_end_without_barrier();
}

static void at_exit(int status, void *unused) {
    (void)unused;
    talp_signals_await_death();
    if (talp_role_was_launched_alone())
        talp_monitor_is_on();
    talp_ending_report_unless_mpi_will();
    if (!talp_monitor_owes_report())
        talp_salvage_discard();
    else if (TALP_LOAD(talp_world.rank) >= 0)
        save_for_lack_of_finalize(status);
    talp_signals_await_death();
}

void talp_ending_watch_exit(bool at_load) {
    exits_last = at_load;
    on_exit(at_exit, NULL);
}

void talp_ending_watch_python(void) {
    int (*is_up)(void) = talp_role_is_interpreter() ? talp_first_export("Py_IsInitialized") : NULL;
    int (*at_its_exit)(void (*)(void)) = is_up && is_up() ? talp_first_export("Py_AtExit") : NULL;
    if (at_its_exit)
        at_its_exit(talp_ending_report_unless_mpi_will);
}

void talp_ending_abrupt(int status) {
    (void)status;
}

void talp_ending_exec(const char *program, char *const *environment) {
    (void)program;
    (void)environment;
}

void talp_ending_exec_failed(void) {}
