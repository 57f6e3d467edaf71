#include "src/api/caliper/destination.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/file.h"
#include "output/path.h"
#include "src/base/launcher.h"
#include "src/base/log.h"
#include "src/base/standard_error.h"
#include "src/core/settings.h"
#include "src/core/world.h"
#include "src/process/role.h"

/* A pattern for talp_path_expand in the making. */
typedef struct {
    char text[PATH_MAX];
    size_t length;
    bool too_long;
    bool names_rank;
} pattern;

static void add_text(pattern *to, const char *text, size_t length, bool may_name_folders) {
    for (size_t at = 0; at < length; at++) {
        to->too_long |= to->length + 2 >= sizeof to->text;
        if (to->too_long)
            return;
        if (text[at] == '%')
            to->text[to->length++] = '%';
        to->text[to->length++] = (char)(text[at] == '/' && !may_name_folders ? '_' : text[at]);
    }
}

static void add_word(pattern *to, const char *word) {
    add_text(to, word, strlen(word), false);
}

static int own_rank(void) {
    int rank = TALP_LOAD(talp_world.rank);
    return rank >= 0 ? rank : talp_launcher_rank();
}

static void add_value(pattern *to, const char *name, const talp_cali_globals *globals) {
    if (strcmp(name, TALP_CALI_RANK) == 0) {
        add_word(to, talp_format_integer(own_rank() > 0 ? own_rank() : 0).text);
        to->names_rank = true;
        return;
    }
    const char *value = talp_cali_globals_find(globals, name);
    if (value)
        add_word(to, strcmp(value, "..") == 0 ? "__" : value);
}

/* Expands each %attribute%. */
static void add_expanded(pattern *to, const char *text, const talp_cali_globals *globals) {
    const char *open;
    const char *close;
    for (; (open = strchr(text, '%')) && (close = strchr(open + 1, '%')); text = close + 1) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%.*s", (int)(close - open - 1), open + 1);
        add_text(to, text, (size_t)(open - text), true);
        add_value(to, name, globals);
    }
    add_text(to, text, strlen(text), true);
}

/* YYMMDD-hhmmss_PID_ and twelve letters; the same at each flush. */
static void add_unique_name(pattern *to, const talp_cali_channel *channel) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    char text[64] = "";
    struct tm local;
    if (localtime_r(&channel->start_time.tv_sec, &local))
        strftime(text, sizeof text, "%Y%m%d-%H%M%S_", &local);
    add_word(to, text + strlen("20"));
    add_word(to, talp_format_integer(channel->pid).text);
    add_word(to, "_");
    uint64_t noise = talp_hash_word((uintptr_t)channel, (uint64_t)channel->start_time.tv_nsec);
    noise = talp_hash_word(noise, (uint64_t)own_rank());
    for (int count = 0; count < 12; count++, noise /= sizeof letters - 1)
        add_text(to, &letters[noise % (sizeof letters - 1)], 1, false);
}

static bool is_stream_path(const char *path) {
    struct stat status;
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static bool resolve(char path[PATH_MAX], const pattern *from) {
    errno = ENAMETOOLONG;
    return !from->too_long &&
           talp_path_expand(path, talp_start_directory, from->text, &(talp_path_values){0});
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

    pattern name = {0};
    if (folder && !(output && (output[0] == '/' || strncmp(output, "~/", 2) == 0))) {
        add_expanded(&name, folder, globals);
        add_text(&name, "/", 1, true);
    }
    if (!output) {
        add_unique_name(&name, channel);
        add_word(&name, naming.extension);
        return resolve(path, &name);
    }
    add_expanded(&name, output, globals);
    if (!resolve(path, &name))
        return false;
    if ((*is_stream = is_stream_path(path)))
        return true;
    if (naming.needs_extension && strcmp(talp_path_extension(path), naming.extension) != 0)
        add_word(&name, naming.extension);

    char shared[PATH_MAX];
    return resolve(shared, &name) &&
           talp_path_with_suffix(path, shared, suffix_of(channel, naming, name.names_rank).text);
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
