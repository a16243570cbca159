/* Derives from rates and delays all that the user did not set, and checks the rest. */
#ifndef SIM_BLUEPRINT_H
#define SIM_BLUEPRINT_H

#include "fabric/lone.h"
#include "sim/blueprint/host_plan.h"
#include "sim/fault_list.h"
#include "sim/model/port.h"

#define MAX_MARKING_RULES 16
#define MAX_BYTES_SETTING INT64_C(100000000000)

/* An arrival's offset in its window must fit in so many bits. */
#define WINDOW_BITS 22

struct marking_rule {
    int64_t rate;
    struct marking marking;
};

struct blueprint {
    const struct routes *routes;
    const struct scheme_set *schemes;
    struct sim_config config;
    struct cw_network network;
    unsigned n_classes;
    uint8_t class_index[CW_MAX_CLASSES];
    uint8_t class_weights[CW_MAX_CLASSES]; /* by that index; all 0 if the classes go in turn */
    cw_time window;
    cw_time short_delay;    /* links below it do not bound the window */
    bool headroom_is_short; /* the user was told that PFC may drop */
    int64_t largest_tina_packet;
    struct marking_rule rules[MAX_MARKING_RULES];
    size_t n_rules;
    struct fault_list faults;
    struct host_plan hosts;
    size_t state_guard;
    struct ranks *ranks; /* NULL in one process, as is the next */
    uint16_t *rank_of;   /* by node */
};

/* Rounded up. */
static inline int64_t bytes_in(cw_time time, int64_t rate)
{
    __extension__ __int128 bit_picoseconds = (__int128)time * rate;
    return (int64_t)((bit_picoseconds + 8 * CW_SECOND - 1) / (8 * CW_SECOND));
}

/* Also configures the schemes, and writes derived values back to `setup->config`. */
bool blueprint_derive(struct blueprint *blueprint, const struct sim_setup *setup,
                      struct lone_model *lone, struct notes *warnings, struct cw_error *err)
    CW_CHECKED;

void blueprint_free(struct blueprint *blueprint);

/* The most telemetry records that a packet holds. */
uint32_t blueprint_telemetry_hops(const struct blueprint *blueprint);
int64_t blueprint_largest_packet(const struct blueprint *blueprint);
double blueprint_loss(const struct blueprint *blueprint, const struct link *link);
struct marking blueprint_marking(const struct blueprint *blueprint, int64_t rate);
/* The most that can reach `node` by a link after it has decided to pause it. */
int64_t blueprint_bytes_after_pause(const struct blueprint *blueprint, const struct link *link,
                                    uint32_t node);
/* Of one class of one input; 0 without PFC. */
int64_t blueprint_headroom(const struct blueprint *blueprint, const struct link *link);

struct buffer_size {
    int64_t total, headroom;
};

struct buffer_size blueprint_buffer(const struct blueprint *blueprint, uint32_t node);

#endif
