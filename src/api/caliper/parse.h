/* The grammar of config strings. Parsing changes the request, and nothing else.
 *
 *     list  = [item] {"," [item]}
 *     item  = config ["(" list ")"] | "metadata(" list ")" | key ["=" word | "(" text ")"]
 */
#ifndef TALP_CALIPER_PARSE_H
#define TALP_CALIPER_PARSE_H

#include "src/api/caliper/request.h"

enum { TALP_CALI_MAX_STRING_BYTES = 1 << 20 };

/* Adds all of the string to the request; or none of it, and sets the request's error. With
 * `keep_unknown`, a bare key=value whose key is no option becomes an item TALP_CALI_UNKNOWN. */
bool talp_cali_parse(talp_cali_request *request, const char *text, bool keep_unknown);

#endif
