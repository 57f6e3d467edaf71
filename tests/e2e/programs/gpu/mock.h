/* How a test program plays CUDA's part towards mock.c. */
#ifndef TALP_TESTS_GPU_MOCK_H
#define TALP_TESTS_GPU_MOCK_H

#include <stdint.h>

/* A runtime call around a driver call, in which `ms` pass. Returns the id of the latter. */
uint32_t mock_call(const char *runtime_name, const char *driver_name, long ms);

/* `kind` is kernel, copy, memset or peer. An `end` of 0 is work that never finishes. */
void mock_record(const char *kind, uint32_t id, uint32_t device, uint64_t start, uint64_t end);

void mock_fail_fatally(void);

#endif
