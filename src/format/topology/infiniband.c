#include "format/topology/infiniband.h"

#include <stdio.h>

#include "base/array.h"
#include "closwork/param.h"
#include "format/numbers.h"
#include "format/topology/scan.h"

#define MBPS INT64_C(1000000)

static const struct {
    const char *name;
    int64_t lane_rate;
} speeds[] = {
    { "SDR", 2000 * MBPS },    { "DDR", 4000 * MBPS },   { "QDR", 8000 * MBPS },
    { "FDR10", 10000 * MBPS }, { "FDR", 13636 * MBPS },  { "EDR", 25000 * MBPS },
    { "HDR", 50000 * MBPS },   { "NDR", 100000 * MBPS }, { "XDR", 200000 * MBPS },
};

/* The commonest first. */
static const int widths[] = { 4, 2, 1, 8, 12 };

int64_t infiniband_rate(const char *text)
{
    int64_t lanes;
    size_t n_digits = read_digits(text, &lanes);
    if (!n_digits || n_digits > 2 || tolower((unsigned char)text[n_digits]) != 'x')
        return CW_AUTO;
    text += n_digits + 1;
    for (size_t i = 0; i < ARRAY_COUNT(speeds); i++)
        if (scan_word(&text, speeds[i].name))
            return lanes * speeds[i].lane_rate;
    return CW_AUTO;
}

struct short_text infiniband_name(int64_t rate)
{
    struct short_text name = { "" };
    for (size_t w = 0; w < ARRAY_COUNT(widths); w++)
        for (size_t i = 0; i < ARRAY_COUNT(speeds) && !*name.text; i++)
            if (widths[w] * speeds[i].lane_rate == rate)
                snprintf(name.text, sizeof name.text, "%dx%s", widths[w], speeds[i].name);
    return name;
}
