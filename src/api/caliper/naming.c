#include "src/api/caliper/naming.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "metrics/hash.h"
#include "output/file.h"
#include "output/number.h"
#include "output/path.h"

/* A name that fills this was cut, and is too long for a path even without a leading "~/". */
enum { NAME_SIZE = PATH_MAX + sizeof "~/" };

/* Returns where the text begins in the name. */
static char *append(char name[NAME_SIZE], const char *text, size_t length) {
    size_t used = strlen(name);
    snprintf(name + used, NAME_SIZE - used, "%.*s", (int)length, text);
    return name + used;
}

/* Replaces each %attribute% by its value, which never names a folder. Returns whether one of them
 * was the rank. */
static bool append_expanded(char name[NAME_SIZE], const char *text,
                            const talp_cali_writer *writer) {
    talp_number rank = talp_format_integer(writer->rank > 0 ? writer->rank : 0);
    bool names_rank = false;
    const char *open;
    const char *close;
    for (; (open = strchr(text, '%')) && (close = strchr(open + 1, '%')); text = close + 1) {
        char key[PATH_MAX];
        snprintf(key, sizeof key, "%.*s", (int)(close - open - 1), open + 1);
        bool is_rank = strcmp(key, TALP_CALI_RANK) == 0;
        const char *value = is_rank ? rank.text : talp_cali_globals_find(writer->globals, key);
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
static void append_unique(char name[NAME_SIZE], const talp_cali_writer *writer) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    char text[64] = "";
    struct tm local;
    if (localtime_r(&writer->start_time.tv_sec, &local))
        strftime(text, sizeof text, "%Y%m%d-%H%M%S_", &local);
    append(name, text + strlen("20"), sizeof text);
    snprintf(text, sizeof text, "%d_", writer->pid);
    append(name, text, sizeof text);
    uint64_t noise = talp_hash_word(writer->seed, (uint64_t)writer->start_time.tv_nsec);
    noise = talp_hash_word(noise, (uint64_t)writer->rank);
    for (int count = 0; count < 12; count++, noise /= sizeof letters - 1)
        append(name, &letters[noise % (sizeof letters - 1)], 1);
}

bool talp_cali_name_of(talp_cali_name *result, const talp_cali_settings *settings,
                       talp_cali_naming naming, const talp_cali_writer *writer) {
    const char *folder = settings->texts[TALP_CALI_OUTDIR];
    const char *output = settings->texts[TALP_CALI_OUTPUT];
    output = output ? output : naming.usual;
    result->is_unique = !output;
    result->has_rank = false;
    result->is_stream = output && (strcmp(output, "stdout") == 0 || strcmp(output, "stderr") == 0);
    if (result->is_stream)
        return snprintf(result->path, PATH_MAX, "/dev/%s", output) > 0;

    char name[NAME_SIZE] = "";
    if (folder && !(output && (output[0] == '/' || strncmp(output, "~/", 2) == 0))) {
        result->has_rank = append_expanded(name, folder, writer);
        append(name, "/", 1);
    }
    if (output)
        result->has_rank |= append_expanded(name, output, writer);
    else
        append_unique(name, writer);
    if (!talp_path_expand(result->path, writer->directory, name, NULL))
        return false;
    if ((result->is_stream = output && talp_path_is_stream(result->path)))
        return true;

    snprintf(name, sizeof name, "%s", result->path);
    if (!output ||
        (naming.needs_extension && strcmp(talp_path_extension(name), naming.extension) != 0))
        append(name, naming.extension, strlen(naming.extension));
    return talp_path_with_suffix(result->path, name, "");
}

int talp_cali_write_file(const char *path, bool is_stream, const talp_cali_settings *settings,
                         const talp_cali_globals *globals, talp_cali_content *content,
                         const void *context) {
    bool appends = !is_stream && talp_cali_is_on(settings, TALP_CALI_APPEND);
    talp_file file;
    if ((appends ? talp_file_open_append : talp_file_open)(&file, path)) {
        int error = globals->failed ? ENOMEM : content(file.stream, context);
        file.error = file.error ? file.error : error;
        talp_file_commit(&file);
    }
    return file.error;
}
