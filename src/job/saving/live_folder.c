#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "saved/process.h"
#include "src/job/saving/live.h"

talp_live_place talp_live_place_of(const char *key) {
    /* A pid means something only within its namespace, and containers may share the folder. */
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    talp_live_place place;
    snprintf(place.folder, sizeof place.folder, "/dev/shm/talp-%u", geteuid());
    snprintf(place.prefix, sizeof place.prefix, "%08" PRIx32 "%08" PRIx32 "-",
             (uint32_t)pids.st_ino, (uint32_t)talp_hash_text(key ? key : ""));
    return place;
}

int talp_live_open_folder(const talp_live_place *place) {
    int folder = open(place->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return folder;
    close(folder);
    errno = EACCES;
    return -1;
}

bool talp_live_visit(const talp_live_place *place, talp_live_visitor *visit, void *context) {
    enum { NAMESPACE_DIGITS = 8 };
    int folder = talp_live_open_folder(place);
    if (folder < 0)
        return true;
    DIR *entries = fdopendir(folder);
    if (!entries) {
        close(folder);
        return false;
    }
    size_t prefix_size = strlen(place->prefix);
    bool going = true;
    for (const struct dirent *entry; going && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strlen(name) <= prefix_size || strncmp(name, place->prefix, NAMESPACE_DIGITS) != 0)
            continue;
        char *end;
        long pid = strtol(name + prefix_size, &end, 10);
        if (*end != '-')
            continue;
        errno = 0;
        if (talp_process_is_alive(pid, strtoll(end + 1, NULL, 10))) {
            if (visit && strncmp(name, place->prefix, prefix_size) == 0)
                going = visit(context, folder, name, (int)pid);
        } else if (errno == 0 || errno == ENOENT) {
            unlinkat(folder, name, 0);
        }
    }
    closedir(entries);
    return going;
}
