#include "sim/record/fairness.h"

#include <math.h>
#include <stdlib.h>

#define MOST_FLOWS_BY_DEFAULT 64
/* An interval must hold enough of both, or bursts and whole packets would look unfair. */
#define INTERVAL_RTTS 4
#define INTERVAL_PACKETS 50
#define INTERVALS_TO_CONVERGE 3
#define INTERVALS_TO_JUDGE 6

bool fairness_check(const struct sim_config *config, const struct workload *workload,
                    struct cw_error *err)
{
    if (config->fairness == FAIRNESS_ON && workload->reductions)
        return cw_fail(err, "fairness: the fair shares leave out tina's trees; set it to auto");
    return config->fairness != FAIRNESS_ON || workload->n_flows <= MAX_FAIRNESS_FLOWS ||
           cw_fail(err,
                   "fairness: the traffic has about %.0f flows, over the limit of %d; use fewer, "
                   "or set it to auto",
                   workload->n_flows, MAX_FAIRNESS_FLOWS);
}

bool fairness_begin(struct fairness_meter *meter, const struct model *model, cw_time base_rtt,
                    const struct workload *workload, struct timeline *timeline)
{
    *meter = (struct fairness_meter){ .model = model, .base_rtt = base_rtt, .next = CW_NEVER };
    bool is_small = workload->n_flows > 1 && workload->n_flows <= MOST_FLOWS_BY_DEFAULT &&
                    !workload->reductions;
    int choice = model->config.fairness;
    if (!timeline || model->config.fast || choice == FAIRNESS_OFF ||
        (choice == FAIRNESS_AUTO && !is_small))
        return true;
    meter->result = &timeline->fairness;
    meter->result->measured = true;
    meter->links = calloc(2 * (size_t)model->topology->n_links, sizeof *meter->links);
    return meter->links;
}

void fairness_free(struct fairness_meter *meter)
{
    free(meter->links);
    free(meter->contenders);
    free(meter->claims);
    free(meter->readings);
}

/* Whatever uses the readings does this first. */
static void read_contenders(const struct fairness_meter *meter)
{
    const struct model *model = meter->model;
    for (size_t i = 0; i < meter->count; i++) {
        struct connection *connection = meter->contenders[i].connection;
        struct contender_reading *reading = &meter->readings[i];
        *reading = (struct contender_reading){ .received = receiver_of(connection)->bytes };
        if (model_holds(model, connection->src)) {
            reading->sport = sender_of(&model->connections, connection)->port_in_use;
            reading->dport = sender_of(&model->connections, connection)->dport;
        }
    }
    ranks_merge(model->ranks, meter->readings, meter->count, sizeof *meter->readings);
}

static int64_t received(const struct fairness_meter *meter, const struct contender *contender)
{
    return meter->readings[contender - meter->contenders].received;
}

static struct flow_totals totals_of(const struct fairness_meter *meter,
                                    const struct contender *contender, cw_time now)
{
    double elapsed = (double)cw_max(now - contender->shared_at, 0);
    return (struct flow_totals){ received(meter, contender) - contender->at_start,
                                 contender->due + contender->share * elapsed };
}

/* ---- Shares ---- */

/* Where the five-tuple does not tell the path, only the hosts' own links are known. */
static void stake_claim(const struct fairness_meter *meter, size_t index)
{
    const struct model *model = meter->model;
    const struct connection *connection = meter->contenders[index].connection;
    struct claim *claim = &meter->claims[index];
    struct five_tuple tuple = { connection->src, connection->dst, meter->readings[index].sport,
                                meter->readings[index].dport };
    uint32_t n_links =
        hash_path(model->routes, model->hashing, tuple, claim->links, MAX_CLAIMED_LINKS);
    claim->n_links = (uint32_t)cw_min(n_links, MAX_CLAIMED_LINKS);
    if (model->traits & (CW_SPREADS | CW_STEERS_IN_SWITCHES) && claim->n_links > 2) {
        claim->links[1] = claim->links[claim->n_links - 1];
        claim->n_links = 2;
    }
    for (uint32_t i = 0; i < claim->n_links; i++)
        meter->links[claim->links[i]].left = (double)model->port_facts[claim->links[i]].rate;
}

static void share_out(struct fairness_meter *meter, cw_time now)
{
    const struct wire_format *wire = &meter->model->config.wire;
    double payload_per_bit = (double)wire->payload / (double)(8 * (wire->payload + wire->header));
    for (size_t i = 0; i < meter->count; i++)
        stake_claim(meter, i);
    share_fairly(meter->claims, meter->count, meter->links);
    for (size_t i = 0; i < meter->count; i++) {
        struct contender *contender = &meter->contenders[i];
        double share = meter->claims[i].rate * payload_per_bit / CW_SECOND;
        contender->at_interval = received(meter, contender);
        if (share == contender->share)
            continue;
        contender->due = totals_of(meter, contender, now).due;
        contender->share = share;
        contender->shared_at = now;
    }
}

/* ---- Phases ---- */

static cw_time choose_interval(const struct fairness_meter *meter)
{
    const struct model *model = meter->model;
    cw_time interval = model->config.fairness_interval;
    if (interval == CW_AUTO) {
        double bytes = INTERVAL_PACKETS * (double)model->config.wire.payload;
        interval = INTERVAL_RTTS * meter->base_rtt;
        for (size_t i = 0; i < meter->count; i++)
            if (meter->contenders[i].share > 0)
                interval = cw_max(interval, (cw_time)(bytes / meter->contenders[i].share));
    }
    return on_grid(interval, model->window);
}

