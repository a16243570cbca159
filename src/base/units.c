#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/strings.h"

__extension__ typedef unsigned __int128 wide;

struct unit {
    const char *name;
    int64_t worth;
};

#define KILO INT64_C(1000)
#define MEGA (1000 * KILO)
#define GIGA (1000 * MEGA)
#define TERA (1000 * GIGA)

/* Each list starts with the decimal units that are printed, rising. */
static const struct unit count_units[] = { { "", 1 }, { 0 } };
static const struct unit byte_units[] = {
    { "B", 1 },
    { "KB", KILO },
    { "MB", MEGA },
    { "GB", GIGA },
    { "TB", TERA },
    { "KiB", 1 << 10 },
    { "MiB", 1 << 20 },
    { "GiB", 1 << 30 },
    { "TiB", INT64_C(1) << 40 },
    { "K", KILO },
    { "M", MEGA },
    { "G", GIGA },
    { "T", TERA },
    { "byte", 1 },
    { "bytes", 1 },
    { 0 },
};
static const struct unit rate_units[] = {
    { "", 1 }, { "K", KILO }, { "M", MEGA }, { "G", GIGA }, { "T", TERA }, { 0 },
};
static const struct unit time_units[] = {
    { "ps", 1 },
    { "ns", CW_NS },
    { "us", CW_US },
    { "ms", CW_MS },
    { "s", CW_SECOND },
    { "\xc2\xb5s", CW_US },
    { "\xce\xbcs", CW_US },
    { "sec", CW_SECOND },
    { "min", 60 * CW_SECOND },
    { 0 },
};

static const struct dimension_facts {
    const char *what, *examples;
    const struct unit *units;
    size_t n_printed;
    int64_t limit;
    bool whole;
} dimensions[] = {
    [DIM_COUNT] = { "a whole number", "16 or 2e6", count_units, 1, INT64_MAX, true },
    [DIM_BYTES] = { "a size", "100B, 2MB or 9MiB", byte_units, 5, INT64_C(1) << 60, true },
    [DIM_RATE] = { "a rate", "100G or 40Mb/s", rate_units, 5, 1000 * TERA, false },
    [DIM_TIME] = { "a time", "500ns, 1.5us or 10ms", time_units, 5, TIME_LIMIT, false },
};

/* digits x 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
    bool truncated; /* digits other than 0 were left off */
};

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static const char *scan_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *c = text + 1;
    int sign = *c == '-' ? -1 : 1;
    c += *c == '-' || *c == '+';
    if (!is_digit(*c))
        return text;
    int value = 0;
    for (; is_digit(*c); c++)
        if (value < 100000000)
            value = value * 10 + (*c - '0');
    *exponent += sign * value;
    return c;
}

/* Returns what follows the number, or NULL if there is none. Keeps 19 digits and no sign. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){ 0 };
    bool any = false, in_fraction = false;
    for (text += *text == '+' || *text == '-';; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!is_digit(*text))
            break;
        any = true;
        if (number->digits < UINT64_C(1000000000000000000)) {
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
            number->exponent -= in_fraction;
        } else {
            number->exponent += !in_fraction;
            number->truncated |= *text != '0';
        }
    }
    return any ? scan_exponent(text, &number->exponent) : NULL;
}

/* Shortens "Gbps" to "G". A capital B would mean bytes, so "GB/s" stays and is refused. */
static size_t without_per_second(const char *unit, size_t length)
{
    static const char *const endings[] = { "bps", "b/s", "bit/s", "bit", "b", "BPS" };
    for (size_t i = 0; i < ARRAY_COUNT(endings); i++) {
        size_t n = strlen(endings[i]);
        if (length >= n && memcmp(unit + length - n, endings[i], n) == 0)
            return length - n;
    }
    return length;
}

/* The worth of a unit, or 0. */
static int64_t find_unit(const char *unit, enum dimension dimension)
{
    size_t length = strlen(unit);
    while (length && isblank((unsigned char)unit[length - 1]))
        length--;
    if (dimension == DIM_RATE)
        length = without_per_second(unit, length);
    /* "Mb" is how bits are written, whereas "mb" is only careless. */
    if (dimension == DIM_BYTES && isupper((unsigned char)unit[0]) && unit[length - 1] == 'b')
        return 0;
    for (const struct unit *u = dimensions[dimension].units; u->name; u++)
        if (strlen(u->name) == length && strncasecmp(u->name, unit, length) == 0)
            return u->worth;
    return 0;
}

/* Rounds to the nearest. Anything above INT64_MAX stands for "too large". */
static wide scale(struct decimal number, int64_t worth, bool *exact)
{
    wide value = (wide)number.digits * (wide)worth;
    *exact = true;
    if (value == 0)
        return 0;
    for (; number.exponent > 0 && value <= INT64_MAX; number.exponent--)
        value *= 10;
    if (number.exponent >= 0)
        return value;
    if (number.exponent < -37) {
        *exact = false;
        return 0;
    }
    wide divisor = 1;
    for (; number.exponent < 0; number.exponent++)
        divisor *= 10;
    *exact = value % divisor == 0;
    return (value + divisor / 2) / divisor;
}

