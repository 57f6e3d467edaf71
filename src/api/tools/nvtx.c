/* NVTX ranges as regions. NVTX's headers load the library that NVTX_INJECTION64_PATH names, and let
 * it fill their tables of functions. The handle of a domain is its name; NULL is the default one.
 */
#include "src/api/entries.h"
#include "src/api/tools/nesting.h"
#include "src/api/tools/nvtx_names.h"
#include "src/api/tools/token.h"
#include "src/base/log.h"
#include "src/core/component.h"

/* Set once a range has ended on another thread than its own. */
static _Atomic bool any_abandoned;

/* Only its own thread can close a region, and by then the time is wrong. So the name is given up:
 * it is deselected, leaves that thread's stack at its next range, and keeps no time in the tree. */
static TALP_COLD void abandon(talp_region *region) {
    if (!atomic_exchange(&region->selected, false))
        return;
    TALP_STORE(any_abandoned, true);
    talp_warn_job("the NVTX range '%.200s' ends on another thread than it starts on, and is not "
                  "measured",
                  talp_region_name(region));
}

static TALP_COLD void leave_abandoned(talp_thread *thread) {
    for (int at = thread->depth - 1; at >= 0; at--)
        if (at < thread->depth && !TALP_LOAD(thread->frames[at].region->selected))
            talp_stack_stop(thread, thread->frames[at].region);
}

static void forget_abandoned(void) {
    if (!TALP_LOAD(any_abandoned))
        return;
    for (talp_path *path = TALP_ACQUIRE(talp_root_path.next); path; path = TALP_ACQUIRE(path->next))
        if (!TALP_LOAD(path->region->selected))
            for (talp_tally *tally = TALP_ACQUIRE(path->tallies); tally; tally = tally->next) {
                TALP_STORE(tally->visits, 0);
                TALP_STORE(tally->narrow[TALP_SLOT_ELAPSED].word, 0);
            }
}

TALP_COMPONENT(nvtx) = {.close = forget_abandoned};

static const char *name_of(const char *domain, const nvtx_event *event) {
    if (TALP_UNLIKELY(TALP_LOAD(any_abandoned)) && talp_this_thread && talp_monitor_is_on())
        leave_abandoned(talp_this_thread);
    return talp_nvtx_name(domain, event ? event->message_type : 0, event ? event->message : NULL);
}

static void paint(talp_region *region, const nvtx_event *event) {
    if (region && event && event->colour_type == NVTX_COLOUR_ARGB)
        talp_api_colour(region, event->colour);
}

static int domain_push(const char *domain, const nvtx_event *event) {
    talp_region *region;
    int level = talp_nesting_push(domain, name_of(domain, event), &region);
    paint(region, event);
    return level;
}

static int domain_pop(const char *domain) {
    return talp_nesting_pop(domain);
}

static uint64_t own_thread_id(void) {
    return talp_this_thread ? (uint64_t)TALP_LOAD(talp_this_thread->tid) : 0;
}

/* A range's id is its thread's id and its region's token. */
static uint64_t domain_start(const char *domain, const nvtx_event *event) {
    talp_region *region = talp_api_enter(name_of(domain, event), "region");
    paint(region, event);
    return own_thread_id() << 32 | talp_token_of(region);
}

static void end(uint64_t id) {
    talp_region *region = talp_token_region((uint32_t)id);
    if (id >> 32 == own_thread_id())
        talp_api_leave(region);
    else if (region && talp_monitor_is_on())
        abandon(region);
}

static void domain_end(const char *domain, uint64_t id) {
    (void)domain;
    end(id);
}

#define EVENT(type, text) (&(nvtx_event){.message_type = (type), .message = (text)})

static int push_event(const nvtx_event *event) {
    return domain_push(NULL, event);
}

static int push_narrow(const char *message) {
    return domain_push(NULL, EVENT(NVTX_MESSAGE_NARROW, message));
}

static int push_wide(const wchar_t *message) {
    return domain_push(NULL, EVENT(NVTX_MESSAGE_WIDE, message));
}

static int pop(void) {
    return domain_pop(NULL);
}

static uint64_t start_event(const nvtx_event *event) {
    return domain_start(NULL, event);
}

static uint64_t start_narrow(const char *message) {
    return domain_start(NULL, EVENT(NVTX_MESSAGE_NARROW, message));
}

static uint64_t start_wide(const wchar_t *message) {
    return domain_start(NULL, EVENT(NVTX_MESSAGE_WIDE, message));
}

static const char *create_narrow(const char *name) {
    return talp_nvtx_keep(NVTX_MESSAGE_NARROW, name);
}

static const char *create_wide(const wchar_t *name) {
    return talp_nvtx_keep(NVTX_MESSAGE_WIDE, name);
}

static const char *register_narrow(const char *domain, const char *text) {
    (void)domain;
    return create_narrow(text);
}

static const char *register_wide(const char *domain, const wchar_t *text) {
    (void)domain;
    return create_wide(text);
}

static const struct {
    int module;
    unsigned place;
    nvtx_function function;
} hooks[] = {
    {NVTX_MODULE_CORE, NVTX_START_EX, (nvtx_function)start_event},
    {NVTX_MODULE_CORE, NVTX_START_NARROW, (nvtx_function)start_narrow},
    {NVTX_MODULE_CORE, NVTX_START_WIDE, (nvtx_function)start_wide},
    {NVTX_MODULE_CORE, NVTX_END, (nvtx_function)end},
    {NVTX_MODULE_CORE, NVTX_PUSH_EX, (nvtx_function)push_event},
    {NVTX_MODULE_CORE, NVTX_PUSH_NARROW, (nvtx_function)push_narrow},
    {NVTX_MODULE_CORE, NVTX_PUSH_WIDE, (nvtx_function)push_wide},
    {NVTX_MODULE_CORE, NVTX_POP, (nvtx_function)pop},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_START, (nvtx_function)domain_start},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_END, (nvtx_function)domain_end},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_PUSH, (nvtx_function)domain_push},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_POP, (nvtx_function)domain_pop},
    {NVTX_MODULE_DOMAINS, NVTX_REGISTER_NARROW, (nvtx_function)register_narrow},
    {NVTX_MODULE_DOMAINS, NVTX_REGISTER_WIDE, (nvtx_function)register_wide},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_CREATE_NARROW, (nvtx_function)create_narrow},
    {NVTX_MODULE_DOMAINS, NVTX_DOMAIN_CREATE_WIDE, (nvtx_function)create_wide},
};

TALP_EXPORT int InitializeInjectionNvtx2(nvtx_get_export *get_export) {
    const nvtx_callbacks *callbacks =
        talp_monitor_is_on() ? get_export(NVTX_EXPORT_CALLBACKS) : NULL;
    if (!callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    for (size_t at = 0; at < sizeof hooks / sizeof *hooks; at++) {
        nvtx_function **table;
        unsigned count;
        if (callbacks->get_table(hooks[at].module, &table, &count) && hooks[at].place < count &&
            table[hooks[at].place])
            *table[hooks[at].place] = hooks[at].function;
    }
    return 1;
}
