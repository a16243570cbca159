/* Receives files from any number of `closwork send`, into one folder. */
#ifndef LIVE_TRANSFER_RECEIVE_H
#define LIVE_TRANSFER_RECEIVE_H

#include "live/transfer/carrier.h"
#include "live/transfer/wire.h"
#include "scheme/registry.h"

#define MAX_ARRIVALS 64

/* Of a transfer that has ended. */
struct receipt {
    const char *name; /* as the sender gave it, so not fit to print */
    struct endpoint sender;
    int64_t bytes;
    uint64_t sum;
    enum refusal refusal;
    int error; /* an errno, or 0 */
};

struct receive_config {
    const char *folder;
    struct end_config end;
    bool overwrite;
    int64_t count; /* it stops once so many transfers have ended, well or not; 0 for never */
    int64_t quota; /* bytes of all the files that it keeps or is receiving */
    const struct scheme_catalog *catalog;

    void (*on_end)(void *argument, const struct receipt *receipt);
    void (*on_device_error)(const struct endpoint *sender, const struct cw_error *err);
    void *argument;
};

struct receive_counts {
    int64_t received, failed;
    int64_t malformed; /* datagrams that do not decode, or do not fit their transfer */
    int64_t strays;    /* those that do, but belong to no transfer */
};

struct file_receiver;

/* It listens from here on. `config` outlives it. The caller closes it, also after a failure. */
bool receiver_listen(const struct receive_config *config, struct file_receiver **made,
                     struct cw_error *err) CW_CHECKED;
/* Until the count is reached or it is interrupted. */
struct receive_counts receiver_serve(struct file_receiver *receiver);
void receiver_close(struct file_receiver *receiver);

#endif
