#include "src/api/tools/nvtx_names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/thread.h"
#include "src/job/monitor.h"

/* Room for a name that is a character too long, so that it is refused and not cut. */
typedef struct talp_nvtx_buffer {
    char text[TALP_MAX_NAME_BYTES + 8];
    size_t length;
} talp_nvtx_buffer;

/* Under the lock. */
static void *kept_texts;
static int kept_count;

static void append(talp_nvtx_buffer *buffer, const char *text) {
    size_t length = strnlen(text, sizeof buffer->text - 2 - buffer->length);
    memcpy(buffer->text + buffer->length, text, length);
    buffer->length += length;
}

/* The C library's conversions follow the application's locale, which is mostly "C". */
static void append_wide(talp_nvtx_buffer *buffer, const wchar_t *text) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    for (; *text && buffer->length <= TALP_MAX_NAME_BYTES; text++) {
        uint32_t code = (uint32_t)*text <= 0x10FFFF ? (uint32_t)*text : 0xFFFD;
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        buffer->text[buffer->length++] = (char)(leads[following] | code >> 6 * following);
        while (following-- > 0)
            buffer->text[buffer->length++] = (char)(0x80 | (code >> 6 * following & 0x3F));
    }
}

/* The buffer is too large for the application's stack. */
static TALP_COLD talp_nvtx_buffer *first_buffer(void) {
    talp_thread *thread = talp_monitor_is_on() ? talp_thread_get() : NULL;
    if (!thread)
        return NULL;
    if (!thread->nvtx_name &&
        !(thread->nvtx_name = TALP_GUARDED(malloc, sizeof *thread->nvtx_name)))
        talp_drop(TALP_DROP_MEMORY);
    return thread->nvtx_name;
}

/* Uses the thread's own buffer for NULL. */
TALP_HOT_INLINE const char *name_in(talp_nvtx_buffer *buffer, const char *domain, int message_type,
                                    const void *message) {
    if (message_type < NVTX_MESSAGE_NARROW || message_type > NVTX_MESSAGE_REGISTERED || !message ||
        !(message_type == NVTX_MESSAGE_WIDE ? *(const wchar_t *)message : *(const char *)message)) {
        message_type = NVTX_MESSAGE_NARROW;
        message = "(unnamed)";
    }
    if (!domain && message_type != NVTX_MESSAGE_WIDE)
        return message;
    if (!buffer && !(talp_this_thread && (buffer = talp_this_thread->nvtx_name)) &&
        !(buffer = first_buffer()))
        return NULL;
    buffer->length = 0;
    if (domain) {
        append(buffer, domain);
        buffer->text[buffer->length++] = ':';
    }
    if (message_type == NVTX_MESSAGE_WIDE)
        append_wide(buffer, message);
    else
        append(buffer, message);
    buffer->text[buffer->length] = '\0';
    return buffer->text;
}

const char *talp_nvtx_name(const char *domain, int message_type, const void *message) {
    return name_in(NULL, domain, message_type, message);
}

static int compare(const void *left, const void *right) {
    return strncmp(left, right, TALP_MAX_NAME_BYTES + 1);
}

static const char *keep(const char *text) {
    char **found = tfind(text, &kept_texts, compare);
    if (found)
        return *found;
    if (kept_count == TALP_MAX_REGIONS) {
        talp_drop(TALP_DROP_REGIONS);
        return NULL;
    }
    char *copy = strndup(text, TALP_MAX_NAME_BYTES + 1);
    if (!copy || !tsearch(copy, &kept_texts, compare)) {
        free(copy);
        talp_drop(TALP_DROP_MEMORY);
        return NULL;
    }
    kept_count++;
    return copy;
}

static const char *keep_message(int message_type, const void *message) {
    /* A child measures nothing, and the tree may be half changed. */
    if (talp_threads_are_inherited())
        return "";
    talp_nvtx_buffer buffer;
    talp_lock();
    const char *kept = keep(name_in(&buffer, NULL, message_type, message));
    talp_unlock();
    return kept;
}

const char *talp_nvtx_keep(int message_type, const void *message) {
    return TALP_GUARDED(keep_message, message_type, message);
}
