#include "src/process/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "saved/process.h"
#include "src/base/host.h"
#include "src/base/launcher.h"
#include "src/process/role.h"

talp_saver talp_identity;

void talp_identity_note(void) {
    if (talp_identity.pid == getpid())
        return;
    talp_process_status status = {0};
    talp_process_read(getpid(), &status);
    talp_identity.pid = getpid();
    talp_identity.start_ticks = status.start_ticks;
    talp_identity.start = talp_role_start_time();
    memcpy(talp_identity.host, talp_this_host().text, sizeof talp_identity.host);
    uint64_t job = talp_launcher_job();
    if (job)
        snprintf(talp_identity.job, sizeof talp_identity.job, "%016" PRIx64, job);
}
