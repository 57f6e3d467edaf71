/* Usage: scenes SCENE [ARGUMENT...]
 * Moves known numbers of bytes, each way of doing so in a region of its own. */
#define _GNU_SOURCE
#include <dirent.h>
#include <netinet/in.h>
#include <pty.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <wchar.h>

#include "habits/habit.h"

/* talp's functions are weak here. */
static void mark(__typeof__(talp_region_begin) *edge, const char *region) {
    CHECK(edge);
    edge(region);
}

#define IN(region)                                              \
    for (int once = (mark(talp_region_begin, region), 1); once; \
         once = 0, mark(talp_region_end, region))

enum { MIB = 1 << 20 };

static char data[MIB];
static char **arguments;
static int rank;

static long long wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int create(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0);
    return file;
}

static void put(int file, long size) {
    CHECK(write(file, data, (size_t)size) == size);
}

static void make_file(const char *name, long size) {
    int file = create(name);
    put(file, size);
    CHECK(close(file) == 0);
}

/* The time in write_checkpoint, on a CPU and by the wall clock. */
static long long writing_cpu, writing_wall;

__attribute__((noinline)) static void write_checkpoint(int file, long ms) {
    long long began = wall_ns();
    long long cpu_before = cpu_time_ns();
    writing_cpu -= cpu_before;
    /* Large calls, and enough CPU time on a busy machine, so that what lies between them and the
     * fixed costs are next to nothing. */
    struct iovec pieces[] = {{data, MIB}, {data, MIB}, {data, MIB}, {data, MIB}};
    while (wall_ns() < began + ms * 1000000 || cpu_time_ns() < cpu_before + ms * 750000)
        CHECK(pwritev(file, pieces, 4, 0) == 4L * MIB);
    writing_cpu += cpu_time_ns();
    writing_wall += wall_ns() - began;
}

static void print_writing(void) {
    dprintf(STDOUT_FILENO, "{\"rank\": %d, \"cpu\": %lld, \"wall\": %lld}\n", rank, writing_cpu,
            writing_wall);
}

/* Each step computes for a quarter of its time, and writes for the rest. */
static void steps(void) {
    char name[32];
    snprintf(name, sizeof name, "out.%d", rank);
    int file = create(name);
    for (int step = 0; step < 3; step++) {
        IN("compute")
        for (long long end = wall_ns() + 50000000; wall_ns() < end;)
            continue;
        IN("output") write_checkpoint(file, 150);
    }
    print_writing();
}

static void posix(void) {
    int file = create("data");
    int copy = create("copy");
    struct iovec parts[] = {{data, 10}, {data, 20}};
    /* The compiler cannot check this size, and so leaves that to the C library. */
    volatile size_t hundred = 100;
    IN("write") put(file, 1000);
    IN("pwrite") CHECK(pwrite(file, data, 200, 5LL << 30) == 200);
    IN("writev") CHECK(writev(file, parts, 2) + pwritev(file, parts, 2, 0) == 60);
    IN("dprintf") CHECK(dprintf(file, "%d %.1f", 1234, 0.5) == 8);
    lseek(file, 0, SEEK_SET);
    IN("read") CHECK(read(file, data, hundred) == 100);
    IN("pread") CHECK(pread(file, data, 10 * hundred, 5LL << 30) == 200);
    IN("readv") CHECK(readv(file, parts, 2) + preadv2(file, parts, 2, 0, 0) == 60);
    IN("sendfile") CHECK(sendfile(copy, file, &(off_t){0}, 300) == 300);
    IN("copy_file_range") CHECK(copy_file_range(file, &(off_t){0}, copy, NULL, 400, 0) == 400);
    IN("truncate") CHECK(ftruncate(file, 10) == 0 && truncate("copy", 10) == 0);
    IN("sync") CHECK(fsync(file) == 0 && fdatasync(file) == 0);
    struct stat status;
    IN("stat") CHECK(stat("data", &status) + lstat("./data", &status) + fstat(file, &status) == 0);
    IN("close") CHECK(close(file) == 0 && close(copy) == 0);
    IN("missing") CHECK(open("missing", O_RDONLY) == -1 && errno == ENOENT);
    IN("names")
    CHECK(mkdir("folder", 0700) == 0 && rename("copy", "folder/copy") == 0 &&
          closedir(opendir("folder")) == 0 && unlink("folder/copy") == 0 && rmdir("folder") == 0);
}

