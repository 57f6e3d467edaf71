/* Uses PAPI itself, from start to shutdown, whether it is linked with it or not. Its arguments
 * are further events that it must be able to count. */
#include <dlfcn.h>
#include <papi.h>

#include "busy.h"
#include "talp.h"

#define PAPI(name) ((__typeof__(&PAPI_##name))dlsym(library, "PAPI_" #name))

int main(int argc, char **argv) {
    talp_region_begin("all");
    void *library = dlopen("libpapi.so", RTLD_NOW | RTLD_GLOBAL);
    CHECK(library && PAPI(is_initialized)() == PAPI_NOT_INITED);
    CHECK(PAPI(library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    int set = PAPI_NULL;
    long long ns = 0;
    CHECK(PAPI(create_eventset)(&set) == PAPI_OK && set == 0);
    CHECK(PAPI(add_named_event)(set, "perf::TASK-CLOCK") == PAPI_OK);
    int others = PAPI_NULL;
    CHECK(argc == 1 || PAPI(create_eventset)(&others) == PAPI_OK);
    for (int at = 1; at < argc; at++)
        CHECK(PAPI(add_named_event)(others, argv[at]) == PAPI_OK);
    CHECK(PAPI(start)(set) == PAPI_OK);
    talp_region_begin("burn");
    burn_ms(20);
    talp_region_end("burn");
    CHECK(PAPI(stop)(set, &ns) == PAPI_OK && ns > 15000000);
    PAPI(shutdown)();
    talp_region_end("all");
    return 0;
}
