/* The part of NVTX's injection interface that we use, so that building needs no CUDA. */
#ifndef TALP_TOOLS_NVTX_ABI_H
#define TALP_TOOLS_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { NVTX_EXPORT_CALLBACKS = 1 };
enum { NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };
enum { NVTX_COLOUR_ARGB = 1 };
enum { NVTX_MESSAGE_NARROW = 1, NVTX_MESSAGE_WIDE = 2, NVTX_MESSAGE_REGISTERED = 3 };

/* Places in the table of NVTX_MODULE_CORE. */
enum {
    NVTX_START_EX = 4,
    NVTX_START_NARROW,
    NVTX_START_WIDE,
    NVTX_END,
    NVTX_PUSH_EX,
    NVTX_PUSH_NARROW,
    NVTX_PUSH_WIDE,
    NVTX_POP,
};

/* Places in the table of NVTX_MODULE_DOMAINS. */
enum {
    NVTX_DOMAIN_START = 2,
    NVTX_DOMAIN_END,
    NVTX_DOMAIN_PUSH,
    NVTX_DOMAIN_POP,
    NVTX_REGISTER_NARROW = 10,
    NVTX_REGISTER_WIDE,
    NVTX_DOMAIN_CREATE_NARROW,
    NVTX_DOMAIN_CREATE_WIDE,
};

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
    const void *message;
} nvtx_event;

typedef void (*nvtx_function)(void);

typedef struct {
    size_t size;
    /* Gives the addresses of the application's function pointers; 0 for an unknown module. */
    int (*get_table)(int module, nvtx_function ***table, unsigned *count);
} nvtx_callbacks;

typedef const void *nvtx_get_export(uint32_t id);

/* Called once by each program and library that has NVTX's headers built in. On 0, their NVTX calls
 * do nothing for good. */
int InitializeInjectionNvtx2(nvtx_get_export *get_export);

#endif