static void streams(void) {
    FILE *stream;
    IN("fputc") {
        stream = fopen("text", "w");
        for (int at = 0; at < 100000; at++)
            fputc('7', stream);
        fflush(stream);
    }
    IN("fprintf") {
        for (int at = 0; at < 1000; at++)
            fprintf(stream, "%9d\n", at);
        fflush(stream);
    }
    IN("fwrite") CHECK(fwrite(data, 1, MIB, stream) == MIB && fclose(stream) == 0);
    IN("getc") {
        stream = fopen("text", "r");
        while (getc_unlocked(stream) != EOF)
            continue;
    }
    rewind(stream);
    IN("fread") CHECK(fread(data, 1, MIB, stream) == MIB);
    IN("freopen") CHECK(freopen("again", "w", stream) && fputs("12345", stream) && !fclose(stream));
    IN("wide") CHECK((stream = fopen("wide", "w")) && fputws(L"abc", stream) && !fclose(stream));
    IN("tmpfile") CHECK((stream = tmpfile()) && fputs("1234", stream) && !fclose(stream));
    IN("memory")
    CHECK((stream = fmemopen(data, 99, "w")) && fputs("12", stream) && !fclose(stream));
    IN("stdout") CHECK(puts("1234567") && !fflush(stdout));
}

static void pass(int to, int from) {
    CHECK(write(to, "abc\n", 4) == 4 && read(from, data, 99) > 0);
}

static void not_files(void) {
    int ends[2];
    IN("pipe") CHECK(pipe(ends) == 0 && (pass(ends[1], ends[0]), 1));
    IN("socket") CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && (pass(ends[1], ends[0]), 1));
    IN("terminal") CHECK(!openpty(&ends[0], &ends[1], 0, 0, 0) && (pass(ends[0], ends[1]), 1));
    IN("device") pass(open("/dev/null", O_WRONLY), open("/dev/zero", O_RDONLY));
    CHECK(mkfifo("fifo", 0600) == 0 && symlink("/dev/null", "sink") == 0);
    IN("fifo") CHECK((ends[0] = open("fifo", O_RDWR)) >= 0 && (pass(ends[0], ends[0]), 1));
    IN("link") put(open("sink", O_WRONLY), 10);
    IN("memfd") put(memfd_create("scratch", 0), 10);
    IN("proc") {
        FILE *status = fopen("/proc/self/status", "r");
        CHECK(getc(status) != EOF && fclose(status) == 0 && access("/sys/devices", F_OK) == 0);
    }
    IN("popen") {
        FILE *child = popen("echo words", "r"); // NOLINT(cert-env33-c): this is what is tested
        CHECK(getc(child) == 'w' && pclose(child) != -1);
    }
}

static void *write_late(void *to) {
    usleep(100000);
    put(*(int *)to, 1);
    return NULL;
}

/* One number stands for one thing after another. */
static void reuse(void) {
    int file = create("first");
    put(file, 1);
    int ends[2];
    syscall(SYS_close, file);
    CHECK(pipe(ends) == 0 && ends[0] == file);
    pass(ends[1], ends[0]);
    syscall(SYS_close, file);
    CHECK(syscall(SYS_openat, AT_FDCWD, "raw", O_WRONLY | O_CREAT, 0600) == file);
    put(file, 20);
    put(dup(file), 20);
    CHECK(dup2(create("replacing"), file) == file);
    put(file, 300);
    pid_t child = vfork();
    if (child == 0)
        // NOLINTNEXTLINE(clang-analyzer-unix.Vfork): programs do this
        _exit(dup2(open("/dev/null", O_WRONLY), file) != file || write(file, "x", 1) != 1);
    CHECK(status_of(child) == 0);
    put(file, 300);

    /* So many calls that each is no longer checked. Then a long wait for a pipe, in disguise. */
    file = create("busy");
    CHECK(pipe(ends) == 0);
    pthread_t writer = start_thread(write_late, &ends[1]);
    for (int call = 0; call < 4000; call++)
        put(file, 1);
    CHECK(syscall(SYS_dup3, ends[0], file, 0) == file);
    IN("wait") CHECK(read(file, data, 1) == 1);
    pthread_join(writer, NULL);
}

static void append_often(const char *name, int size) {
    for (int call = 0; call < 500; call++) {
        int file = open(name, O_RDWR | O_CREAT | O_APPEND, 0600);
        put(file, size);
        CHECK(close(file) == 0 && access(name, F_OK) == 0);
    }
}

