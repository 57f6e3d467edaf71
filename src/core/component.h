/* A part of the library that the monitor calls without knowing it. Components are gathered by the
 * linker, so they are known even to a call that comes before our constructor. */
#ifndef TALP_COMPONENT_H
#define TALP_COMPONENT_H

#include "metrics/wire.h"
#include "saved/file.h"
#include "src/core/figures.h"

enum { TALP_THREAD_LIST_SIZE = 4096 };

/* Any member may be NULL. */
typedef struct {
    /* An event has found the monitor asleep. Not under the guard. */
    void (*first_event)(void);
    /* Before `load` and before `start`, without the lock: for what has to load a library. The flags
     * are those of DLB_Init, or NULL. It may be called again. */
    void (*before_start)(const char *flags);
    /* At load time, if the environment switches the monitor on. Keep it cheap: it may be a shell.
     */
    void (*load)(void);
    /* Global has begun with the loading, and the clock is yet to start: takes the first readings. A
     * bystander comes to this later, and its first thread has used that much CPU time meanwhile. */
    void (*origin)(int64_t cpu_since_ns);
    /* The state is about to be TALP_STANDBY, under the lock. The settings are known. */
    void (*stand_by)(void);
    /* Once, when the monitor starts, under its lock. The settings are known. */
    void (*start)(void);
    /* MPI is initialised, talp_world is set and Global has begun again. */
    void (*mpi_begin)(void);
    /* Under the lock, in the thread that does it: the clock is about to stop, or has resumed. */
    void (*clock_toggles)(bool running);
    /* The calling thread's ledger is about to be read other than by a region's start or stop. */
    void (*update)(void);
    /* The alarm of stretch.h has passed, and a stretch ends. Not under the guard. */
    void (*alarm)(void);
    /* A timer has interrupted the calling thread. In a signal handler, and not under the guard. */
    void (*tick)(void);
    /* Figures are about to be made. Under the rules of `capture`. */
    void (*before_instant)(void);
    /* In the handler of the sampler's signal, which comes only while the thread is on a CPU. The
     * stack may be nearly full, and is not under the guard. */
    void (*after_sample)(void);
    /* The calling thread is about to start another. Not under the guard. */
    void (*before_thread_start)(void);
    /* While a sampler runs: the calling thread has started another. Without the lock. */
    void (*after_thread_start)(void);
    /* In a thread that is about to end. */
    void (*thread_end)(talp_thread *thread);
    /* In any state, and not under the guard: the calling thread is no longer to be measured. It has
     * ended, has become an observer, or is the child of a fork. */
    void (*thread_leaves)(void);
    /* This process is about to merge its node's rows; its own capture follows. */
    void (*before_node_merge)(void);
    /* The tables that `publish` needs beyond the usual ones. Rank 0's answer counts. */
    talp_table_set (*wanted_tables)(void);
    /* The tables that a saved file needs beyond the usual ones. Under the rules of `capture`. */
    talp_table_set (*saved_tables)(void);
    /* Adds this process's rows. May run in any thread and in a signal handler: no lock, no
     * allocation, no stdio. */
    void (*capture)(talp_encoder *encoder, const talp_instant *when);
    /* Under the same rules: adds rows that go with this row of a region. */
    void (*capture_region)(talp_encoder *encoder, const void *region, const talp_row *row);
    /* Under the same rules, these add to the rows that the core makes. The first is for a
     * talp_region or talp_path, before its efficiencies are derived. The last gives the CPU masks
     * of that many threads. */
    void (*fill_region_row)(const void *owner, const talp_figures *figures, talp_row *row);
    void (*fill_run_row)(talp_row *row);
    void (*list_threads)(int threads, char list[TALP_THREAD_LIST_SIZE]);
    /* The process is about to save its figures, and unless it `may_go_on`, to end. May run in a
     * signal handler. */
    void (*before_save)(talp_saved_state reason, bool may_go_on);
    /* Without the lock, in any state: `close` follows, unless it has been called. */
    void (*before_close)(void);
    /* This process has just named the folder of saved files on stderr. May run in a signal handler.
     */
    void (*after_naming_folder)(const char *folder);
    /* Measuring has ended for good on this process; the final capture follows. */
    void (*close)(void);
    /* After every mpi_begin, and after every close, without the lock: for what asks the loader.
     * A constructor in another thread holds the loader's lock, and may be waiting for ours. */
    void (*after_mpi_begin)(void);
    void (*after_close)(void);
    /* The same for an output that asks talp_is_unmeasured before `after_close`. */
    void (*check_sources)(void);
    /* The application calls dlclose for the object that holds this address, which may take later
     * objects along. Without the lock; the monitor is on, or still asleep. */
    void (*before_unload)(const void *address);
    /* On the process that has the merged profile. */
    void (*publish)(const talp_profile *profile);
} talp_component;

/* Follow with ` = {…};`. */
#define TALP_COMPONENT(name)                                       \
    static const talp_component name;                              \
    static const talp_component *const name##_entry                \
        __attribute__((used, section("talp_components"))) = &name; \
    static const talp_component name

extern const talp_component *const
    talp_first_component[] __asm__("__start_talp_components") TALP_HIDDEN;
extern const talp_component *const
    talp_components_end[] __asm__("__stop_talp_components") TALP_HIDDEN;

#define TALP_EACH_COMPONENT(each, hook)                                                        \
    for (const talp_component *const *each = talp_first_component; each < talp_components_end; \
         each++)                                                                               \
        if ((*each)->hook)

#define TALP_CALL_COMPONENTS(hook, ...) \
    TALP_EACH_COMPONENT(component, hook)(*component)->hook(__VA_ARGS__)

#endif
