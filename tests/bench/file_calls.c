/* Calls on a small cached file, and the loops of malloc and stdio that must not notice talp.
 * With an argument it times nothing, and makes each batch a few times within `count_instructions`.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batches.h"
#include "status.h"

/* The early pairs make too few calls on paths for a burst, in which talp names only a sample. */
enum { EARLY_PAIRS = 201, BURST = 100000 };
enum { CALLS = 20, PAIRS = 501, LETTERS = 20000, NAMES = 4000, COUNTED_ROUNDS = 20 };

static const char name[] = "file_calls.tmp";
static int file;
static int null;
static int ends[2];
static int sockets[2];
static FILE *stream;
static volatile long sink;

#define BATCH(function, event)              \
    static void function(int events) {      \
        for (int at = 0; at < events; at++) \
            sink = (event);                 \
    }

#define STREAM_BATCH(function, event)       \
    static void function(int events) {      \
        rewind(stream);                     \
        for (int at = 0; at < events; at++) \
            sink = (event);                 \
    }

/* The C library's own, which no preload sees. */
#define OWN(function) static __typeof__(function) *own_##function;
#define EACH_OWN(X) \
    X(pread)        \
    X(pwrite)       \
    X(read) X(write) X(poll) X(open) X(close) X(stat) X(fstat) X(send) X(recv) X(waitpid) X(syscall)
EACH_OWN(OWN)

/* Links to the file, in turn: more than talp remembers. Those with digits share a row of its table,
 * and each of those with letters needs its own. */
static const char *new_name(char zero) {
    static char text[] = "file_calls.....";
    static unsigned turn;
    turn = (turn + 1) % NAMES;
    for (unsigned at = sizeof "file_calls", left = turn; text[at]; at++, left /= 10)
        text[at] = (char)(zero + left % 10);
    return text;
}

/* The prefix of the names is own_ in one batch, and empty in the other. */
#define PAIR(function, EVENT) BATCH(function, EVENT()) BATCH(own_##function, EVENT(own_))

#define READ(of) of##pread(file, &(char){0}, 1, 0)
#define WRITE(of) of##pwrite(file, "x", 1, 0)
#define WRITE_TO_NULL(of) of##write(null, "x", 1)
#define USE_PIPE(of) (at % 2 ? of##read(ends[0], &(char){0}, 1) : of##write(ends[1], "x", 1))
#define POLL(of) of##poll(&(struct pollfd){ends[1], POLLOUT, 0}, 1, 1)
#define OPEN(of) of##close(of##open(name, O_RDONLY))
#define LOOK_UP(of) of##stat(name, &(struct stat){0})
#define OPEN_NEW(of) of##close(of##open(new_name('0'), O_RDONLY))
#define CREATE(of) of##close(of##open(new_name('0'), O_WRONLY | O_CREAT, 0600))
#define LOOK_UP_NEW(of) of##stat(new_name('0'), &(struct stat){0})
#define LOOK_UP_UNLIKE(of) of##stat(new_name('a'), &(struct stat){0})
#define READ_NEW(of, looks)                                     \
    __extension__({                                             \
        int opened = of##open(new_name('0'), O_RDONLY);         \
        sink = (looks) && of##fstat(opened, &(struct stat){0}); \
        sink = of##read(opened, &(char){0}, 1);                 \
        of##close(opened);                                      \
    })