static void end_phase(struct fairness_meter *meter, cw_time now)
{
    struct fairness *result = meter->result;
    struct phase *phase = &meter->phase;
    phase->length = now - phase->start;
    if (meter->next == CW_NEVER || !meter->was_contended ||
        phase->length < INTERVALS_TO_JUDGE * meter->interval)
        return;
    size_t listed = (size_t)(result->after_joins.count + result->after_leaves.count);
    if (listed < MAX_LISTED_PHASES)
        result->phases[listed] = *phase;
    struct convergence *tally = phase->follows_join ? &result->after_joins : &result->after_leaves;
    tally->count++;
    tally->converged += phase->convergence != CW_NEVER;
    tally->time += cw_min(phase->convergence, phase->length);
}

void fairness_note_changes(struct fairness_meter *meter, cw_time now)
{
    if (!meter->has_changed)
        return;
    end_phase(meter, now);
    read_contenders(meter);
    share_out(meter, now);
    meter->phase = (struct phase){ .start = now,
                                   .convergence = CW_NEVER,
                                   .n_flows = (uint32_t)meter->count,
                                   .follows_join = meter->has_joined };
    meter->interval = choose_interval(meter);
    meter->next = meter->count ? now + meter->interval : CW_NEVER;
    meter->fair_intervals = 0;
    meter->was_contended = meter->count > 1 || (meter->count && meter->was_contended);
    meter->has_changed = meter->has_joined = false;
}

void fairness_end_interval(struct fairness_meter *meter, cw_time now)
{
    double interval = (double)meter->interval, sum = 0, squares = 0, worst = 0, n_routed = 0;
    read_contenders(meter);
    for (const struct contender *one = meter->contenders; one < meter->contenders + meter->count;
         one++) {
        if (one->share == 0)
            continue;
        double ratio = (double)(received(meter, one) - one->at_interval) / (one->share * interval);
        sum += ratio;
        squares += ratio * ratio;
        worst = fmax(worst, fabs(ratio - 1));
        n_routed++;
    }
    share_out(meter, meter->next);
    /* A stall may last millions of intervals, which are all like this one and have no index. */
    if (sum == 0) {
        meter->fair_intervals = 0;
        meter->next += ((now - meter->next) / meter->interval + 1) * meter->interval;
        return;
    }
    if (n_routed > 1) {
        meter->totals.jain_area += sum * sum / (n_routed * squares) * interval;
        meter->totals.contended += meter->interval;
    }
    bool is_fair = worst <= meter->model->config.fairness_tolerance;
    meter->fair_intervals = is_fair ? meter->fair_intervals + 1 : 0;
    if (meter->fair_intervals == INTERVALS_TO_CONVERGE && meter->phase.convergence == CW_NEVER)
        meter->phase.convergence =
            meter->next - meter->phase.start - (INTERVALS_TO_CONVERGE - 1) * meter->interval;
    meter->next += meter->interval;
}

/* ---- Coming and going ---- */

bool fairness_join(struct fairness_meter *meter, struct connection *connection, uint64_t flow)
{
    if (!ARRAY_RESERVE(meter->contenders, meter->capacity, meter->count + 1) ||
        !ARRAY_RESERVE(meter->claims, meter->claim_capacity, meter->count + 1) ||
        !ARRAY_RESERVE(meter->readings, meter->reading_capacity, meter->count + 1))
        return false;
    struct fairness *result = meter->result;
    if (result->n_flows < MAX_CHARTED_FLOWS)
        result->charted[result->n_flows] =
            (struct charted_flow){ flow, connection->src, connection->dst };
    int64_t at_start = receiver_of(connection)->bytes;
    if (connection->packets) /* it has carried messages before */
        ranks_sum(meter->model->ranks, &at_start);
    meter->contenders[meter->count++] = (struct contender){ .connection = connection,
                                                            .number = result->n_flows++,
                                                            .at_start = at_start };
    meter->has_changed = meter->has_joined = true;
    return true;
}

static void retire(struct fairness_meter *meter, struct contender *contender, cw_time now)
{
    struct flow_totals totals = totals_of(meter, contender, now);
    meter->result->all.delivered += totals.delivered;
    meter->result->all.due += totals.due;
    if (contender->number < MAX_CHARTED_FLOWS)
        meter->totals.flows[contender->number] = totals;
    *contender = meter->contenders[--meter->count];
    meter->readings[contender - meter->contenders] = meter->readings[meter->count];
    meter->has_changed = true;
}

void fairness_leave(struct fairness_meter *meter, const struct connection *connection, cw_time now)
{
    struct contender *contender = meter->contenders;
    while (contender->connection != connection)
        contender++;
    read_contenders(meter);
    retire(meter, contender, now);
}

struct fairness_totals fairness_totals_at(const struct fairness_meter *meter, cw_time now)
{
    struct fairness_totals totals = meter->totals;
    read_contenders(meter);
    for (size_t i = 0; i < meter->count; i++)
        if (meter->contenders[i].number < MAX_CHARTED_FLOWS)
            totals.flows[meter->contenders[i].number] =
                totals_of(meter, &meter->contenders[i], now);
    return totals;
}

void fairness_finish(struct fairness_meter *meter, cw_time end)
{
    read_contenders(meter);
    while (meter->count)
        retire(meter, meter->contenders, end);
    fairness_note_changes(meter, end);
    meter->result->jain_index =
        meter->totals.contended ? meter->totals.jain_area / (double)meter->totals.contended : NAN;
}
