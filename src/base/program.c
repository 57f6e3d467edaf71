#include "src/base/program.h"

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

/* The file that execvp would choose. False if there is none. */
static bool find_on_path(const char *command, char file[static PATH_MAX]) {
    size_t size = strlen(command) + 1;
    if (strchr(command, '/'))
        return size <= PATH_MAX && memcpy(file, command, size);
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        struct stat status;
        if (length + sizeof "./" + size <= PATH_MAX) {
            memcpy(stpcpy(mempcpy(file, folders, length), length ? "/" : "./"), command, size);
            if (access(file, X_OK) == 0 && stat(file, &status) == 0 && S_ISREG(status.st_mode))
                return true;
        }
        folders += length;
        if (!*folders)
            return false;
    }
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

static talp_obstacle obstacle_in_elf(const char *file, int descriptor) {
    ElfW(Ehdr) header;
    char loader[PATH_MAX];
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (talp_obstacle){0};
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return (talp_obstacle){.reason = "is a 32-bit program", .is_other_system = true};
    if (header.e_machine != own_header.e_machine)
        return (talp_obstacle){.reason = "is built for another processor", .is_other_system = true};
    if (!read_loader(descriptor, &header, loader))
        return (talp_obstacle){0};
    if (has_prefix(basename(loader), "ld-musl"))
        return (talp_obstacle){.reason = "is built for musl, not glibc", .is_other_system = true};
    bool is_loader = has_prefix(basename(file), "ld-") || has_prefix(basename(file), "ld64.so") ||
                     strcmp(basename(file), "ld.so") == 0;
    return (talp_obstacle){.reason = *loader || is_loader ? NULL : "is linked statically"};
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

/* What a script's first line leads to, also by way of env. False if this is no such script. */
static bool find_interpreter(int descriptor, char file[static PATH_MAX]) {
    static const char blanks[] = " \t";
    char line[MAX_FIRST_LINE + 1] = "";
    if (pread(descriptor, line, MAX_FIRST_LINE, 0) < 0 || !has_prefix(line, "#!"))
        return false;
    line[strcspn(line, "\n")] = '\0';
    char *rest;
    const char *first = strtok_r(line + 2, blanks, &rest);
    if (!first)
        return false;
    const char *word = strcmp(basename(first), "env") == 0 ? strtok_r(NULL, blanks, &rest) : NULL;
    while (word && (strcmp(word, "-S") == 0 || strchr(word, '=')))
        word = strtok_r(NULL, blanks, &rest);
    return word && *word != '-' ? find_on_path(word, file) : strcpy(file, first) != NULL;
}

/* The kernel ignores a script's own set-uid bit. */
static talp_obstacle obstacle_in(const char *file, int depth) {
    struct stat status;
    talp_obstacle found = {0};
    if (depth > MAX_INTERPRETERS || stat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return found;
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    char interpreter[PATH_MAX];
    bool is_script = descriptor >= 0 && find_interpreter(descriptor, interpreter);
    if (is_script)
        found = obstacle_in(interpreter, depth + 1);
    else if (descriptor >= 0)
        found = obstacle_in_elf(file, descriptor);
    if (!is_script && !found.reason)
        found.reason = privilege_of(file, &status);
    if (is_script && found.reason && !*found.interpreter)
        strcpy(found.interpreter, interpreter);
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

talp_obstacle talp_preload_obstacle(const char *command) {
    char file[PATH_MAX];
    return find_on_path(command, file) ? obstacle_in(file, 0) : (talp_obstacle){0};
}
