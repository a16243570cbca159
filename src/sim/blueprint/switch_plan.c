#include "sim/blueprint/switch_plan.h"

#include <stdio.h>
#include <string.h>

#include "base/param.h"
#include "sim/model/cells.h"

#define BUFFER_TIME (30 * CW_US)
#define KMIN_TIME (8 * CW_US)
#define KMAX_OVER_KMIN 4
#define TRIM_QUEUE_OVER_KMIN 5
#define PMAX 0.2

/*
 * After the packet that trips the threshold: the pause waits for one packet and earlier frames,
 * and crosses the link; the neighbour finishes one packet; and the link was full, of which one
 * packet had partly arrived.
 */
int64_t blueprint_bytes_after_pause(const struct blueprint *blueprint, const struct link *link,
                                    uint32_t node)
{
    const struct node *sender = &blueprint->routes->topology->nodes[link->a + link->b - node];
    cw_time reaction = sender->is_switch ? 0 : blueprint->config.reaction_delay;
    return bytes_in(2 * link->delay + reaction, link->rate) +
           4 * blueprint_largest_packet(blueprint) +
           (int64_t)PAUSE_FRAME_BYTES * (2 * blueprint->n_classes + 1);
}

/* In a switch. The worst packets are the smallest, or those just a byte into their last cell. */
static int64_t headroom_needed(const struct blueprint *blueprint, const struct link *link)
{
    uint32_t node = blueprint->routes->topology->nodes[link->a].is_switch ? link->a : link->b;
    int64_t bytes = blueprint_bytes_after_pause(blueprint, link, node);
    int64_t cell = blueprint->config.cell, smallest = blueprint->config.wire.header;
    int64_t taken = in_whole_cells(smallest, cell);
    return cw_max(bytes * taken / smallest, bytes * (taken + cell) / (taken + 1));
}

int64_t blueprint_headroom(const struct blueprint *blueprint, const struct link *link)
{
    const struct sim_config *config = &blueprint->config;
    if (!config->pfc)
        return 0;
    return config->pfc_headroom == CW_AUTO ? headroom_needed(blueprint, link)
                                           : config->pfc_headroom;
}

struct buffer_size blueprint_buffer(const struct blueprint *blueprint, uint32_t node)
{
    const struct topology *topology = blueprint->routes->topology;
    struct buffer_size size = { 0 };
    for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
        const struct link *link = &topology->links[topology_port(topology, node, i)->link];
        size.headroom += blueprint->n_classes * blueprint_headroom(blueprint, link);
        int64_t least =
            cw_max(32 * blueprint_largest_packet(blueprint), 2 * blueprint->network.trim_queue);
        size.total += cw_max(bytes_in(BUFFER_TIME, link->rate), least);
    }
    size.total += size.headroom;
    if (blueprint->config.buffer != CW_AUTO)
        size.total = blueprint->config.buffer;
    return size;
}

static struct marking general_marking(const struct blueprint *blueprint, int64_t rate)
{
    const struct sim_config *config = &blueprint->config;
    const struct cw_marking *own = &blueprint->schemes->schemes[CW_ROLE_CC]->marking;
    bool has_own = own->kmin > 0;
    cw_time kmin_time =
        has_own ? (cw_time)(own->kmin * (double)blueprint->network.base_rtt) : KMIN_TIME;
    double kmax_over_kmin = has_own ? own->kmax / own->kmin : KMAX_OVER_KMIN;

    struct marking marking = { config->ecn_kmin, config->ecn_kmax, config->ecn_pmax };
    if (marking.kmin == CW_AUTO) {
        marking.kmin = cw_max(cw_min(bytes_in(kmin_time, rate), MAX_BYTES_SETTING),
                              4 * blueprint_largest_packet(blueprint));
        if (config->trim)
            marking.kmin = config->trim_queue / TRIM_QUEUE_OVER_KMIN;
        if (marking.kmax != CW_AUTO && marking.kmax < marking.kmin)
            marking.kmin = (int64_t)((double)marking.kmax / kmax_over_kmin);
    }
    if (marking.kmax == CW_AUTO)
        marking.kmax = (int64_t)(kmax_over_kmin * (double)marking.kmin);
    if (marking.pmax == CW_AUTO)
        marking.pmax = has_own ? own->pmax : PMAX;
    return marking;
}

