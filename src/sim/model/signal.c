#include "sim/model/signal.h"

#include <stdlib.h>
#include <string.h>

#include "sim/model/model.h"

struct signal *signal_new(struct cw_report contents, cw_time least_delay)
{
    struct signal *signal = malloc(sizeof *signal + contents.signal.size);
    if (!signal)
        return NULL;
    if (contents.signal.size)
        memcpy(signal->body, contents.signal.body, contents.signal.size);
    signal->timer = (struct timer){ 0 };
    signal->contents = contents;
    signal->contents.signal.body = signal->body;
    signal->contents.signal.delay = cw_min(cw_max(contents.signal.delay, least_delay), TIME_LIMIT);
    return signal;
}

static void report(struct worker *worker, struct cw_report contents)
{
    if (!worker->model->takes_reports)
        return;
    struct signal *signal = signal_new(contents, worker->model->config.signal_delay);
    if (!signal) {
        worker_note_no_memory(worker);
        return;
    }
    signal->next = worker->reports;
    worker->reports = signal;
}

void signal_from_sender(const struct cw_self *self, struct cw_qp *qp, struct cw_signal signal)
{
    struct worker *worker = CONTAINER_OF(qp->probes, struct worker, services.probes);
    const struct sender *sender = CONTAINER_OF(qp, struct sender, qp);
    uint32_t src = connection_at(&worker->model->connections, sender->slot)->src;
    struct cw_connection connection = { sender->slot, sender->generation, src, sender->dst,
                                        sender->dport };
    report(worker, (struct cw_report){ signal, self->now, src, connection });
}

void signal_from_receiver(const struct cw_self *self, const struct delivery *delivery,
                          struct cw_signal signal)
{
    const struct host *host = delivery->receiver;
    const struct cw_packet *packet = delivery->view.packet;
    struct cw_connection connection = { packet->connection, packet->generation, packet->src,
                                        packet->dst, packet->dport };
    report(host->worker, (struct cw_report){ signal, self->now, packet->dst, connection });
}

void cw_switch_report(const struct cw_self *self, struct cw_switch *sw, struct cw_signal signal)
{
    const struct switch_node *node = CONTAINER_OF(sw, struct switch_node, view);
    const struct model *model = node->worker->model;
    report(node->worker,
           (struct cw_report){ .signal = signal,
                               .sent_at = self->now,
                               .node = model->topology->switches[node - model->switches] });
}
