#include "sim/blueprint/classes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t\r\n,;"

/* Leaves 0 for a class that is not named. */
static bool parse_weights(const char *text, uint8_t weights[CW_MAX_CLASSES], struct cw_error *err)
{
    while (*(text += strspn(text, SEPARATORS))) {
        int length = (int)strcspn(text, SEPARATORS);
        unsigned traffic_class = (unsigned)(text[0] - '0');
        char *end = NULL;
        bool has_form = length > 2 && text[1] == ':' && isdigit((unsigned char)text[2]);
        unsigned long weight = has_form ? strtoul(text + 2, &end, 10) : 0;
        if (end != text + length || traffic_class >= CW_MAX_CLASSES || !weight ||
            weight > MAX_CLASS_WEIGHT)
            return cw_fail(err,
                           "'%.*s' is not CLASS:WEIGHT, with a class from 0 to 7 and a whole "
                           "weight from 1 to %d; write it as '3:7 4:3'",
                           (int)cw_min(length, 40), text, MAX_CLASS_WEIGHT);
        if (weights[traffic_class])
            return cw_fail(err, "class %u has two weights; keep one", traffic_class);
        weights[traffic_class] = (uint8_t)weight;
        text += length;
    }
    return true;
}

bool classes_derive(struct blueprint *blueprint, uint8_t used, struct notes *warnings,
                    struct cw_error *err)
{
    const struct sim_config *config = &blueprint->config;
    uint8_t weights[CW_MAX_CLASSES] = { 0 };
    if (!parse_weights(config->qos_weights, weights, err))
        return fail_within(err, NO_PLACE, "qos.weights");
    bool weighted = config->qos_weights[strspn(config->qos_weights, SEPARATORS)];
    for (unsigned i = 0; config->qos && i < CW_MAX_CLASSES; i++) {
        if (used >> i & 1) {
            blueprint->class_weights[blueprint->n_classes] = weights[i] ? weights[i] : weighted;
            blueprint->class_index[i] = (uint8_t)blueprint->n_classes++;
        } else if (weights[i]) {
            notes_add(warnings, NO_PLACE, "qos.weights: no traffic is of class %u", i);
        }
    }
    blueprint->n_classes += !blueprint->n_classes;
    return true;
}
