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

/* A name that fills this was cut, and is too long for a path even without a leading "~/". */
enum { NAME_SIZE = PATH_MAX + sizeof "~/" };

/* Returns where the text begins in the name. */
static char *append(char name[NAME_SIZE], const char *text, size_t length) {
    size_t used = strlen(name);
    snprintf(name + used, NAME_SIZE - used, "%.*s", (int)length, text);
    return name + used;
}

static int own_rank(void) {
    int rank = TALP_LOAD(talp_world.rank);
    return rank >= 0 ? rank : talp_launcher_rank();
}

/* Replaces each %attribute% by its value, which never names a folder. Returns whether one of them
 * was the rank. */
static bool append_expanded(char name[NAME_SIZE], const char *text,
                            const talp_cali_globals *globals) {
    talp_number rank = talp_format_integer(own_rank() > 0 ? own_rank() : 0);
    bool names_rank = false;
    const char *open;
    const char *close;
    for (; (open = strchr(text, '%')) && (close = strchr(open + 1, '%')); text = close + 1) {
        char key[PATH_MAX];
        snprintf(key, sizeof key, "%.*s", (int)(close - open - 1), open + 1);
        bool is_rank = strcmp(key, TALP_CALI_RANK) == 0;
        const char *value = is_rank ? rank.text : talp_cali_globals_find(globals, key);
        value = !value ? "" : strcmp(value, "..") == 0 ? "__" : value;
        append(name, text, (size_t)(open - text));
        for (char *slash = append(name, value, strlen(value)); (slash = strchr(slash, '/'));)
            *slash = '_';
        names_rank |= is_rank;
    }
    append(name, text, strlen(text));
    return names_rank;
}

/* YYMMDD-hhmmss_PID_ and twelve letters; the same at each flush. */
static void append_unique(char name[NAME_SIZE], const talp_cali_channel *channel) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    char text[64] = "";
    struct tm local;
    if (localtime_r(&channel->start_time.tv_sec, &local))
        strftime(text, sizeof text, "%Y%m%d-%H%M%S_", &local);
    append(name, text + strlen("20"), sizeof text);
    snprintf(text, sizeof text, "%d_", channel->pid);
    append(name, text, sizeof text);
    uint64_t noise = talp_hash_word((uintptr_t)channel, (uint64_t)channel->start_time.tv_nsec);
    noise = talp_hash_word(noise, (uint64_t)own_rank());
    for (int count = 0; count < 12; count++, noise /= sizeof letters - 1)
        append(name, &letters[noise % (sizeof letters - 1)], 1);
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
    const char *folder = channel->settings.texts[TALP_CALI_OUTDIR];
    const char *output = channel->settings.texts[TALP_CALI_OUTPUT];
    output = output ? output : naming.usual;
    *is_stream = output && (strcmp(output, "stdout") == 0 || strcmp(output, "stderr") == 0);
    if (*is_stream)
        return snprintf(path, PATH_MAX, "/dev/%s", output) > 0;

    char name[NAME_SIZE] = "";
    bool names_rank = false;
    if (folder && !(output && (output[0] == '/' || strncmp(output, "~/", 2) == 0))) {
        names_rank = append_expanded(name, folder, globals);
        append(name, "/", 1);
    }
    if (output)
        names_rank |= append_expanded(name, output, globals);
    else
        append_unique(name, channel);
    if (!talp_path_expand(path, talp_start_directory, name, NULL))
        return false;
    if ((*is_stream = output && talp_path_is_stream(path)))
        return true;

    snprintf(name, sizeof name, "%s", path);
    if (!output ||
        (naming.needs_extension && strcmp(talp_path_extension(name), naming.extension) != 0))
        append(name, naming.extension, strlen(naming.extension));
    return talp_path_with_suffix(path, name,
                                 output ? suffix_of(channel, naming, names_rank).text : "");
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
    bool appends = !is_stream && talp_cali_is_on(&channel->settings, TALP_CALI_APPEND);
    talp_file file;
    if ((appends ? talp_file_open_append : talp_file_open)(&file, path)) {
        int error = globals->failed ? ENOMEM : content(file.stream, context);
        file.error = file.error ? file.error : error;
        talp_file_commit(&file);
    }
    if (file.error)
        talp_warn("%s cannot write %.400s: %s", config, path, talp_file_cause(file.error));
    return !file.error;
}