static const struct marking_rule *rule_for(const struct blueprint *blueprint, int64_t rate)
{
    for (size_t i = 0; i < blueprint->n_rules; i++)
        if (blueprint->rules[i].rate == rate)
            return &blueprint->rules[i];
    return NULL;
}

struct marking blueprint_marking(const struct blueprint *blueprint, int64_t rate)
{
    if (!blueprint->config.ecn)
        return (struct marking){ .kmin = INT64_MAX, .kmax = INT64_MAX };
    const struct marking_rule *rule = rule_for(blueprint, rate);
    return rule ? rule->marking : general_marking(blueprint, rate);
}

static bool check_marking(const struct marking *marking, struct cw_error *err)
{
    if (marking->kmin > marking->kmax)
        return cw_fail(err, "kmin (%s) is above kmax (%s); lower it",
                       format_exact(marking->kmin, DIM_BYTES).text,
                       format_exact(marking->kmax, DIM_BYTES).text);
    return (marking->pmax >= 0 && marking->pmax <= 1) || cw_fail(err, "pmax must be 0 to 1");
}

static bool parse_marking_rule(char *text, struct marking_rule *rule, struct cw_error *err)
{
    char *fields[4];
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
        fields[i] = strsep(&text, ":");
    if (!fields[3] || text)
        return cw_fail(err, "write each rule as RATE:KMIN:KMAX:PMAX, like 25G:100KB:400KB:0.2");
    return parse_quantity(fields[0], DIM_RATE, 0, &rule->rate, err) &&
           parse_quantity(fields[1], DIM_BYTES, 0, &rule->marking.kmin, err) &&
           parse_quantity(fields[2], DIM_BYTES, 0, &rule->marking.kmax, err) &&
           parse_real(fields[3], &rule->marking.pmax, err) && check_marking(&rule->marking, err);
}

static bool parse_marking_rules(struct blueprint *blueprint, struct cw_error *err)
{
    const char *text = blueprint->config.ecn_by_rate;
    while (text && *(text += strspn(text, " ,"))) {
        char word[128];
        size_t length = strcspn(text, " ,");
        if (blueprint->n_rules == MAX_MARKING_RULES || length >= sizeof word)
            return cw_fail(err, "give at most %d short rules", MAX_MARKING_RULES);
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (!parse_marking_rule(word, &blueprint->rules[blueprint->n_rules++], err))
            return false;
        text += length;
    }
    return true;
}

static bool derive_trimming(struct blueprint *blueprint, struct notes *warnings,
                            struct cw_error *err)
{
    struct sim_config *config = &blueprint->config;
    const struct scheme_set *set = blueprint->schemes;
    if (!config->trim) {
        if (config->trim_queue != CW_AUTO)
            notes_add(warnings, NO_PLACE, "trim.queue has no effect without trim=on");
        return true;
    }
    if (config->pfc)
        return cw_fail(err, "trim: with PFC a switch pauses before its queue is full; set pfc=off "
                            "or trim=off");
    bool is_own = set->schemes[CW_ROLE_CC]->own_recovery != NULL;
    if (!(set->traits & CW_TAKES_TRIMS))
        return cw_fail(err, "trim: %s cannot use a trimmed packet; %s, or set trim=off",
                       set->schemes[is_own ? CW_ROLE_CC : CW_ROLE_RECOVERY]->name,
                       is_own ? "change --cc" : "use --recovery sack");
    if (set->traits & CW_CUTS_PACKETS)
        return cw_fail(err, "trim: %s cuts packets into pieces without a header; set trim=off",
                       set->schemes[CW_ROLE_LB]->name);
    int64_t packet = blueprint_largest_packet(blueprint);
    if (config->trim_queue == CW_AUTO)
        config->trim_queue = (config->bdp + packet - 1) / packet * packet;
    if (config->trim_queue < packet)
        return cw_fail(err, "trim.queue: %s does not hold one packet; give at least %s, or auto",
                       format_exact(config->trim_queue, DIM_BYTES).text,
                       format_exact(packet, DIM_BYTES).text);
    blueprint->network.trim_queue = config->trim_queue;
    return true;
}

