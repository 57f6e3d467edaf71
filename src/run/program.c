#include "src/run/program.h"

#include "src/run/message.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The file that execvp would choose, as a new string, or NULL. */
static char *find_on_path(const char *command) {
    if (strchr(command, '/'))
        return run_format("%s", command);
    const char *path = getenv("PATH");
    char *folders = run_format("%s", path ? path : "/bin:/usr/bin");
    char *rest = folders;
    char *file = NULL;
    for (const char *folder; !file && (folder = strsep(&rest, ":"));) {
        struct stat status;
        file = run_format("%s/%s", *folder ? folder : ".", command);
        if (access(file, X_OK) != 0 || stat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
            free(file);
            file = NULL;
        }
    }
    free(folders);
    return file;
}

static bool read_at(int descriptor, void *into, size_t size, size_t offset) {
    return pread(descriptor, into, size, (off_t)offset) == (ssize_t)size;
}

/* A whole program of this machine's kind that names no loader. */
static bool names_no_loader(int descriptor) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (!read_at(descriptor, &segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

static bool is_static(const char *file) {
    if (strncmp(basename(file), "ld-", 3) == 0 || strcmp(basename(file), "ld.so") == 0)
        return false; /* the loader itself */
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool found = names_no_loader(descriptor);
    close(descriptor);
    return found;
}

static const char *obstacle_in(const char *file) {
    struct stat status;
    struct statvfs volume;
    if (stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (statvfs(file, &volume) == 0 && !(volume.f_flag & ST_NOSUID)) {
        if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
            return "is set-uid";
        if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
            return "is set-gid";
    }
    return is_static(file) ? "is linked statically" : NULL;
}

const char *run_preload_obstacle(const char *command) {
    char *file = find_on_path(command);
    const char *obstacle = file ? obstacle_in(file) : NULL;
    free(file);
    return obstacle;
}

bool run_is_launcher(const char *command) {
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                            "srun",   "aprun",   "jsrun"};
    const char *name = basename(command);
    size_t size = strcspn(name, "."); /* mpirun.mpich */
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (size == strlen(launchers[i]) && strncmp(name, launchers[i], size) == 0)
            return true;
    return false;
}
