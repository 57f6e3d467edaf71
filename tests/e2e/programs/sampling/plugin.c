/* A library that is unloaded again; NAME is its function. */
#include "burn.h"

#ifndef NAME
#define NAME first
#endif

void NAME(double seconds);

void NAME(double seconds) {
    burn(seconds);
}
