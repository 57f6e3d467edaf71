/* Our copy of CUPTI's binary interface against the toolkit's own headers. */
#if __has_include(<cupti.h>) /* The linter may lack it. */
#include <cupti.h>
#include <driver_types.h>

#include "src/sources/gpu/cupti_abi.h"
#include "tests/unit/unit.h"

#define SAME(name) ASSERT_EXACT(TALP_##name, name)
#define SAME_PLACE(ours, our_member, theirs, member)                    \
    ASSERT_EXACT(offsetof(ours, our_member), offsetof(theirs, member)); \
    ASSERT_EXACT(sizeof(__typeof__(((ours *)0)->our_member)),           \
                 sizeof(__typeof__(((theirs *)0)->member)))
#define SAME_CALL(member) SAME_PLACE(talp_cupti_call, member, CUpti_CallbackData, member)
#define SAME_RECORD(theirs, as)                                   \
    SAME_PLACE(talp_cupti_record, kind, theirs, kind);            \
    SAME_PLACE(talp_cupti_record, start, theirs, start);          \
    SAME_PLACE(talp_cupti_record, end, theirs, end);              \
    SAME_PLACE(talp_cupti_record, as.deviceId, theirs, deviceId); \
    SAME_PLACE(talp_cupti_record, as.correlationId, theirs, correlationId)

static void constants_agree(void) {
    SAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
    SAME(CUPTI_ERROR_NOT_INITIALIZED);
    SAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    SAME(CUDA_ERROR_NO_DEVICE);
    ASSERT_EXACT(TALP_CUDA_ERROR_NO_DEVICE, cudaErrorNoDevice);
    SAME(CUPTI_CB_DOMAIN_DRIVER_API);
    SAME(CUPTI_CB_DOMAIN_RUNTIME_API);
    SAME(CUPTI_API_ENTER);
    SAME(CUPTI_ACTIVITY_KIND_MEMCPY);
    SAME(CUPTI_ACTIVITY_KIND_MEMSET);
    SAME(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    SAME(CUPTI_ACTIVITY_KIND_MEMCPY2);
    SAME(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
#if CUPTI_API_VERSION >= 22 /* older ones refuse these */
    SAME(CUPTI_CB_DOMAIN_STATE);
    SAME(CUPTI_CBID_STATE_FATAL_ERROR);
    SAME(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER);
#endif
}

static void callback_data_agree(void) {
    SAME_CALL(callbackSite);
    SAME_CALL(functionName);
    SAME_CALL(functionReturnValue);
    SAME_CALL(context);
    SAME_CALL(correlationId);
}

static void the_records_of_cuda_12_and_13_agree(void) {
    /* CUDA 11.8 has the API version of 12.1, and its records are no newer. */
    SAME_RECORD(CUpti_ActivityKernel8, kernel);
    SAME_RECORD(CUpti_ActivityKernel9, kernel);
#if CUPTI_API_VERSION >= 130000
    SAME_RECORD(CUpti_ActivityKernel10, kernel);
    SAME_RECORD(CUpti_ActivityMemcpy6, memory);
#endif
#if CUPTI_API_VERSION >= 130100
    SAME_RECORD(CUpti_ActivityKernel11, kernel);
#endif
    SAME_RECORD(CUpti_ActivityMemcpy5, memory);
    SAME_RECORD(CUpti_ActivityMemset4, memory);
    SAME_RECORD(CUpti_ActivityMemcpyPtoP4, peer_copy);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(constants_agree), UNIT_TEST(callback_data_agree),
                            UNIT_TEST(the_records_of_cuda_12_and_13_agree), CU_TEST_INFO_NULL};
#endif
