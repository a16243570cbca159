/* A parameter of every type. */
#ifndef BASE_SAMPLE_PARAMS_H
#define BASE_SAMPLE_PARAMS_H

#include "closwork/param.h"

struct sample {
    int64_t slots, buffer, rate;
    cw_time gap;
    double gain;
    const char *label;
    int signal;
    bool quirk;
};

#define SAMPLE(field, type) #field, type, offsetof(struct sample, field)

static const struct cw_param sample_params[] = {
    { SAMPLE(slots, CW_PARAM_COUNT), .min = "1", .max = "64", .help = "table entries" },
    { SAMPLE(buffer, CW_PARAM_BYTES), .preset = "auto", .min = "1KB" },
    { SAMPLE(rate, CW_PARAM_RATE), .preset = "100G", .max = "1T" },
    { SAMPLE(gap, CW_PARAM_TIME), .preset = "never" },
    { SAMPLE(gain, CW_PARAM_REAL), .preset = "auto", .min = "0", .max = "1" },
    { SAMPLE(label, CW_PARAM_TEXT), .preset = "none" },
    { SAMPLE(signal, CW_PARAM_CHOICE), .preset = "rtt", .choices = "ecn|rtt|loss" },
    { "compat.quirk", CW_PARAM_BOOL, offsetof(struct sample, quirk), .preset = "off" },
    { 0 },
};

#endif
