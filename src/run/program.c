#include "src/run/program.h"

#include "src/run/message.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits: on a script's first line, and on interpreters that are scripts. */
enum { MAX_FIRST_LINE = 256, MAX_INTERPRETERS = 5 };

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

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

/* The loader that a program names: empty if it has none. False if the file is cut short. */
static bool read_loader(int descriptor, const ElfW(Ehdr) * header, char loader[static PATH_MAX]) {
    ElfW(Phdr) segment;
    memset(loader, 0, PATH_MAX);
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(descriptor, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
            return false;
        if (segment.p_type == PT_INTERP)
            return segment.p_filesz < PATH_MAX &&
                   read_at(descriptor, loader, segment.p_filesz, segment.p_offset);
    }
    return true;
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static run_obstacle obstacle_in_elf(const char *file, int descriptor) {
    ElfW(Ehdr) header;
    char loader[PATH_MAX];
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (run_obstacle){0};
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return (run_obstacle){.reason = "is a 32-bit program", .is_other_system = true};
    if (header.e_machine != own_header.e_machine)
        return (run_obstacle){.reason = "is built for another processor", .is_other_system = true};
    if (!read_loader(descriptor, &header, loader))
        return (run_obstacle){0};
    if (has_prefix(basename(loader), "ld-musl"))
        return (run_obstacle){.reason = "is built for musl, not glibc", .is_other_system = true};
    bool is_loader = has_prefix(basename(file), "ld-") || has_prefix(basename(file), "ld64.so") ||
                     strcmp(basename(file), "ld.so") == 0;
    return (run_obstacle){.reason = *loader || is_loader ? NULL : "is linked statically"};
}

/* The loader ignores LD_PRELOAD in a program that gains privileges as it starts. */
static const char *privilege_of(const char *file, const struct stat *status) {
    struct statvfs volume;
    if (statvfs(file, &volume) != 0 || (volume.f_flag & ST_NOSUID))
        return NULL;
    if (getuid() != 0 && getxattr(file, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return NULL;
    if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
        return "is set-uid";
    if ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) && status->st_gid != getgid())
        return "is set-gid";
    return NULL;
}

/* What a script's first line leads to, also by way of env, as a new string; or NULL. */
static char *interpreter_of(int descriptor) {
    static const char blanks[] = " \t";
    char line[MAX_FIRST_LINE + 1] = "";
    if (pread(descriptor, line, MAX_FIRST_LINE, 0) < 0 || !has_prefix(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    char *rest;
    const char *first = strtok_r(line + 2, blanks, &rest);
    if (!first)
        return NULL;
    const char *word = strcmp(basename(first), "env") == 0 ? strtok_r(NULL, blanks, &rest) : NULL;
    while (word && (strcmp(word, "-S") == 0 || strchr(word, '=')))
        word = strtok_r(NULL, blanks, &rest);
    return word && *word != '-' ? find_on_path(word) : run_format("%s", first);
}

/* The kernel ignores a script's own set-uid bit. */
static run_obstacle obstacle_in(const char *file, int depth) {
    struct stat status;
    run_obstacle found = {0};
    if (depth > MAX_INTERPRETERS || stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return found;
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    char *interpreter = descriptor < 0 ? NULL : interpreter_of(descriptor);
    if (interpreter)
        found = obstacle_in(interpreter, depth + 1);
    else if (descriptor >= 0)
        found = obstacle_in_elf(file, descriptor);
    if (!interpreter && !found.reason)
        found.reason = privilege_of(file, &status);
    if (found.reason && !found.interpreter)
        found.interpreter = interpreter;
    else
        free(interpreter);
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

run_obstacle run_preload_obstacle(const char *command) {
    char *file = find_on_path(command);
    run_obstacle obstacle = file ? obstacle_in(file, 0) : (run_obstacle){0};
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
