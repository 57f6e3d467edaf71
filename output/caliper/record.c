#include "output/caliper/record.h"

bool talp_cali_record_next(const talp_cali_report *report, talp_cali_record *record) {
    int first = report->ranks ? 0 : TALP_CALI_ALL_RANKS;
    record->rank = record->started ? record->rank + 1 : first;
    record->started = true;
    for (; record->node < report->outline->count; record->node++, record->rank = first)
        for (; record->rank < report->ranks; record->rank++)
            if (talp_cali_outline_entered(report->outline, record->node, record->rank))
                return true;
    return false;
}

talp_number talp_cali_record_cell(const talp_cali_report *report, const talp_cali_record *record,
                                  size_t column) {
    const talp_cali_column *about = report->columns.items[column];
    double value = talp_cali_outline_value(report->outline, record->node, record->rank, about);
    return talp_cali_column_is_whole(about) ? talp_format_integer(value) : talp_format_real(value);
}
