/* What each kind of flag does with its value: the `set` functions of the table of flags. */
#ifndef TALP_OPTIONS_VALUES_H
#define TALP_OPTIONS_VALUES_H

#include "src/options/flags.h"

__attribute__((format(printf, 2, 3))) void talp_flag_complain(const talp_flag_use *use,
                                                              const char *format, ...);

bool talp_set_switch(const talp_flag_use *use);
bool talp_set_text(const talp_flag_use *use);
bool talp_set_amount(const talp_flag_use *use);
bool talp_set_positive_amount(const talp_flag_use *use);
bool talp_set_count(const talp_flag_use *use);
bool talp_set_components(const talp_flag_use *use);
bool talp_set_component(const talp_flag_use *use);
bool talp_set_ompt(const talp_flag_use *use);
bool talp_set_events(const talp_flag_use *use);
bool talp_set_records(const talp_flag_use *use);
/* Checks the value against the flag's choices, if it has any. */
bool talp_set_nothing(const talp_flag_use *use);

#endif
