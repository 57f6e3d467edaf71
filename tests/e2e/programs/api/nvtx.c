/* A program with NVTX ranges that knows nothing of talp. */
#if __has_include(<nvtx3/nvToolsExt.h>) /* The linter may lack it. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

#include "api/scenario.h"

static nvtxEventAttributes_t event(nvtxMessageType_t type, nvtxMessageValue_t message) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .colorType = NVTX_COLOR_ARGB,
                                   .color = 0xFF00FF00,
                                   .messageType = type,
                                   .message = message};
}

static nvtxEventAttributes_t narrow(const char *text) {
    return event(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = text});
}

static void nested(void) {
    CHECK(nvtxRangePop() < 0);
    bounds limits = {0, 0};
    TIMED(limits, CHECK(nvtxRangePushA("outer") == 0), 10, {
        CHECK(nvtxRangePushW(L"gr\u00f6\u00dfe \u4e16 \U0001F600") == 1 && nvtxRangePop() == 1);
        nvtxEventAttributes_t again = narrow("outer");
        CHECK(nvtxRangePushEx(&again) == 1 && nvtxRangePop() == 1);
        again.messageType = NVTX_MESSAGE_UNKNOWN;
        CHECK(nvtxRangePushEx(&again) == 1 && nvtxRangePop() == 1);
        nvtxMarkA("a mark is no range");
        CHECK(nvtxRangePop() == 0);
    });
    print_bounds("outer", limits);
}

static void overlapping(void) {
    nvtxEventAttributes_t third = narrow("c");
    nvtxRangeId_t a = nvtxRangeStartA("a");
    nvtxRangePushA("pushed");
    nvtxRangeId_t b = nvtxRangeStartW(L"b");
    CHECK(nvtxRangePop() == 0);
    nvtxRangeEnd(a);
    nvtxRangeEnd(a);
    nvtxRangeEnd(0);
    nvtxRangeEnd(12345);
    nvtxRangeEnd(nvtxRangeStartEx(&third));
    nvtxRangeEnd(b);
}

static void domains(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxDomainHandle_t net = nvtxDomainCreateW(L"net");
    char buffer[] = "write";
    nvtxStringHandle_t write = nvtxDomainRegisterStringA(io, buffer);
    buffer[0] = '?';
    nvtxEventAttributes_t registered =
        event(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){.registered = write});
    nvtxEventAttributes_t wide =
        event(NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){.unicode = L"write"});
    CHECK(nvtxDomainRangePushEx(io, &registered) == 0 && nvtxDomainRangePushEx(net, &wide) == 0);
    CHECK(nvtxRangePop() < 0 && nvtxDomainRangePop(nvtxDomainCreateA("io")) == 0);
    registered.message.registered = nvtxDomainRegisterStringW(NULL, L"default");
    nvtxDomainRangeEnd(NULL, nvtxDomainRangeStartEx(NULL, &registered));
    CHECK(nvtxDomainRangePop(net) == 0);
    nvtxDomainRangeEnd(net, nvtxDomainRangeStartEx(net, &wide));
    nvtxDomainDestroy(io);
}

static void *end_range(void *id) {
    CHECK(nvtxRangePushA("on a thread") == 0 && nvtxRangePop() == 0);
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void across_threads(void) {
    bounds limits = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        pthread_t thread;
        nvtxRangeId_t id;
        TIMED(limits, id = nvtxRangeStartA("request"), 10, {
            CHECK(pthread_create(&thread, NULL, end_range, &id) == 0);
            pthread_join(thread, NULL);
        });
        work_ms(20);
        nvtxRangePushA("later");
        nvtxRangePop();
    }
    print_bounds("request", limits);
}

static void limits(void) {
    static wchar_t long_name[6000];
    for (int at = 0; at < 5999; at++)
        long_name[at] = L'\u4e16';
    nvtxRangePushA("outer");
    CHECK(nvtxRangePushW(long_name) == 1 && nvtxRangePop() == 1);
    for (int level = 1; level <= 2000; level++)
        CHECK(nvtxRangePushA("deep") == level);
    for (int level = 2000; level >= 1; level--)
        CHECK(nvtxRangePop() == level);
    CHECK(nvtxRangePushA("inner") == 1 && nvtxRangePop() == 1 && nvtxRangePop() == 0);
}

static void unattached(void) {
    CHECK(nvtxRangePushA("outer") == NVTX_NO_PUSH_POP_TRACKING);
}

int main(int argc, char **argv) {
    SCENARIO(nested)
    SCENARIO(overlapping)
    SCENARIO(domains)
    SCENARIO(across_threads)
    SCENARIO(limits)
    SCENARIO(unattached)
    return 2;
}
#endif