static void *append_beside(void *name) {
    append_often(name, 8);
    return NULL;
}

/* One path stands for one thing after another, in so many calls that each is no longer checked. */
static void same_path(void) {
    int top = open(".", O_RDONLY);
    CHECK(mkdir("inner", 0700) == 0);
    append_often("log", 1);
    CHECK(chdir("inner") == 0);
    append_often("log", 2);
    CHECK(access("absent", F_OK) != 0);
    CHECK(fchdir(top) == 0);
    CHECK(access("missing", F_OK) != 0);
    append_often("log", 4);
    CHECK(unlink("log") == 0 && mkfifo("log", 0600) == 0);
    append_often("log", 1);
    CHECK(symlink("inner/log", "link") == 0 && rename("link", "log") == 0);
    append_often("log", 16);
    pthread_join(start_thread(append_beside, "beside"), NULL);
}

enum { BURST = 600 };

static const char *numbered(const char *stem, int number) {
    static char name[64];
    snprintf(name, sizeof name, "%s%d", stem, number);
    return name;
}

/* From here on, calls are too frequent for each to be checked. */
static void hurry(void) {
    int file = create("hurry");
    for (int call = 0; call < BURST; call++)
        CHECK(access("hurry", F_OK) == 0 && read(file, data, 1) == 0);
    CHECK(close(file) == 0);
}

/* Each of the ways in which talp may learn what was opened. */
static void write_in_way(int way, const char *name, int size) {
    FILE *stream = way == 0 ? fopen(name, "r+") : NULL;
    int file = way == 0 ? -1 : open(name, O_RDWR);
    struct stat status;
    if (way == 0) {
        CHECK(fwrite(data, (size_t)size, 1, stream) == 1 && fclose(stream) == 0);
        return;
    }
    CHECK(way != 1 || fstat(file, &status) == 0);
    CHECK(way != 2 || fstatat(file, "", &status, AT_EMPTY_PATH) == 0);
    if (way == 3) {
        int source = open("source", O_RDONLY);
        CHECK(sendfile(file, source, NULL, (size_t)size) == size && close(source) == 0);
    } else {
        put(file, size);
    }
    CHECK(close(file) == 0);
}

/* Pipes, devices and a terminal, by new names amid those of files. */
static void disguised(void) {
    char terminal[64];
    int ends[2];
    CHECK(openpty(&ends[0], &ends[1], terminal, NULL, NULL) == 0);
    make_file("source", 100);
    for (int at = 0; at < BURST; at++) {
        make_file(numbered("file", at), 0);
        CHECK(mkfifo(numbered("fifo", at), 0600) == 0);
        CHECK(symlink("/dev/null", numbered("device", at)) == 0);
        CHECK(symlink(terminal, numbered("terminal", at)) == 0);
    }
    hurry();
    for (int at = 0; at < BURST; at++) {
        write_in_way(at % 5, numbered("file", at), 10);
        write_in_way(at % 5, numbered("fifo", at), 1);
        write_in_way(at % 5, numbered("device", at), 1);
        write_in_way(at % 3, numbered("terminal", at), 1);
    }
}

static _Atomic int fifos_opened;

/* Opens each for writing, a while after the main thread has begun to wait for that. */
static void *open_late(void *unused) {
    for (int at = 0; at < 50; at++) {
        char name[16];
        snprintf(name, sizeof name, "fifo%d", at);
        while (fifos_opened <= at)
            sched_yield();
        usleep(200);
        syscall(SYS_close, syscall(SYS_openat, AT_FDCWD, name, O_WRONLY, 0));
    }
    return unused;
}

static void slow_fifo(void) {
    for (int at = 0; at < 50; at++)
        CHECK(mkfifo(numbered("fifo", at), 0600) == 0);
    pthread_t writer = start_thread(open_late, NULL);
    int slow = 0;
    for (int at = 0; at < 50; at++) {
        hurry();
        make_file(numbered("file", at), 0);
        const char *name = numbered("fifo", at);
        fifos_opened++;
        long long began = wall_ns();
        int file = open(name, O_RDONLY);
        slow += wall_ns() - began > 100000;
        CHECK(close(file) == 0);
    }
    pthread_join(writer, NULL);
    dprintf(STDOUT_FILENO, "{\"slow\": %d}\n", slow);
}

