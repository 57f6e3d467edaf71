/* Plays a libcaliper.so, which gives its attributes their ids when it starts. With -DUSER, a
 * program that marks a loop as Caliper's macro does. */
#include <caliper/cali.h>
#include <stdio.h>

#ifdef USER

int main(void) {
    if (cali_loop_attr_id == CALI_INV_ID)
        cali_init();
    cali_begin_string(cali_loop_attr_id, "steps");
    cali_end(cali_loop_attr_id);
    return 0;
}

#else

cali_id_t cali_loop_attr_id = CALI_INV_ID;
static int is_up;

void cali_push_snapshot(void) {}

void cali_init(void) {
    is_up = 1;
    cali_loop_attr_id = 17;
}

int cali_is_initialized(void) {
    return is_up;
}

void cali_begin_string(cali_id_t attribute, const char *value) {
    printf("begin %d %s\n", (int)attribute, value);
}

void cali_end(cali_id_t attribute) {
    printf("end %d\n", (int)attribute);
}

#endif
