/* Recognises a library that was linked statically, by a text that it contains. */
#ifndef TALP_OBJECT_TEXT_H
#define TALP_OBJECT_TEXT_H

#include <stdbool.h>

/* Whether an object's constants or symbol names have these bytes. The program is at position 0. */
bool talp_object_contains(int position, const char *text);

#endif
