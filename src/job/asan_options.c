/* A program built with gcc -fsanitize=address refuses to start unless the sanitizer's runtime is
 * the first library, lest another take over malloc. We do not, so the check may go. */
#include "src/base/atomics.h"

TALP_EXPORT const char *talp_asan_options(void) __asm__("__asan_default_options");

/* Called before any sanitizer is ready. A program's own definition takes precedence. */
__attribute__((no_sanitize("address", "thread", "undefined"))) const char *talp_asan_options(void) {
    return "verify_asan_link_order=0";
}
