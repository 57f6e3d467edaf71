/* Two regions that overlap, without MPI. */
#include "talp.h"

int main(void) {
    talp_region_begin("outer");
    talp_region_begin("inner");
    talp_region_end("outer");
    talp_region_end("inner");
    return 0;
}