static void put_at(int folder, const char *name, int size) {
    int file = openat(folder, name, O_WRONLY | O_CREAT, 0600);
    put(file, size);
    CHECK(close(file) == 0);
}

/* The same names in one folder after another, reached in every way. */
static void folders(void) {
    int top = open(".", O_RDONLY);
    CHECK(!mkdir("a", 0700) && !mkdir("b", 0700) && !mkdir("c", 0700) && !mkdir("d", 0700) &&
          !mkdir("e", 0700) && !mkdir("f", 0700) && !mkdir("g", 0700) && !symlink("f", "via"));
    make_file("a/same", 0);
    CHECK(symlink("../a/same", "g/same") == 0);
    hurry();
    for (int at = 0; at < BURST; at++) {
        const char *name = numbered("n", at);
        CHECK(chdir("a") == 0);
        put_at(AT_FDCWD, name, 1);
        CHECK(fchdir(top) == 0);
        put_at(AT_FDCWD, name, 2);
        int folder = open("b", O_RDONLY);
        put_at(folder, name, 3);
        CHECK(close(folder) == 0 && open("c", O_RDONLY) == folder);
        put_at(folder, name, 4);
        /* As fts does: the number goes with closedir, and comes back from dup. */
        int other = open("d", O_RDONLY);
        put_at(folder, name, 4);
        CHECK(closedir(fdopendir(folder)) == 0 && dup(other) == folder);
        put_at(folder, name, 5);
        CHECK(close(folder) == 0 && close(other) == 0);
        put_at(AT_FDCWD, numbered("a/../e/./n", at), 6);
        put_at(AT_FDCWD, numbered("via/n", at), 7);
        put_at(AT_FDCWD, numbered("via/m", at), 7);
        /* This link must not make its folder pass for the other. */
        CHECK(close(open("g/same", O_RDONLY)) == 0);
        put_at(AT_FDCWD, numbered("g/n", at), 8);
    }
}

/* What a program does with each of many new names. */
static void small_files(void) {
    int count = atoi(arguments[0]);
    int folder = open(".", O_RDONLY);
    struct stat status;
    for (int at = 0; at < count; at++) {
        const char *name = numbered("small", at);
        CHECK(fstatat(folder, name, &status, 0) != 0);
        int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
        put(file, 10);
        CHECK(close(file) == 0 && (file = open(name, O_RDONLY)) >= 0 && fstat(file, &status) == 0);
        CHECK(read(file, data, 99) == 10 && close(file) == 0 && unlink(name) == 0);
    }
}

enum { STORM_FILES = 100, STORM_CPU_MS = 1000 };

static void read_whole(const char *name, long size) {
    int file = open(name, O_RDONLY);
    CHECK(read(file, data, MIB) == size && close(file) == 0);
}

/* For a second, each step reads a large file and three small ones, and looks for a missing one.
 * Every hundredth makes a file, and /dev/null is written at the end. With an argument, each step
 * also reads from a device. */
static void *storm_steps(void *unused) {
    long steps = 0;
    long long began = wall_ns();
    for (long long end = cpu_time_ns() + STORM_CPU_MS * 1000000LL; cpu_time_ns() < end;) {
        make_file(numbered("made", (int)(steps / STORM_FILES)), 1);
        for (int at = 0; at < STORM_FILES; at++, steps++) {
            read_whole("large", 20000);
            for (int count = 0; count < 3; count++)
                read_whole(numbered("small", at), 10);
            CHECK(access("missing", F_OK) != 0);
            if (arguments[1])
                read_whole("/dev/null", 0);
        }
    }
    int null = open("/dev/null", O_WRONLY);
    put(null, MIB);
    dprintf(STDOUT_FILENO, "{\"steps\": %ld, \"wall\": %lld}\n", steps, wall_ns() - began);
    return unused;
}

/* THREAD [DEVICE] */
static void storm(void) {
    make_file("large", 20000);
    for (int at = 0; at < STORM_FILES; at++)
        make_file(numbered("small", at), 10);
    pthread_t thread;
    if (strcmp(arguments[0], "main") == 0)
        storm_steps(NULL);
    else
        CHECK(pthread_create(&thread, NULL, storm_steps, NULL) == 0 &&
              pthread_join(thread, NULL) == 0);
}

