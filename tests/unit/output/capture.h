/* What a test writes to a stream, as a string. */
#ifndef TALP_TESTS_CAPTURE_H
#define TALP_TESTS_CAPTURE_H

#include <stdio.h>

/* Starts an empty capture. */
FILE *capture(void);

/* Ends it. The text lasts until the next one starts. */
const char *captured(void);

#define ASSERT_TEXT(actual, expected) assert_text((actual), (expected), __FILE__, __LINE__)

/* Shows both texts if they differ. */
void assert_text(const char *actual, const char *expected, const char *file, unsigned line);

#endif
