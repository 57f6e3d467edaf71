#include "src/job/saving/publisher.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "src/base/child.h"
#include "src/base/standard_error.h"
#include "src/core/settings.h"
#include "src/job/saving/store.h"
#include "src/process/output_name.h"

enum { LIMIT_MS = 30000 };

talp_gathered talp_publish_in_child(const talp_gathering *run) {
    const char *const *flags = talp_settings_sources;
    const char *const arguments[] = {"talp-publish", flags[0] ? flags[0] : "",
                                     flags[1] ? flags[1] : "", NULL};
    talp_publish_order order = {*talp_output_name_of_process(), *run};
    int output = fcntl(STDOUT_FILENO, F_GETFD) < 0 ? -1 : STDOUT_FILENO;
    int input = memfd_create("talp-order", MFD_CLOEXEC);
    if (input < 0)
        return TALP_GATHERED_AND_KEPT;
    int status = TALP_CHILD_NOT_STARTED;
    if (talp_write_all(input, &order, sizeof order) &&
        talp_store_write_to(input, TALP_SAVED_UNMERGED) == 0)
        status = talp_child_run(
            &(talp_child){arguments, {input, output, talp_standard_error()}, LIMIT_MS});
    close(input);
    return status >= 0 && status <= TALP_NOT_GATHERED ? status : TALP_GATHERED_AND_KEPT;
}