/* Notes whether a per-port or per-switch value is the same everywhere. */
struct common_value {
    int64_t value;
    bool seen, differs;
};

static void note_value(struct common_value *common, int64_t value)
{
    common->differs |= common->seen && common->value != value;
    common->value = value;
    common->seen = true;
}

static void adopt_if_common(int64_t *setting, struct common_value common)
{
    if (*setting == CW_AUTO && common.seen && !common.differs)
        *setting = common.value;
}

static bool check_buffer(const struct blueprint *blueprint, uint32_t node, struct buffer_size size,
                         struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    int64_t least =
        size.headroom + in_whole_cells(blueprint_largest_packet(blueprint), blueprint->config.cell);
    if (size.total >= least || !topology->nodes[node].n_ports)
        return true;
    struct short_text scratch;
    return cw_fail(err,
                   "switch.buffer: %s is too small for switch %.60s, which needs %s for one packet "
                   "and the PFC headroom of its %u ports; raise it, or set it to auto",
                   format_exact(size.total, DIM_BYTES).text,
                   topology_name(topology, node, &scratch), format_exact(least, DIM_BYTES).text,
                   topology->nodes[node].n_ports);
}

static bool has_general_marking(const struct sim_config *config)
{
    return config->ecn_kmin != CW_AUTO || config->ecn_kmax != CW_AUTO ||
           config->ecn_pmax != CW_AUTO;
}

static bool derive_switches(struct blueprint *blueprint, struct notes *warnings,
                            struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    struct sim_config *config = &blueprint->config;
    struct common_value buffer = { 0 }, headroom = { 0 }, kmin = { 0 }, kmax = { 0 };
    int64_t most_needed = 0;
    for (uint32_t s = 0; s < topology->n_switches; s++) {
        uint32_t node = topology->switches[s];
        struct buffer_size size = blueprint_buffer(blueprint, node);
        if (!check_buffer(blueprint, node, size, err))
            return false;
        note_value(&buffer, size.total);
        for (uint32_t i = 0; i < topology->nodes[node].n_ports; i++) {
            const struct link *link = &topology->links[topology_port(topology, node, i)->link];
            struct marking marking = general_marking(blueprint, link->rate);
            if (!check_marking(&marking, err))
                return fail_within(err, NO_PLACE, "ecn");
            if (!rule_for(blueprint, link->rate)) {
                note_value(&kmin, marking.kmin);
                note_value(&kmax, marking.kmax);
            }
            note_value(&headroom, headroom_needed(blueprint, link));
            most_needed = cw_max(most_needed, headroom.value);
        }
    }
    blueprint->headroom_is_short =
        config->pfc && config->pfc_headroom != CW_AUTO && config->pfc_headroom < most_needed;
    if (blueprint->headroom_is_short)
        notes_add(warnings, NO_PLACE,
                  "pfc.headroom is too small to rule out drops: these links need %s",
                  format_exact(most_needed, DIM_BYTES).text);
    if (headroom.seen && !kmin.seen && has_general_marking(config))
        notes_add(
            warnings, NO_PLACE,
            "ecn.kmin, ecn.kmax and ecn.pmax have no effect, since ecn.by_rate has a rule for "
            "every port; change that, or clear it with --set ecn.by_rate=");
    /* Only what the parameter table would take back. */
    if (buffer.value >= 1000 && buffer.value <= MAX_BYTES_SETTING) {
        adopt_if_common(&config->buffer, buffer);
        if (config->pfc)
            adopt_if_common(&config->pfc_headroom, headroom);
    }
    if (kmin.seen)
        config->ecn_pmax = general_marking(blueprint, blueprint->network.line_rate).pmax;
    adopt_if_common(&config->ecn_kmin, kmin);
    adopt_if_common(&config->ecn_kmax, kmax);
    return true;
}

bool switch_plan_derive(struct blueprint *blueprint, struct notes *warnings, struct cw_error *err)
{
    return (parse_marking_rules(blueprint, err) || fail_within(err, NO_PLACE, "ecn.by_rate")) &&
           derive_trimming(blueprint, warnings, err) && derive_switches(blueprint, warnings, err);
}
