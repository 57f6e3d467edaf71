/* Event traces. Each thread fills a buffer of fixed size, which goes to a nameless file of each
 * running trace, its spool; a flush turns the spool into a .cali file. */
#ifndef TALP_CALIPER_TRACE_H
#define TALP_CALIPER_TRACE_H

#include <sys/types.h>

#include "src/api/caliper/attribute.h"
#include "src/api/caliper/kernel.h"
#include "src/api/caliper/thread.h"

typedef enum {
    TALP_CALI_REGION_BEGIN, /* of the event's path */
    TALP_CALI_REGION_END,
    TALP_CALI_CALL_BEGIN, /* the subject is the function's name */
    TALP_CALI_CALL_END,
    TALP_CALI_VALUE_BEGIN, /* the subject is the attribute */
    TALP_CALI_VALUE_SET,
    TALP_CALI_VALUE_END,
    TALP_CALI_IO,
} talp_cali_event_kind;

/* Its pointers are to things that are never freed. A text value follows it, with its end. */
typedef struct {
    talp_ticks ticks;
    const struct talp_path *path;
    const void *subject;
    union {
        talp_cali_value value;
        talp_cali_io io;
    };
    talp_cali_event_kind kind;
    uint32_t text_size; /* a multiple of 8 */
} talp_cali_event;

enum { TALP_CALI_BUFFER_SIZE = 128 * 1024 };

/* In a spool, this comes before each run of one thread's events. */
typedef struct {
    const talp_cali_thread *thread;
    int tid;
    uint32_t size;
    int64_t stretch; /* how often the trace has been started */
} talp_cali_block;

typedef struct talp_cali_spool {
    int fd; /* -1 before it is made */
    dev_t device;
    ino_t inode;
    nlink_t links;
    off_t size;
    int64_t stretch;
    int error; /* of the write that failed; what came before it is whole */
    struct talp_cali_spool *next_running;
} talp_cali_spool;

/* Stamps the event with the time and adds it. `text` is its value, or NULL. */
void talp_cali_trace_add(talp_cali_thread *own, talp_cali_event *event, const char *text);

/* The rest is called under the lock. */

/* Makes the spool's file, in the folder nearest to `path` that exists. False and errno otherwise.
 */
bool talp_cali_spool_open(talp_cali_spool *spool, const char *path);

/* False, and errno, if the application has closed the descriptor, which may now be another file's.
 */
bool talp_cali_spool_is_ours(const talp_cali_spool *spool);

void talp_cali_spool_start(talp_cali_spool *spool);
void talp_cali_spool_stop(talp_cali_spool *spool);

/* Moves a thread's events so far, or all threads', to the running spools. */
void talp_cali_trace_drain(talp_cali_thread *thread);
void talp_cali_trace_drain_all(void);

#endif