#define READ_SEEN(of) READ_NEW(of, 1)
#define READ_UNSEEN(of) READ_NEW(of, 0)
#define LOOK_AT(of) of##fstat(file, &(struct stat){0})
#define USE_SOCKET(of) \
    (at % 2 ? of##recv(sockets[0], &(char){0}, 1, 0) : of##send(sockets[1], "x", 1, 0))
#define WAIT(of) of##waitpid(-1, NULL, 0)
#define USE_FUTEX(of) of##syscall(SYS_futex, &file, FUTEX_WAIT_PRIVATE, -1, NULL)
PAIR(reads, READ)
PAIR(writes, WRITE)
PAIR(writes_to_null, WRITE_TO_NULL)
PAIR(uses_pipe, USE_PIPE)
PAIR(polls, POLL)
PAIR(opens, OPEN)
PAIR(looks_up, LOOK_UP)
PAIR(opens_new, OPEN_NEW)
PAIR(creates, CREATE)
PAIR(looks_up_new, LOOK_UP_NEW)
PAIR(looks_up_unlike, LOOK_UP_UNLIKE)
PAIR(reads_seen, READ_SEEN)
PAIR(reads_unseen, READ_UNSEEN)
PAIR(looks_at, LOOK_AT)
PAIR(uses_socket, USE_SOCKET)
PAIR(waits, WAIT)
PAIR(uses_futex, USE_FUTEX)

BATCH(allocates, (free(malloc(64)), 0))
BATCH(flushes, fputc('x', stream) + fflush(stream))
BATCH(own_flushes, own_write(fileno(stream), "x", 1))
STREAM_BATCH(puts_letters, fputc('x', stream))
STREAM_BATCH(gets_letters, getc(stream))
STREAM_BATCH(prints, fprintf(stream, "%d\n", at))

static int ascending(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double time_of(void (*batch)(int)) {
    double start = now_ns();
    batch(CALLS);
    return (now_ns() - start) / CALLS;
}

__attribute__((noinline)) void count_instructions(void (*batch)(int)) {
    batch(CALLS);
    __asm__ volatile("");
}

static int is_counting;

/* A system call's time differs between processes by more than a wrapper adds. So the two batches
 * take turns, and NAME_more is the median of their differences, for each of an event's calls. */
static void print_pair(const char *key, void (*batch)(int), void (*own)(int), int calls,
                       int pairs) {
    if (is_counting) {
        batch(10 * CALLS);
        for (int round = 0; round < COUNTED_ROUNDS; round++) {
            batch(CALLS); /* talp asks the kernel again after callgrind's pause */
            count_instructions(batch);
            printf("%s %d\n", key, calls * CALLS);
        }
        return;
    }
    double times[PAIRS];
    double more[PAIRS];
    for (int pair = 0; pair < pairs; pair++) {
        double before = pair % 2 ? time_of(batch) : 0;
        times[pair] = time_of(own) / calls;
        more[pair] = (pair % 2 ? before : time_of(batch)) / calls - times[pair];
    }
    qsort(times, (size_t)pairs, sizeof *times, ascending);
    qsort(more, (size_t)pairs, sizeof *more, ascending);
    printf("%s %.2f\n%s_more %.2f\n", key, times[pairs / 2], key, more[pairs / 2]);
}

#define PRINT(key, batch, calls) print_pair(key, batch, own_##batch, calls, PAIRS)

static void print_calls_on_paths(const char *suffix, int pairs) {
    static const struct {
        const char *key;
        void (*batch)(int), (*own)(int);
        int calls;
    } kinds[] = {{"open", opens, own_opens, 2},
                 {"stat", looks_up, own_looks_up, 1},
                 {"open_new", opens_new, own_opens_new, 2},
                 {"stat_new", looks_up_new, own_looks_up_new, 1},
                 {"stat_unlike", looks_up_unlike, own_looks_up_unlike, 1},
                 {"read_seen", reads_seen, own_reads_seen, 4},
                 {"read_unseen", reads_unseen, own_reads_unseen, 3}};
    for (size_t at = 0; at < sizeof kinds / sizeof *kinds; at++) {
        char key[64];
        snprintf(key, sizeof key, "%s%s", kinds[at].key, suffix);
        print_pair(key, kinds[at].batch, kinds[at].own, kinds[at].calls, pairs);
    }
}

static void *write_beside(void *unused) {
    PRINT("thread_pwrite", writes, 1);
    return unused;
}

static void print_loops(void) {
    print_best("floor", read_twice, LETTERS);
    print_best("malloc", allocates, LETTERS);
    print_best("fputc", puts_letters, LETTERS);
    print_best("getc", gets_letters, LETTERS);
    print_best("fprintf", prints, LETTERS / 40);
    printf("threads %ld\n", status_of("Threads:"));
}

int main(int argc, char **argv) {
    (void)argv;
    is_counting = argc > 1;
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
#define FIND(function) own_##function = dlsym(libc, #function);
    EACH_OWN(FIND)
    file = open(name, O_RDWR | O_CREAT, 0600);
    null = open("/dev/null", O_WRONLY);
    stream = fopen(name, "r+");
    if (file < 0 || null < 0 || !stream || !own_stat || pipe(ends) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return 1;
    for (int at = 0; at < 2 * NAMES; at++)
        sink = link(name, new_name(at < NAMES ? '0' : 'a'));
    PRINT("pwrite", writes, 1);
    PRINT("pread", reads, 1);
    PRINT("null", writes_to_null, 1);
    PRINT("pipe", uses_pipe, 1);
    PRINT("poll", polls, 1);
    print_calls_on_paths("_early", EARLY_PAIRS);
    looks_up(BURST);
    print_calls_on_paths("", PAIRS);
    PRINT("create", creates, 2);
    PRINT("fstat", looks_at, 1);
    PRINT("socket", uses_socket, 1);
    PRINT("waitpid", waits, 1);
    PRINT("futex", uses_futex, 1);
    PRINT("fflush", flushes, 1);
    if (!is_counting)
        print_loops();
    /* Last, since glibc takes its locks from the first thread on. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_beside, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    PRINT("thread_futex", uses_futex, 1);
    return 0;
}
