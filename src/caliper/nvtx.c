#include "src/caliper/nvtx.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "src/log.h"

/* NVTX's numbers. */
enum { NVTX_VERSION = 3, CALLBACKS_TABLE = 1, VERSION_TABLE = 3 };
enum { CORE_MODULE = 1, MODULES = 7, SLOTS = 16, PUSH_SLOT = 8, POP_SLOT = 11 };
enum { COLOUR_IS_ARGB = 1, MESSAGE_IS_ASCII = 1 };

typedef struct {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type;
    int32_t reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
} range_attributes;

typedef void (*hook)(void);
typedef const void *table_getter(uint32_t id);

/* Written while the profiler starts. */
static hook hooks[MODULES][SLOTS];
static hook *slots[MODULES][SLOTS + 1];
static bool attached;

static int get_module(int module, hook ***table, unsigned *size) {
    static const unsigned sizes[MODULES] = {0, 16, 9, 15, 7, 16, 7};
    if (module <= 0 || module >= MODULES)
        return 0;
    for (unsigned slot = 1; slot < sizes[module]; slot++)
        slots[module][slot] = &hooks[module][slot];
    if (table)
        *table = slots[module];
    if (size)
        *size = sizes[module];
    return 1;
}

static void take_version(uint32_t version) {
    (void)version;
}

static const void *get_table(uint32_t id) {
    static const struct {
        size_t size;
        int (*get_module)(int, hook ***, unsigned *);
    } callbacks = {sizeof callbacks, get_module};
    static const struct {
        size_t size;
        uint32_t version;
        uint32_t reserved;
        void (*take_version)(uint32_t);
    } version = {sizeof version, NVTX_VERSION, 0, take_version};
    return id == CALLBACKS_TABLE ? (const void *)&callbacks
           : id == VERSION_TABLE ? (const void *)&version
                                 : NULL;
}

/* Returns why no profiler takes the ranges, or NULL. */
static const char *connect_to_profiler(void) {
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    if (!path || !*path)
        return "NVTX_INJECTION64_PATH is not set; run the program under nsys";
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return dlerror();
    /* Any copy of talp would turn each range into a region, and that into a range again. */
    if (dlsym(library, "talp_cali_begin"))
        return "NVTX_INJECTION64_PATH names talp itself; start nsys before talp-run";
    int (*start)(table_getter *) =
        (int (*)(table_getter *))dlsym(library, "InitializeInjectionNvtx2");
    if (!start || !start(get_table) || !hooks[CORE_MODULE][PUSH_SLOT] ||
        !hooks[CORE_MODULE][POP_SLOT])
        return "the library in NVTX_INJECTION64_PATH does not take NVTX ranges";
    return NULL;
}

static void attach(void) {
    const char *obstacle = connect_to_profiler();
    if (obstacle)
        talp_warn_job("the config nvtx forwards nothing: %s", obstacle);
    attached = !obstacle;
}

static uint32_t colour_of(const talp_region *region) {
    static const uint32_t palette[] = {0xFF4E79A7, 0xFFF28E2B, 0xFFE15759, 0xFF76B7B2, 0xFF59A14F,
                                       0xFFEDC948, 0xFFB07AA1, 0xFFFF9DA7, 0xFF9C755F, 0xFF86BCB6,
                                       0xFFA0CBE8, 0xFFD37295, 0xFF8CD17D, 0xFFB6992D};
    uint32_t given = TALP_LOAD(region->colour);
    /* By name, so that a region looks the same on every rank and in every run. */
    return given ? given
                 : palette[talp_hash_text(talp_region_name(region)) %
                           (sizeof palette / sizeof *palette)];
}

void talp_cali_nvtx_push(talp_cali_thread *own, const talp_path *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, attach);
    if (attached) {
        range_attributes range = {.version = NVTX_VERSION,
                                  .size = sizeof range,
                                  .colour_type = COLOUR_IS_ARGB,
                                  .colour = colour_of(path->region),
                                  .message_type = MESSAGE_IS_ASCII,
                                  .message = talp_region_name(path->region)};
        ((int (*)(const range_attributes *))hooks[CORE_MODULE][PUSH_SLOT])(&range);
        own->forwarded[path->depth] = true;
    }
    errno = saved_errno;
}

void talp_cali_nvtx_pop(talp_cali_thread *own, const talp_path *path) {
    if (!own->forwarded[path->depth])
        return;
    own->forwarded[path->depth] = false;
    int saved_errno = errno;
    ((int (*)(void))hooks[CORE_MODULE][POP_SLOT])();
    errno = saved_errno;
}
