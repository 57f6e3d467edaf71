/* For programs in other languages. */
#include "signals/phase.h"

void measure(void);

void measure(void) {
    finish_phase();
}
