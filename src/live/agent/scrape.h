/* Just enough of HTTP for Prometheus to fetch /metrics. No client can make it wait. */
#ifndef LIVE_AGENT_SCRAPE_H
#define LIVE_AGENT_SCRAPE_H

#include <poll.h>
#include <stdio.h>

#include "live/endpoint.h"

#define MAX_SCRAPERS 8
#define SCRAPE_FDS (1 + MAX_SCRAPERS)

enum scrape_request {
    REQUEST_INCOMPLETE,
    REQUEST_FOR_METRICS,
    REQUEST_FOR_OTHER,
};

/* Of the bytes that have come so far, which may be any. */
enum scrape_request scrape_request_of(const char *bytes, size_t size);

struct scraper {
    int64_t deadline;
    char request[2048];
    char *response; /* NULL while the request is incomplete */
    size_t n_read, n_written, size;
};

struct scrape_server {
    struct pollfd *fds; /* SCRAPE_FDS of the caller's poll(): the listener, then the scrapers */
    void (*write_metrics)(FILE *file, const void *source);
    const void *source;
    struct scraper scrapers[MAX_SCRAPERS];
};

/* The first three fields are set. With a NULL endpoint it serves nobody. Close it in any case. */
bool scrape_server_open(struct scrape_server *server, const struct endpoint *endpoint,
                        struct cw_error *err) CW_CHECKED;
/* After each poll(). `now` is in nanoseconds. */
void scrape_server_step(struct scrape_server *server, int64_t now);
void scrape_server_close(struct scrape_server *server);

#endif
