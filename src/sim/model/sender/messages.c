/* A sender's messages, from when the ledger adds them until they go back to it. */
#include <string.h>

#include "sim/model/sender/parts.h"

static void follow_oldest(struct sender *sender)
{
    sender->traced = sender->oldest && sender->oldest != sender->unposted && sender->oldest->traced;
    if (sender->traced)
        memset(sender->last_traced, -1, sizeof sender->last_traced);
}

void sender_add_message(struct host *host, struct sender *sender, struct message *message)
{
    *(sender->oldest ? &sender->newest->next : &sender->oldest) = message;
    sender->newest = message;
    if (!sender->unposted)
        sender->unposted = message;
    note_other_events(sender);
    timers_no_later(&host->timers, &sender->timer, sender->other_at);
}

void sender_post_messages(struct host *host, struct sender *sender, cw_time now)
{
    while (sender->unposted && sender->unposted->record.start <= now) {
        struct message *message = sender->unposted;
        sender->unposted = message->next;
        if (message == sender->oldest)
            follow_oldest(sender);
        if (message->traced)
            worker_trace(host->worker, now, message->record.id, TRACE_START, message->record.bytes);
        if (!sender->started)
            CALL_RECOVERY_FIRST(on_start, &sender->qp);
        sender->started = true;
        sender->qp.posted = message->end_psn;
        CALL_RECOVERY_FIRST(on_message, &sender->qp, message->record.bytes);
    }
}

void sender_end_oldest_message(struct host *host, struct sender *sender, bool finished, cw_time now)
{
    struct message *message = sender->oldest;
    sender->oldest = message->next;
    sender->current = NULL;
    follow_oldest(sender);
    if (message->traced)
        worker_trace(host->worker, now, message->record.id, TRACE_END, finished);
    message->ended_at = now;
    message->record.fct = finished ? now - message->record.start : CW_NEVER;
    sender_fill_record(sender, &message->record);
    sender->retransmits = sender->timeouts = sender->path_moves = 0;
    message->next = host->worker->ended;
    host->worker->ended = message;
}

void sender_close(struct host *host, struct sender *sender, cw_time now)
{
    CALL_RECOVERY_FIRST(on_close, &sender->qp);
    while (sender->oldest)
        sender_end_oldest_message(host, sender, false, now);
    while (sender->probes.head)
        parcel_release(&host->worker->parcels, fifo_pop(&sender->probes));
    if (sender->is_ready)
        host_remove_ready(host, sender, now);
    timers_set(&host->timers, &sender->timer, CW_NEVER);
    host->worker->services.probes.count = 0;
    sender->closed = true;
}
