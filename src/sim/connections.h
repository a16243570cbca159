/* Opens connections and reclaims them, between windows. Memory follows those that are alive. */
#ifndef SIM_CONNECTIONS_H
#define SIM_CONNECTIONS_H

#include "base/map.h"
#include "sim/blueprint.h"
#include "sim/teams.h"

struct connections {
    struct model *model;
    const struct blueprint *blueprint;
    struct arena pages;
    struct connection **free;                  /* by the rank of the sender */
    struct connection *closing, *last_closing; /* their receivers still answer duplicates */
    uint32_t n_slots;
    uint32_t generation;
    struct map shared;    /* queue pairs that carry several messages */
    struct map peers;     /* schemes' state per host and destination edge */
    struct map profiles;  /* a source port per path, by pair of hosts */
    int64_t misdelivered; /* connections whose receiver got other than what was sent */
    /* By role: its scheme wrote into the guard after its state. */
    bool sender_overran[CW_N_ROLES], receiver_overran[CW_N_ROLES];
    struct teams teams;
};

/* A queue pair as its NIC sets it up for the flow. */
struct cw_qp connections_new_qp(const struct model *model, const struct flow *flow,
                                const struct lone_times *alone, uint16_t *dport);
/* The flow's connection, opened if need be. NULL without memory. */
struct connection *connections_for(struct connections *all, const struct flow *flow,
                                   const struct lone_times *alone);
struct five_tuple reply_of(const struct model *model, struct five_tuple tuple);
/* Whether the tenants' rules drop such data or its ACKs. */
bool tuple_is_barred(const struct model *model, struct five_tuple data);
/* Likewise. False on a rank that lacks its sender. */
bool connection_is_barred(const struct model *model, struct connection *connection);
/* Posts a copy of the message, which needs its record, and numbers its packets. False without
 * memory. */
bool connection_post(const struct model *model, struct connection *connection,
                     const struct message *draft) CW_CHECKED;
/* Adds a struct flow_record for each message that has not ended. False without memory. */
bool connections_list_open(const struct connections *all, struct blob *records) CW_CHECKED;
/* NULL if the slot's sender is on another rank. One that is not in use has no messages. */
struct sender *connections_sender(const struct connections *all, uint32_t slot);
/* Its last message ended at `ended_at`. The receiver learns it after the signal delay. */
void connections_close(struct connections *all, struct connection *connection, cw_time ended_at);
void connections_reclaim(struct connections *all, cw_time now);
/* At the end of a run: checks the connections that are still in use. */
void connections_audit(struct connections *all);
void connections_free(struct connections *all);

#endif
