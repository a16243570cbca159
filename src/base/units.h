/* Quantities with units, to and from text. Decimal text is converted exactly. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "closwork/types.h"

/* Sums of a few times up to this cannot overflow. It is about 11 days. */
#define TIME_LIMIT (1000000 * CW_SECOND)

enum dimension {
    DIM_COUNT, /* 16, 2e6 */
    DIM_BYTES, /* 2MB, 9 MiB, 100B */
    DIM_RATE,  /* 100G, 25Gbps, 100Mb/s */
    DIM_TIME,  /* 1us, 0.001ms */
};

/*
 * Parses a quantity that is not negative. `bare_unit` is the worth of a number without a unit,
 * such as CW_NS in a column named start_ns; 0 makes any such number but zero an error. Times and
 * rates are rounded; a fraction of a byte or count is an error. The message has no place: add it
 * with fail_within().
 */
bool parse_quantity(const char *text, enum dimension dimension, int64_t bare_unit, int64_t *value,
                    struct cw_error *err) CW_CHECKED;
/* 0.25, 2.5e-1, 25% or 1/4; finite, and it may be negative. */
bool parse_real(const char *text, double *value, struct cw_error *err) CW_CHECKED;
/* on, off, true, false, yes, no, 1, 0. */
bool parse_bool(const char *text, bool *value, struct cw_error *err) CW_CHECKED;

/* Returned by value, so that `format_exact(...).text` can be an argument. */
struct short_text {
    char text[40];
};

/* Parses back to the same value: 8.35456us, 9MiB. */
struct short_text format_exact(int64_t value, enum dimension dimension);
struct short_text format_real(double value);
/* For people: 8.35 us, 9.44 MB, 100 Gb/s, 19,352. */
struct short_text format_rounded(int64_t value, enum dimension dimension);
/* `value / unit` in full, for a unit that is a power of ten: 4014.08. */
struct short_text format_decimal(int64_t value, int64_t unit);

#endif
