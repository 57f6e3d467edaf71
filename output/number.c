#include "output/number.h"

#include <float.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const talp_number not_available = {"n/a"};

/* For the C locale glibc returns a static object: this neither allocates nor fails. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

__attribute__((format(printf, 1, 2))) static talp_number print(const char *format, ...) {
    talp_number number;
    va_list arguments;
    va_start(arguments, format);
    locale_t before = uselocale(c_locale());
    vsnprintf(number.text, sizeof number.text, format, arguments);
    uselocale(before);
    va_end(arguments);
    return number;
}

double talp_read_real(const char *text, char **end) {
    return strtod_l(text, end, c_locale());
}

static double magnitude(double value) {
    return value < 0 ? -value : value;
}

/* Most of a report is these, and printf takes several times as long. */
talp_number talp_format_unsigned(uint64_t whole) {
    talp_number number;
    size_t length = 1;
    for (uint64_t power = 1; power <= whole / 10; power *= 10)
        length++;
    number.text[length] = '\0';
    /* By pairs, since each division waits for the one before. */
    for (; length > 1; whole /= 100) {
        unsigned pair = (unsigned)(whole % 100);
        number.text[--length] = (char)('0' + pair % 10);
        number.text[--length] = (char)('0' + pair / 10);
    }
    if (length)
        number.text[0] = (char)('0' + whole);
    return number;
}

talp_number talp_format_integer(double value) {
    if (!isfinite(value))
        return (talp_number){""};
    if (value > -0.5 && value < 0x1p52)
        return talp_format_unsigned((uint64_t)(value + 0.5));
    if (value >= 0x1p52 && value < 0x1p64)
        return talp_format_unsigned((uint64_t)value);
    return magnitude(value) < TALP_PLAIN_LIMIT ? print("%.0f", value) : talp_format_real(value);
}

/* What talp_format_real's search gives for a value from 0.001 to below 1, as efficiencies are. That
 * search was half the time of writing a report. The arithmetic is exact. */
static talp_number format_fraction(double value) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t leading_bit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t mantissa = (bits & (leading_bit - 1)) | leading_bit;
    int shift = DBL_MAX_EXP + DBL_MANT_DIG - 2 - (int)(bits >> (DBL_MANT_DIG - 1));
    wide half = (wide)1 << (shift - 1);

    uint64_t power = UINT64_C(1000000000000000) * (value < 0.01 ? 100 : value < 0.1 ? 10 : 1);
    uint64_t decimals = 0;
    for (int digits = DBL_DIG;; digits++, power *= 10) {
        wide exact = (wide)mantissa * power;
        /* To the nearest, and to the even one on a tie. */
        decimals = (uint64_t)((exact + half - 1 + (exact >> shift & 1)) >> shift);
        wide rounded = (wide)decimals << shift;
        /* Neighbouring doubles are `power` apart here. */
        if (digits == DBL_DECIMAL_DIG ||
            2 * (rounded > exact ? rounded - exact : exact - rounded) < power)
            break;
    }
    /* The 1 in front keeps the zeros after the point. */
    talp_number padded = talp_format_unsigned(power + decimals);
    size_t end = strlen(padded.text);
    while (padded.text[end - 1] == '0')
        end--;
    talp_number number = {"0."};
    memcpy(number.text + 2, padded.text + 1, end - 1);
    return number;
}

talp_number talp_format_real(double value) {
    talp_number number = {""};
    if (!isfinite(value))
        return number;
    /* As every count of CPUs is, and each efficiency of what a job does not use. */
    if (!signbit(value) && value < 1e15 && value == (double)(int64_t)value) {
        number = talp_format_unsigned((uint64_t)value);
        memcpy(strchr(number.text, '\0'), ".0", sizeof ".0");
        return number;
    }
    if (value >= 0.001 && value < 1)
        return format_fraction(value);
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        number = print("%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || talp_read_real(number.text, NULL) == value)
            break;
    }
    if (strchr(number.text, '.'))
        return number;
    int mantissa = (int)strcspn(number.text, "e");
    return print("%.*s.0%s", mantissa, number.text, number.text + mantissa);
}

talp_number talp_format_field(talp_field_id field, double value) {
    if (isnan(value) && talp_fields[field].zero_if_unmeasured)
        value = 0;
    return talp_fields[field].unit < TALP_UNIT_AVERAGE ? talp_format_integer(value)
                                                       : talp_format_real(value);
}

talp_number talp_format_fixed(double value, int decimals) {
    if (!isfinite(value))
        return not_available;
    return magnitude(value) < TALP_PLAIN_LIMIT ? print("%.*f", decimals, value)
                                               : print("%.2e", value);
}

talp_number talp_format_rounded(double value) {
    enum { MAX_DECIMALS = 9 };
    int decimals = 0;
    double scaled = magnitude(value);
    for (; scaled > 0 && scaled < 99.95 && decimals < MAX_DECIMALS; decimals++)
        scaled *= 10;
    return talp_format_fixed(value, decimals);
}

typedef struct {
    double size;
    const char *suffix;
} scale;

/* In the first unit that needs at most three digits, or in the last. */
static talp_number scaled(double value, const scale *scales, size_t count) {
    size_t at = 0;
    while (at + 1 < count && magnitude(value) / scales[at].size >= 999.5)
        at++;
    return print("%s%s", talp_format_rounded(value / scales[at].size).text, scales[at].suffix);
}

talp_number talp_format_duration(double ns) {
    static const scale units[] = {
        {1e3, " us"}, {1e6, " ms"}, {1e9, " s"}, {60e9, " min"}, {3600e9, " h"}};
    if (!isfinite(ns))
        return not_available;
    if (magnitude(ns) < 999.5)
        return ns == 0 ? print("0 s") : print("%.0f ns", ns);
    return scaled(ns, units, sizeof units / sizeof *units);
}

talp_number talp_format_count(double count) {
    static const scale units[] = {{1e3, "k"}, {1e6, "M"}, {1e9, "G"}, {1e12, "T"}, {1e15, "P"}};
    if (!isfinite(count) || magnitude(count) < 99999.5)
        return talp_format_fixed(count, 0);
    return scaled(count, units, sizeof units / sizeof *units);
}

talp_number talp_format_bytes(double bytes) {
    static const scale units[] = {
        {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}, {0x1p40, " TiB"}, {0x1p50, " PiB"}};
    if (!isfinite(bytes))
        return not_available;
    return magnitude(bytes) < 999.5 ? print("%.0f B", bytes)
                                    : scaled(bytes, units, sizeof units / sizeof *units);
}

talp_number talp_format_percent(double fraction) {
    return isfinite(fraction) ? print("%s%%", talp_format_fixed(100 * fraction, 1).text)
                              : not_available;
}

talp_number talp_format_scientific(double value) {
    return isfinite(value) ? print("%e", value) : not_available;
}
