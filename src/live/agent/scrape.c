#include "live/agent/scrape.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text_stream.h"

#define PATIENCE_NS INT64_C(5000000000)

bool scrape_server_open(struct scrape_server *server, const struct endpoint *endpoint,
                        struct cw_error *err)
{
    for (size_t i = 0; i < SCRAPE_FDS; i++)
        server->fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
    if (!endpoint)
        return true;
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    server->fds[0].fd = fd;
    return (fd >= 0 && set_socket_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
            bind(fd, &endpoint->any, endpoint_size(endpoint)) == 0 &&
            listen(fd, MAX_SCRAPERS) == 0) ||
           cw_fail(err, "cannot serve metrics at %s: %s; give another --listen, or none",
                   endpoint_format(endpoint).text, strerror(errno));
}

static void dismiss(struct scrape_server *server, size_t index)
{
    struct pollfd *polled = &server->fds[1 + index];
    if (polled->fd >= 0)
        close(polled->fd);
    *polled = (struct pollfd){ .fd = -1, .events = POLLIN };
    free(server->scrapers[index].response);
    server->scrapers[index] = (struct scraper){ 0 };
}

/* The oldest makes room, so idle connections cannot lock Prometheus out. */
static void admit(struct scrape_server *server, int64_t now)
{
    int fd = accept4(server->fds[0].fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    size_t oldest = 0;
    if (fd < 0)
        return;
    for (size_t i = 1; i < MAX_SCRAPERS; i++)
        if (server->scrapers[i].deadline < server->scrapers[oldest].deadline)
            oldest = i;
    dismiss(server, oldest);
    server->fds[1 + oldest].fd = fd;
    server->scrapers[oldest].deadline = now + PATIENCE_NS;
}

static bool has_text(const char *bytes, size_t size, const char *text)
{
    return memmem(bytes, size, text, strlen(text));
}

enum scrape_request scrape_request_of(const char *bytes, size_t size)
{
    const char wanted[] = "GET /metrics";
    size_t length = strlen(wanted);
    if (!has_text(bytes, size, "\n\r\n") && !has_text(bytes, size, "\n\n"))
        return REQUEST_INCOMPLETE;
    bool is_known = size > length && memcmp(bytes, wanted, length) == 0 &&
                    (bytes[length] == ' ' || bytes[length] == '?');
    return is_known ? REQUEST_FOR_METRICS : REQUEST_FOR_OTHER;
}

static bool compose(const struct scrape_server *server, struct scraper *scraper, bool is_known)
{
    FILE *file = open_text_stream(&scraper->response, &scraper->size);
    if (!file)
        return false;
    fprintf(file,
            "HTTP/1.0 %s\r\nContent-Type: text/plain; version=0.0.4\r\nConnection: close\r\n\r\n",
            is_known ? "200 OK" : "404 Not Found");
    if (is_known)
        server->write_metrics(file, server->source);
    else
        fputs("Only GET /metrics is served here.\n", file);
    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole;
}

/* False when it is through with the scraper. */
static bool serve(const struct scrape_server *server, struct scraper *scraper,
                  struct pollfd *polled)
{
    if (!scraper->response) {
        ssize_t got = recv(polled->fd, scraper->request + scraper->n_read,
                           sizeof scraper->request - scraper->n_read, 0);
        if (got <= 0)
            return got < 0 && errno == EAGAIN;
        scraper->n_read += (size_t)got;
        enum scrape_request request = scrape_request_of(scraper->request, scraper->n_read);
        if (request == REQUEST_INCOMPLETE)
            return scraper->n_read < sizeof scraper->request;
        if (!compose(server, scraper, request == REQUEST_FOR_METRICS))
            return false;
        polled->events = POLLOUT;
    }
    ssize_t put = send(polled->fd, scraper->response + scraper->n_written,
                       scraper->size - scraper->n_written, MSG_NOSIGNAL);
    if (put < 0)
        return errno == EAGAIN;
    scraper->n_written += (size_t)put;
    return scraper->n_written < scraper->size;
}

void scrape_server_step(struct scrape_server *server, int64_t now)
{
    for (size_t i = 0; i < MAX_SCRAPERS; i++) {
        struct pollfd *polled = &server->fds[1 + i];
        if (polled->fd >= 0 && (now > server->scrapers[i].deadline ||
                                (polled->revents && !serve(server, &server->scrapers[i], polled))))
            dismiss(server, i);
    }
    if (server->fds[0].revents)
        admit(server, now);
}

void scrape_server_close(struct scrape_server *server)
{
    for (size_t i = 0; i < MAX_SCRAPERS; i++)
        dismiss(server, i);
    if (server->fds[0].fd >= 0)
        close(server->fds[0].fd);
}
