/*
 * Packet trimming (Handley et al., SIGCOMM 2017): where a packet finds no room, its header goes on
 * with the control packets, so the sender learns of the loss within a round trip.
 *
 * Headers that outrank data could fill a link and keep out all payload for ever. So each port
 * polices them to half its rate, after a burst of twice `trim.queue`, and drops the rest.
 */
#ifndef SIM_MODEL_TRIM_H
#define SIM_MODEL_TRIM_H

#include "sim/model/switch.h"

/* The port is up to date. */
bool trim_has_room(struct switch_node *sw, const struct port *port, const struct cw_packet *packet);
/*
 * Trims the packet, or the last one queued, whose place it then takes. False if there is no
 * `header` to send.
 */
bool trim_one(struct switch_node *sw, struct port *port, const struct cw_packet *packet,
              struct cw_packet *header, cw_time now);
/* False if it is dropped. */
bool trim_admits_header(struct switch_node *sw, struct port *port, cw_time now);

#endif
