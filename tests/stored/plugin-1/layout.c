/* Prints all that must not change. It prints the same when it is built with any later headers. */
#include <closwork/plugin.h>
#include <stdio.h>

#define VALUE(value) printf(#value " %lld\n", (long long)(value))
#define AT(type, member) VALUE(offsetof(struct type, member))
#define MEMBER(type, member) AT(type, member), VALUE(sizeof(((struct type *)0)->member))

/* clang-format off */
void cw_sender_report(const struct cw_self *self, struct cw_qp *qp, struct cw_signal signal);
void cw_receiver_report(const struct cw_self *self, const struct cw_arrival *arrival, struct
    cw_signal signal);
void cw_switch_report(const struct cw_self *self, struct cw_switch *sw, struct cw_signal signal);
void cw_order_sender(struct cw_controller *controller, const struct cw_connection *connection,
    struct cw_signal signal);
void cw_order_switch(struct cw_controller *controller, uint32_t node, struct cw_signal signal);
uint32_t cw_path_of_port(const struct cw_controller *controller, const struct cw_connection
    *connection, uint16_t port, uint32_t *links, uint32_t capacity);
uint32_t cw_count_paths(const struct cw_controller *controller, const struct cw_connection
    *connection, uint32_t limit);
bool cw_oracle_read(const struct cw_controller *controller, uint32_t link, struct cw_hop *record);
const uint16_t *cw_switch_weights(const struct cw_switch *sw, uint32_t host, const struct
    cw_next_hops *hops);
int64_t cw_switch_queued(struct cw_switch *sw, uint32_t port);
int64_t cw_switch_backlog(struct cw_switch *sw, uint32_t port);
struct cw_port_totals cw_switch_totals(struct cw_switch *sw, uint32_t port);
bool cw_switch_link_is_up(const struct cw_switch *sw, uint32_t port);
uint16_t cw_switch_hashed_port(const struct cw_switch *sw, const struct cw_packet *packet, const
    struct cw_next_hops *hops);
struct cw_next_hops cw_switch_next_hops(const struct cw_switch *sw, uint32_t host);
struct cw_paths cw_switch_paths(const struct cw_switch *sw, uint32_t host);
void cw_switch_send(struct cw_switch *sw, const struct cw_packet *packet, int port);
void cw_switch_notify(struct cw_switch *sw, const struct cw_packet *data, uint32_t first_value,
    uint32_t second_value);
bool cw_switch_hold(struct cw_switch *sw, struct cw_hold *hold, const struct cw_packet *packet, bool
    charged);
const struct cw_packet *cw_hold_peek(const struct cw_hold *hold);
struct cw_packet cw_switch_unhold(struct cw_switch *sw, struct cw_hold *hold, bool charged);
bool cw_switch_reserve(struct cw_switch *sw, int64_t bytes);
void cw_switch_unreserve(struct cw_switch *sw, int64_t bytes);
void cw_switch_count_drop(struct cw_switch *sw);
void cw_switch_mark(struct cw_switch *sw, struct cw_packet *packet, int64_t behind);
bool cw_fail(struct cw_error *err, const char *format, ...);