bool parse_quantity(const char *text, enum dimension dimension, int64_t bare_unit, int64_t *value,
                    struct cw_error *err)
{
    const struct dimension_facts *facts = &dimensions[dimension];
    const char *start = skip_blanks(text);
    struct decimal number;
    const char *unit = scan_decimal(start, &number);
    if (unit && *start == '-')
        return cw_fail(err, "'%.60s' is negative; give %s of 0 or more", text, facts->what);

    int64_t worth = 0;
    if (unit) {
        unit = skip_blanks(unit);
        if (*unit)
            worth = find_unit(unit, dimension);
        else if (bare_unit)
            worth = bare_unit;
        else if (dimension == DIM_COUNT || number.digits == 0)
            worth = 1;
        else
            return cw_fail(err, "'%.60s' needs a unit, as in %s", text, facts->examples);
    }
    if (!worth)
        return cw_fail(err, "'%.60s' is not %s; write it like %s", text, facts->what,
                       facts->examples);

    bool exact;
    wide scaled = scale(number, worth, &exact);
    if (scaled > (wide)facts->limit)
        return cw_fail(err, "'%.60s' is too large; the most is %s", text,
                       format_exact(facts->limit, dimension).text);
    if ((!exact || number.truncated) && facts->whole)
        return cw_fail(err, "'%.60s' is not a whole number%s; round it", text,
                       dimension == DIM_BYTES ? " of bytes" : "");
    *value = (int64_t)scaled;
    return true;
}

/* Passes strtod() no decimal point, so the locale of an embedding program cannot matter. */
static const char *scan_real(const char *text, double *value)
{
    text = skip_blanks(text);
    bool negative = *text == '-';
    struct decimal number;
    const char *rest = scan_decimal(text, &number);
    if (!rest)
        return NULL;
    char plain[48];
    snprintf(plain, sizeof plain, "%s%" PRIu64 "e%d", negative ? "-" : "", number.digits,
             number.exponent);
    *value = strtod(plain, NULL);
    return isfinite(*value) ? skip_blanks(rest) : NULL;
}

bool parse_real(const char *text, double *value, struct cw_error *err)
{
    double number = 0, divisor = 1;
    const char *rest = scan_real(text, &number);
    if (rest && *rest == '%') {
        divisor = 100;
        rest = skip_blanks(rest + 1);
    } else if (rest && *rest == '/') {
        rest = scan_real(rest + 1, &divisor);
    }
    if (!rest || *rest || divisor == 0 || !isfinite(number / divisor))
        return cw_fail(err, "'%.60s' is not a number; write it like 0.25, 25%% or 1/4", text);
    *value = number / divisor;
    return true;
}

bool parse_bool(const char *text, bool *value, struct cw_error *err)
{
    static const char *const words[] = { "off", "on", "false", "true", "no", "yes", "0", "1" };
    for (size_t i = 0; i < ARRAY_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return cw_fail(err, "'%.60s' is neither on nor off", text);
}

struct short_text format_decimal(int64_t value, int64_t unit)
{
    struct short_text out;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int used = snprintf(out.text, sizeof out.text, "%s%" PRIu64, value < 0 ? "-" : "",
                        size / (uint64_t)unit);
    uint64_t rest = size % (uint64_t)unit;
    if (rest)
        out.text[used++] = '.';
    for (uint64_t digit = (uint64_t)unit / 10; rest && digit; digit /= 10) {
        out.text[used++] = (char)('0' + rest / digit);
        rest %= digit;
    }
    out.text[used] = '\0';
    return out;
}

static const struct unit *printed_unit(int64_t value, enum dimension dimension)
{
    const struct dimension_facts *facts = &dimensions[dimension];
    size_t i = 0;
    while (i + 1 < facts->n_printed && value >= facts->units[i + 1].worth)
        i++;
    return &facts->units[i];
}

struct short_text format_exact(int64_t value, enum dimension dimension)
{
    const struct unit *unit = printed_unit(value, dimension);
    if (dimension == DIM_BYTES && value % 1000)
        for (const struct unit *u = byte_units; u->name; u++)
            if (u->worth > 1 && value % u->worth == 0)
                unit = u;
    const char *name = dimension == DIM_RATE && unit->worth == 1 ? "bps" : unit->name;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.30s%s", format_decimal(value, unit->worth).text,
             value ? name : "");
    return out;
}

struct short_text format_real(double value)
{
    struct short_text out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    char *comma = strchr(out.text, ',');
    if (comma)
        *comma = '.';
    return out;
}

static struct short_text with_separators(int64_t value)
{
    struct short_text plain = format_decimal(value, 1), out;
    size_t length = strlen(plain.text), used = 0;
    for (size_t i = 0; i < length; i++) {
        if (i && is_digit(plain.text[i - 1]) && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = plain.text[i];
    }
    out.text[used] = '\0';
    return out;
}

struct short_text format_rounded(int64_t value, enum dimension dimension)
{
    if (dimension == DIM_COUNT)
        return with_separators(value);
    if (value == 0)
        return (struct short_text){ "0" };
    int64_t step = 1;
    while (value / step >= 1000)
        step *= 10;
    value = (value / step + (value % step >= (step + 1) / 2 && value < INT64_MAX - step)) * step;
    const struct unit *unit = printed_unit(value, dimension);
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.28s %.3s%s", format_decimal(value, unit->worth).text,
             unit->name, dimension == DIM_RATE ? "b/s" : "");
    return out;
}