/* COUNT files that differ in digits, COUNT that differ in letters, and amid them a costly one. */
static void many(void) {
    int count = atoi(arguments[0]);
    char name[64];
    int costly = -1;
    for (int at = 0; at < 2 * count; at++) {
        snprintf(name, sizeof name, "dump_%d_%d.dat", rank, at % count);
        make_file(name, 1);
        CHECK(unlink(name) == 0);
        if (at >= count)
            continue;
        snprintf(name, sizeof name, "%d_%d", rank, at);
        for (char *letter = name; *letter; letter++)
            *letter = *letter == '_' ? '_' : (char)(*letter - '0' + 'a');
        make_file(name, 1);
        CHECK(unlink(name) == 0);
        if (at == count / 2)
            write_checkpoint(costly = create("costly"), 50);
    }
    close(costly);
}

static void named(void) {
    for (char **name = arguments; *name; name++)
        make_file(*name, 10);
}

static void *write_aside(void *unused) {
    int file = create("aside");
    write_checkpoint(file, 400);
    print_writing();
    return unused;
}

static void aside(void) {
    IN("main") pthread_join(start_thread(write_aside, NULL), NULL);
}

static void team(void) {
    int file = create("shared");
    IN("team") {
#pragma omp parallel num_threads(2)
        for (int call = 0; call < 5000; call++)
            CHECK(pwrite(file, data, 10, 0) == 10);
    }
}

int DLB_SetObserverRole(_Bool is_observer) __attribute__((weak));

/* Each change comes amid calls that are so many that they are no longer checked. */
static void observer(void) {
    int file = create("watched");
    for (int round = 0; round < 5; round++) {
        for (int call = 0; call < 200; call++)
            put(file, 1);
        DLB_SetObserverRole(1);
        put(file, 5000);
        DLB_SetObserverRole(0);
    }
}

extern _Atomic long questions __attribute__((weak)); /* of other_tool.c */

/* talp asks the kernel for the name of "." each time that it books such a call. */
static void forks(void) {
    for (int round = 0; round < 5; round++) {
        long before = questions;
        for (int call = 0; call < 100; call++)
            close(open(".", O_RDONLY));
        CHECK(questions > before);
        if (fork() == 0) {
            before = questions;
            close(open(".", O_RDONLY));
            _exit(questions != before);
        }
        int status;
        CHECK(wait(&status) > 0 && status == 0);
    }
}

static sigjmp_buf back;

static void jump_back(int number) {
    siglongjmp(back, number);
}

/* The kernel sends SIGXFSZ from within the write. */
static void jumps(void) {
    int file = create("limited");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, limit.rlim_max});
    handle(SIGXFSZ, jump_back, 0);
    for (volatile int round = 0; round < 2; round++) {
        for (int call = 0; call < 100; call++)
            put(file, 10);
        if (!sigsetjmp(back, 1))
            CHECK(pwrite(file, data, 1, MIB) == 12345);
        burn_ms(100);
    }
}

#ifdef WITH_MPI
static void inside_mpi(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "parallel", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, rank * 8000, data, 1000, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, data, 500, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Datatype strided;
    MPI_Request request;
    MPI_Type_vector(10, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_File_iwrite(file, data, 3, strided, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_all_begin(file, data, 7, MPI_CHAR);
    MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE);
    CHECK(MPI_File_write(file, data, -1, MPI_CHAR, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_File_close(&file);
}
#endif

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"steps", steps},
                  {"posix", posix},
                  {"streams", streams},
                  {"not_files", not_files},
                  {"reuse", reuse},
                  {"many", many},
                  {"named", named},
                  {"aside", aside},
                  {"team", team},
                  {"jumps", jumps},
                  {"same_path", same_path},
                  {"disguised", disguised},
                  {"folders", folders},
                  {"small_files", small_files},
                  {"slow_fifo", slow_fifo},
                  {"storm", storm},
                  {"forks", forks},
                  {"observer", observer},
#ifdef WITH_MPI
                  {"inside_mpi", inside_mpi}
#endif
    };
    CHECK(argc > 1);
    arguments = argv + 2;
    const char *early_file = getenv("EARLY_FILE");
    if (early_file)
        make_file(early_file, 777);
    if (getenv("EARLY_WRITING")) {
        write_checkpoint(create("early"), 200);
        burn_ms(200);
    }
    start_mpi();
#ifdef WITH_MPI
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    visit("start");
    for (size_t at = 0; at < sizeof scenes / sizeof *scenes; at++)
        if (strcmp(argv[1], scenes[at].name) == 0)
            scenes[at].play();
    end_mpi();
    return 0;
}