int main(void)
{
    VALUE(sizeof(struct cw_signal)); MEMBER(cw_signal, kind); MEMBER(cw_signal, body);
    MEMBER(cw_signal, size); MEMBER(cw_signal, delay); VALUE(sizeof(struct cw_connection));
    MEMBER(cw_connection, index); MEMBER(cw_connection, generation); MEMBER(cw_connection, src);
    MEMBER(cw_connection, dst); MEMBER(cw_connection, dport); MEMBER(cw_report, signal);
    MEMBER(cw_report, sent_at); MEMBER(cw_report, node); MEMBER(cw_report, connection);
    VALUE(sizeof(struct cw_link)); MEMBER(cw_link, from); MEMBER(cw_link, to);
    MEMBER(cw_link, rate); MEMBER(cw_link, delay); MEMBER(cw_controller, links);
    MEMBER(cw_controller, first_link); MEMBER(cw_controller, n_links);
    MEMBER(cw_controller, n_nodes); VALUE(sizeof(struct cw_operating_point));
    MEMBER(cw_operating_point, load); MEMBER(cw_operating_point, delay); MEMBER(cw_fluid, kind);
    MEMBER(cw_fluid, n_ports); MEMBER(cw_fluid, catch_up); MEMBER(cw_fluid, operating_point);
    MEMBER(cw_host, line_rate); MEMBER(cw_host, buffered); MEMBER(cw_host, drain_rate);
    MEMBER(cw_host, occupancy); MEMBER(cw_host, throttling); MEMBER(cw_host, cpu_share);
    MEMBER(cw_host, flow_rate); MEMBER(cw_host, news_lifetime); VALUE(sizeof(struct cw_packet));
    MEMBER(cw_packet, sent_at); MEMBER(cw_packet, src); MEMBER(cw_packet, dst);
    MEMBER(cw_packet, connection); MEMBER(cw_packet, generation); MEMBER(cw_packet, psn);
    MEMBER(cw_packet, cumulative); MEMBER(cw_packet, sport); MEMBER(cw_packet, dport);
    MEMBER(cw_packet, bytes); MEMBER(cw_packet, in_port); MEMBER(cw_packet, kind);
    MEMBER(cw_packet, flags); MEMBER(cw_packet, traffic_class); MEMBER(cw_packet, hops);
    MEMBER(cw_packet, tag); VALUE(sizeof(struct cw_hop)); MEMBER(cw_hop, time);
    MEMBER(cw_hop, bytes_sent); MEMBER(cw_hop, rate); MEMBER(cw_hop, queued); MEMBER(cw_hop, link);
    MEMBER(cw_param, name); MEMBER(cw_param, type); MEMBER(cw_param, offset);
    MEMBER(cw_param, preset); MEMBER(cw_param, min); MEMBER(cw_param, max);
    MEMBER(cw_param, choices); MEMBER(cw_param, help); VALUE(sizeof(struct cw_extent));
    MEMBER(cw_extent, offset); MEMBER(cw_extent, size); AT(cw_layout, extents);
    MEMBER(cw_layout, param_size); MEMBER(cw_layout, counter_size); MEMBER(cw_layout, n_extents);
    AT(cw_plugin, layout); MEMBER(cw_plugin, abi); MEMBER(cw_plugin, revision);
    MEMBER(cw_plugin, schemes); VALUE(sizeof(struct cw_router_timing));
    MEMBER(cw_router_timing, sample); MEMBER(cw_router_timing, period);
    MEMBER(cw_router_timing, processing); MEMBER(cw_router_timing, capture);
    MEMBER(cw_router_timing, sees_slowdowns); MEMBER(cw_router_timing, updates_on_news);
    VALUE(sizeof(struct cw_router_port)); MEMBER(cw_router_port, neighbour);
    MEMBER(cw_router_port, faces_host); MEMBER(cw_router, ports); MEMBER(cw_router, n_ports);
    MEMBER(cw_router, n_destinations); VALUE(sizeof(struct cw_port_sample));
    MEMBER(cw_port_sample, rate); MEMBER(cw_port_sample, utilisation);
    MEMBER(cw_port_sample, queue_share); MEMBER(cw_port_sample, captured_delay);
    VALUE(sizeof(struct cw_weighted_path)); MEMBER(cw_weighted_path, quality);
    MEMBER(cw_weighted_path, weight); MEMBER(cw_weighted_path, removed);
    MEMBER(cw_network, base_rtt); MEMBER(cw_network, line_rate); MEMBER(cw_network, bdp);
    MEMBER(cw_network, payload); MEMBER(cw_network, header); MEMBER(cw_network, n_hosts);
    MEMBER(cw_network, n_edges); MEMBER(cw_network, max_links); MEMBER(cw_network, multi_homed);
    MEMBER(cw_network, lossless); MEMBER(cw_network, reordering_marks); MEMBER(cw_network, traits);
    MEMBER(cw_network, ecn); MEMBER(cw_network, n_nodes); MEMBER(cw_network, n_classes);
    MEMBER(cw_network, signal_delay); MEMBER(cw_network, record_bytes);
    MEMBER(cw_network, added_rtt); MEMBER(cw_network, trim_queue);
    MEMBER(cw_network, switches_tag_acks); MEMBER(cw_network, ack_lag);
    MEMBER(cw_network, host_rate); MEMBER(cw_network, host_credits); MEMBER(cw_self, config);
    MEMBER(cw_self, state); MEMBER(cw_self, counters); MEMBER(cw_self, timer); MEMBER(cw_self, now);
    MEMBER(cw_self, peer_state); VALUE(sizeof(struct cw_probe)); MEMBER(cw_probe, delay);
    MEMBER(cw_probe, bytes); MEMBER(cw_probe, port); VALUE(sizeof(struct cw_probe_list));
    MEMBER(cw_probe_list, items); MEMBER(cw_probe_list, count); MEMBER(cw_qp, acked);
    MEMBER(cw_qp, sent); MEMBER(cw_qp, posted); MEMBER(cw_qp, last_send); MEMBER(cw_qp, base_rtt);
    MEMBER(cw_qp, line_rate); MEMBER(cw_qp, next); MEMBER(cw_qp, limit); MEMBER(cw_qp, in_flight);
    MEMBER(cw_qp, timeout); MEMBER(cw_qp, rate); MEMBER(cw_qp, window); MEMBER(cw_qp, hold_until);
    MEMBER(cw_qp, port); MEMBER(cw_qp, random); MEMBER(cw_qp, probes);
    MEMBER(cw_qp, profiled_ports); MEMBER(cw_qp, n_profiled_ports); MEMBER(cw_qp, path_rate);
    MEMBER(cw_qp, team_table); MEMBER(cw_qp, team_member); MEMBER(cw_qp, unmanaged);
    MEMBER(cw_qp, lost); MEMBER(cw_ack, psn); MEMBER(cw_ack, newly_acked);
    MEMBER(cw_ack, cumulative); MEMBER(cw_ack, sent_at); MEMBER(cw_ack, rtt); MEMBER(cw_ack, port);
    MEMBER(cw_ack, flags); MEMBER(cw_ack, n_hops); MEMBER(cw_ack, hops); MEMBER(cw_ack, n_links);
    MEMBER(cw_ack, tag); MEMBER(cw_ack, host_delay); MEMBER(cw_probe_reply, sent_at);
    MEMBER(cw_probe_reply, rtt); MEMBER(cw_probe_reply, port); MEMBER(cw_probe_reply, marked);
    MEMBER(cw_probe_reply, n_hops); MEMBER(cw_probe_reply, hops); MEMBER(cw_notice, sent_at);
    MEMBER(cw_notice, values); MEMBER(cw_sender_ops, state_size); MEMBER(cw_sender_ops, on_start);
    MEMBER(cw_sender_ops, on_message); MEMBER(cw_sender_ops, on_send);
    MEMBER(cw_sender_ops, on_ack); MEMBER(cw_sender_ops, on_cnp);
    MEMBER(cw_sender_ops, on_probe_reply); MEMBER(cw_sender_ops, on_timeout);
    MEMBER(cw_sender_ops, on_timer); MEMBER(cw_sender_ops, peer_state_size);
    MEMBER(cw_sender_ops, wants_profile); MEMBER(cw_sender_ops, on_probe);
    MEMBER(cw_sender_ops, team_table_size); MEMBER(cw_sender_ops, on_report);
    MEMBER(cw_sender_ops, on_order); MEMBER(cw_sender_ops, on_close);
    MEMBER(cw_sender_ops, on_notice); VALUE(sizeof(struct cw_verdict));
    MEMBER(cw_verdict, accepted); MEMBER(cw_verdict, duplicate); MEMBER(cw_verdict, reply);
    MEMBER(cw_verdict, flags); MEMBER(cw_arrival, packet); MEMBER(cw_arrival, hops);
    MEMBER(cw_arrival, n_hops); MEMBER(cw_reception, expected); MEMBER(cw_reception, host_state);
    MEMBER(cw_reception, nack); MEMBER(cw_reception, nacked); MEMBER(cw_receiver_ops, state_size);
    MEMBER(cw_receiver_ops, on_data); MEMBER(cw_receiver_ops, on_telemetry);
    MEMBER(cw_receiver_ops, on_reply); MEMBER(cw_receiver_ops, on_packet);
    MEMBER(cw_receiver_ops, host_state_size); MEMBER(cw_receiver_ops, on_timer);
    MEMBER(cw_receiver_ops, on_close); MEMBER(cw_switch_ops, state_size);
    MEMBER(cw_switch_ops, on_start); MEMBER(cw_switch_ops, on_packet);
    MEMBER(cw_switch_ops, on_timer); MEMBER(cw_switch_ops, kinds); MEMBER(cw_switch_ops, added_rtt);
    MEMBER(cw_switch_ops, on_order); MEMBER(cw_switch_ops, on_enqueue);
    MEMBER(cw_controller_ops, state_size); MEMBER(cw_controller_ops, on_start);
    MEMBER(cw_controller_ops, on_report); MEMBER(cw_controller_ops, on_timer);
    MEMBER(cw_controller_ops, release); MEMBER(cw_controller_ops, wants_oracle);
    MEMBER(cw_router_ops, timing); MEMBER(cw_router_ops, state_size);
    MEMBER(cw_router_ops, on_start); MEMBER(cw_router_ops, on_route);
    MEMBER(cw_router_ops, on_samples); MEMBER(cw_router_ops, on_advertisement);
    MEMBER(cw_router_ops, advertise); MEMBER(cw_router_ops, on_update); MEMBER(cw_router_ops, path);
    MEMBER(cw_host_ops, state_size); MEMBER(cw_host_ops, on_packet); MEMBER(cw_host_ops, on_timer);
    MEMBER(cw_tuner_ops, state_size); MEMBER(cw_tuner_ops, port_state_size);
    MEMBER(cw_tuner_ops, on_start); MEMBER(cw_tuner_ops, on_port_start);
    MEMBER(cw_tuner_ops, on_interval); MEMBER(cw_tuner_ops, model_shape);
    MEMBER(cw_tuner_ops, save); MEMBER(cw_counter, name); MEMBER(cw_counter, type);
    MEMBER(cw_counter, help); VALUE(sizeof(struct cw_marking)); MEMBER(cw_marking, kmin);
    MEMBER(cw_marking, kmax); MEMBER(cw_marking, pmax); MEMBER(cw_scheme, abi);
    MEMBER(cw_scheme, name); MEMBER(cw_scheme, role); MEMBER(cw_scheme, traits);
    MEMBER(cw_scheme, summary); MEMBER(cw_scheme, description); MEMBER(cw_scheme, params);
    MEMBER(cw_scheme, config_size); MEMBER(cw_scheme, configure); MEMBER(cw_scheme, counters);
    MEMBER(cw_scheme, idle_reason); MEMBER(cw_scheme, marking); MEMBER(cw_scheme, own_lb);
    MEMBER(cw_scheme, own_recovery); VALUE(sizeof(struct cw_next_hops));
    MEMBER(cw_next_hops, ports); MEMBER(cw_next_hops, count); VALUE(sizeof(struct cw_port_facts));
    MEMBER(cw_port_facts, rate); MEMBER(cw_port_facts, delay); MEMBER(cw_port_facts, faces_host);
    VALUE(sizeof(struct cw_hold)); MEMBER(cw_hold, head); MEMBER(cw_hold, tail);
    MEMBER(cw_hold, bytes); MEMBER(cw_switch, edge); MEMBER(cw_switch, n_ports);
    MEMBER(cw_switch, ports); MEMBER(cw_switch, edge_of_host); MEMBER(cw_switch, random);
    VALUE(sizeof(struct cw_port_totals)); MEMBER(cw_port_totals, bytes);
    MEMBER(cw_port_totals, queue_area); VALUE(sizeof(struct cw_paths)); MEMBER(cw_paths, count);
    MEMBER(cw_paths, delay); MEMBER(cw_tuned_port, rate); MEMBER(cw_tuned_port, state);
    MEMBER(cw_tuned_port, random); MEMBER(cw_tuned_port, sent_share);
    MEMBER(cw_tuned_port, marked_share); MEMBER(cw_tuned_port, mean_queue);
    MEMBER(cw_tuned_port, queue); MEMBER(cw_tuned_port, kmin); MEMBER(cw_tuned_port, kmax);
    MEMBER(cw_tuned_port, pmax); VALUE(sizeof(struct cw_model_shape)); MEMBER(cw_model_shape, kind);
    MEMBER(cw_model_shape, n_values); VALUE(sizeof(struct cw_error)); MEMBER(cw_error, message);
    VALUE(sizeof(struct cw_random)); MEMBER(cw_random, state); VALUE(CW_FLUID_NONE);
    VALUE(CW_FLUID_ONE_PATH); VALUE(CW_FLUID_PORT_WALK); VALUE(CW_FLUID_EVEN_SPLIT);
    VALUE(CW_FLUID_SPLIT_BY_LINK); VALUE(CW_FLUID_SPLIT_BY_PATH); VALUE(CW_FLUID_NOTIFIED);
    VALUE(CW_FLUID_SAMPLED_ACKS); VALUE(CW_FLUID_EVERY_ACK); VALUE(CW_FLUID_FIXED_LIMIT);
    VALUE(CW_PACKET_DATA); VALUE(CW_PACKET_PROBE); VALUE(CW_PACKET_SWITCH_DATA);
    VALUE(CW_PACKET_PING); VALUE(CW_PACKET_TINA); VALUE(CW_PACKET_ACK); VALUE(CW_PACKET_CNP);
    VALUE(CW_PACKET_PROBE_REPLY); VALUE(CW_PACKET_SWITCH_CONTROL); VALUE(CW_PACKET_TRIMMED);
    VALUE(CW_PACKET_PAUSE); VALUE(CW_PACKET_RESUME); VALUE(CW_FLAG_MARKED); VALUE(CW_FLAG_RESENT);
    VALUE(CW_FLAG_ANSWER); VALUE(CW_FLAG_NACK); VALUE(CW_FLAG_SELECTIVE); VALUE(CW_FLAG_FIRST);
    VALUE(CW_FLAG_TELEMETRY); VALUE(CW_FLAG_CC_A); VALUE(CW_FLAG_CC_B); VALUE(CW_FLAG_CC_ECHOED);
    VALUE(CW_FLAG_FROM_SWITCH); VALUE(CW_FLAG_TRIMMED); VALUE(CW_FLAG_LAST_HOP);
    VALUE(CW_PARAM_BOOL); VALUE(CW_PARAM_COUNT); VALUE(CW_PARAM_BYTES); VALUE(CW_PARAM_RATE);
    VALUE(CW_PARAM_TIME); VALUE(CW_PARAM_REAL); VALUE(CW_PARAM_CHOICE); VALUE(CW_PARAM_TEXT);
    VALUE(CW_ROLE_LB); VALUE(CW_ROLE_CC); VALUE(CW_ROLE_RECOVERY); VALUE(CW_N_ROLES);
    VALUE(CW_ROLE_HOST); VALUE(CW_ROLE_TUNER); VALUE(CW_NEEDS_ECN); VALUE(CW_NEEDS_CNP);
    VALUE(CW_NEEDS_ANY_ORDER); VALUE(CW_MOVES_FLOWS); VALUE(CW_SPREADS); VALUE(CW_KEEPS_EARLY);
    VALUE(CW_STEERS_IN_SWITCHES); VALUE(CW_RESTORES_ORDER); VALUE(CW_CUTS_PACKETS);
    VALUE(CW_NEEDS_TELEMETRY); VALUE(CW_NEEDS_ECHO); VALUE(CW_SETS_WINDOW); VALUE(CW_REPACES);
    VALUE(CW_READS_QUEUES); VALUE(CW_TAKES_TRIMS); VALUE(CW_NEEDS_HOST_DELAY); VALUE(CW_REPLY_NONE);
    VALUE(CW_REPLY_LATER); VALUE(CW_REPLY_NOW); VALUE(CW_NACK_NONE); VALUE(CW_NACK_MISSING);
    VALUE(CW_NACK_EVICTED); VALUE(CW_COUNTER_SUM); VALUE(CW_COUNTER_PEAK); VALUE(CW_COUNTER_TIME);
    VALUE(CW_NS); VALUE(CW_NEVER); VALUE(CW_AUTO); VALUE(CW_BY_HASH); VALUE(CW_TAKEN);
    VALUE(CW_NO_EDGE); VALUE(CW_MAX_CLASSES); VALUE(CW_MAX_HOPS); VALUE(CW_MAX_PROBES);
    VALUE(CW_FIRST_PORT); VALUE(CW_N_PORTS); VALUE(CW_LINE_BYTES); VALUE(CW_STAMP_TAG);
    return 0;
}
/* clang-format on */
