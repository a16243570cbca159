/* Time, errors and random streams: what every other header builds on. */
#ifndef CLOSWORK_TYPES_H
#define CLOSWORK_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CW_CHECKED __attribute__((warn_unused_result))
#define CW_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#ifdef __cplusplus
#define CW_BEGIN_DECLS extern "C" {
#define CW_END_DECLS }
#else
#define CW_BEGIN_DECLS
#define CW_END_DECLS
#endif

CW_BEGIN_DECLS

/* Picoseconds. Rates are bits per second and sizes are bytes, both int64_t. */
typedef int64_t cw_time;

#define CW_NS INT64_C(1000)
#define CW_US (1000 * CW_NS)
#define CW_MS (1000 * CW_US)
#define CW_SECOND (1000 * CW_MS)
#define CW_NEVER INT64_MAX

/* A function that can fail returns false and leaves one line here: where, what, and the fix. */
struct cw_error {
    char message[1024];
};

/* Writes the message and returns false, so that a failure is `return cw_fail(err, ...)`. */
bool cw_fail(struct cw_error *err, const char *format, ...) CW_PRINTF(2, 3);

/* SplitMix64. Each component owns a stream, so a draw in one never shifts another. */
struct cw_random {
    uint64_t state;
};

static inline uint64_t cw_mix64(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

static inline uint64_t cw_random_bits(struct cw_random *random)
{
    return cw_mix64(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

/* Uniform in [0, n). */
static inline uint32_t cw_random_below(struct cw_random *random, uint32_t n)
{
    return (uint32_t)(((cw_random_bits(random) >> 32) * n) >> 32);
}

/* Uniform in [0, 1). */
static inline double cw_random_unit(struct cw_random *random)
{
    return (double)(int64_t)(cw_random_bits(random) >> 11) * 0x1p-53;
}

static inline int64_t cw_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cw_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

CW_END_DECLS

#endif
