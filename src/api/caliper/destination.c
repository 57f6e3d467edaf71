#include "src/api/caliper/destination.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "output/file.h"
#include "output/path.h"
#include "src/base/launcher.h"
#include "src/base/log.h"
#include "src/base/standard_error.h"
#include "src/core/settings.h"
#include "src/core/world.h"
#include "src/process/role.h"

static int own_rank(void) {
    int rank = TALP_LOAD(talp_world.rank);
    return rank >= 0 ? rank : talp_launcher_rank();
}

/* Neither ranks nor jobs that belong together may replace each other's files. */
static talp_name_suffix suffix_of(const talp_cali_channel *channel, talp_cali_naming naming,
                                  bool names_rank) {
    bool can_share = names_rank || talp_cali_is_on(&channel->settings, TALP_CALI_APPEND);
    talp_name_suffix suffix = talp_role_suffix(can_share);
    if (naming.with_pid)
        snprintf(suffix.text, sizeof suffix.text, "_%d", channel->pid);
    int rank = TALP_LOAD(talp_world.rank);
    size_t length = strlen(suffix.text);
    if (!can_share && (rank > 0 || (naming.per_process && TALP_LOAD(talp_world.size) > 1)))
        snprintf(suffix.text + length, sizeof suffix.text - length, "-%d", rank);
    return suffix;
}

bool talp_cali_destination(char path[PATH_MAX], bool *is_stream, const talp_cali_channel *channel,
                           const talp_cali_globals *globals, talp_cali_naming naming) {
    talp_cali_writer writer = {globals,      talp_start_directory, own_rank(),
                               channel->pid, channel->start_time,  (uintptr_t)channel};
    talp_cali_name name;
    bool fits = talp_cali_name_of(&name, &channel->settings, naming, &writer);
    *is_stream = name.is_stream;
    bool is_shared = !name.is_stream && !name.is_unique;
    return fits &&
           talp_path_with_suffix(path, name.path,
                                 is_shared ? suffix_of(channel, naming, name.has_rank).text : "");
}

bool talp_cali_deliver(const talp_cali_channel *channel, const talp_cali_globals *globals,
                       talp_cali_naming naming, talp_cali_content *content, const void *context) {
    const char *config = talp_cali_configs[talp_cali_channel_config(channel)].names[0];
    char path[PATH_MAX];
    bool is_stream;
    if (!talp_cali_destination(path, &is_stream, channel, globals, naming)) {
        talp_warn("%s cannot write its output: %s", config, strerror(errno));
        return false;
    }
    if (strcmp(path, "/dev/stderr") == 0) {
        int descriptor = talp_standard_error();
        if (descriptor < 0)
            return false;
        snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    }
    /* What the application has printed so far comes first. */
    if (strcmp(path, "/dev/stdout") == 0)
        fflush(stdout);
    int error =
        talp_cali_write_file(path, is_stream, &channel->settings, globals, content, context);
    if (error)
        talp_warn("%s cannot write %.400s: %s", config, path, talp_file_cause(error));
    return !error;
}
