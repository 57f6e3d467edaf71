/* Stands in for a profiler behind NVTX_INJECTION64_PATH, and prints the ranges that it gets. It
 * uses NVIDIA's own declarations where they are installed. */
#include <stdint.h>
#include <stdio.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#else
enum { NVTX_ETID_CALLBACKS = 1, NVTX_CB_MODULE_CORE = 1, NVTX_COLOR_ARGB = 1 };
enum { NVTX_CBID_CORE_RangePushEx = 8, NVTX_CBID_CORE_RangePop = 11, NVTX_MESSAGE_TYPE_ASCII = 1 };
typedef void (*NvtxFunctionPointer)(void);
typedef NvtxFunctionPointer **NvtxFunctionTable;
typedef struct {
    size_t size;
    int (*GetModuleFunctionTable)(int, NvtxFunctionTable *, unsigned *);
} NvtxExportTableCallbacks;
typedef struct {
    uint16_t version, size;
    uint32_t category, colorType, color, payloadType, reserved;
    uint64_t payload;
    int32_t messageType;
    struct {
        const char *ascii;
    } message;
} nvtxEventAttributes_t;
#endif

static int push(const nvtxEventAttributes_t *range) {
    if (range->size == sizeof *range && range->colorType == NVTX_COLOR_ARGB &&
        range->messageType == NVTX_MESSAGE_TYPE_ASCII)
        printf("push %s %08x\n", range->message.ascii, range->color);
    return 0;
}

static int pop(void) {
    puts("pop");
    return 0;
}

int InitializeInjectionNvtx2(const void *(*get)(uint32_t));

int InitializeInjectionNvtx2(const void *(*get)(uint32_t)) {
    const NvtxExportTableCallbacks *callbacks = get(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) ||
        size <= NVTX_CBID_CORE_RangePop)
        return 0;
    *table[NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
