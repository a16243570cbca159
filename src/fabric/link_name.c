#include "fabric/link_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define MAX_PORT_DIGITS 9
#define PORTS_LISTED 8

uint32_t cables_between(const struct topology *topology, uint32_t a, uint32_t b)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < topology->nodes[a].n_ports; i++)
        count += topology_port(topology, a, i)->peer == b;
    return count;
}

bool named_link_has(const struct topology *topology, struct named_link link, uint32_t port)
{
    return port < topology->nodes[link.from].n_ports &&
           topology_port(topology, link.from, port)->peer == link.to &&
           (link.port == ANY_CABLE || link.port == port);
}

struct link_name link_name_of(const struct topology *topology, size_t index)
{
    uint32_t from = topology_owner(topology, index), to = topology->ports[index].peer;
    struct short_text from_scratch, to_scratch, port = { "" };
    struct link_name name;
    if (cables_between(topology, from, to) > 1)
        snprintf(port.text, sizeof port.text, ":%zu", index - topology->nodes[from].first_port);
    snprintf(name.text, sizeof name.text, "%.255s%s-%.255s",
             topology_name(topology, from, &from_scratch), port.text,
             topology_name(topology, to, &to_scratch));
    return name;
}

/* NODE or NODE:PORT. A node whose name ends like a port wins. */
static void read_sender(const struct topology *topology, char *text, struct named_link *link)
{
    char *colon = strrchr(text, ':');
    size_t n_digits = colon ? strspn(colon + 1, "0123456789") : 0;
    link->from = topology_find(topology, text);
    link->port = ANY_CABLE;
    if (link->from != NO_NODE || !n_digits || n_digits > MAX_PORT_DIGITS || colon[1 + n_digits])
        return;
    *colon = '\0';
    link->from = topology_find(topology, text);
    link->port = strtol(colon + 1, NULL, 10);
    *colon = ':';
}

static bool fail_port(const struct topology *topology, const char *text, struct named_link link,
                      struct cw_error *err)
{
    char ports[PORTS_LISTED * 16] = "";
    unsigned count = 0;
    link.port = ANY_CABLE;
    for (uint32_t i = 0; i < topology->nodes[link.from].n_ports; i++)
        if (named_link_has(topology, link, i) && count++ < PORTS_LISTED)
            snprintf(ports + strlen(ports), sizeof ports - strlen(ports), "%s%" PRIu32,
                     count > 1 ? ", " : "", i);
    return cw_fail(err, "'%.80s': that port does not join these nodes; give %s%s%s", text,
                   count > 1 ? "one of " : "", ports, count > PORTS_LISTED ? " and so on" : "");
}

bool link_name_parse(const struct topology *topology, const char *text, struct named_link *link,
                     struct cw_error *err)
{
    char *copy = strdup(text);
    if (!copy)
        return fail_no_memory(err);
    unsigned n_pairs = 0, n_links = 0;
    for (char *hyphen = strchr(copy, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        struct named_link reading = { .to = topology_find(topology, hyphen + 1) };
        *hyphen = '\0';
        read_sender(topology, copy, &reading);
        *hyphen = '-';
        if (reading.from == NO_NODE || reading.to == NO_NODE)
            continue;
        n_pairs++;
        if (cables_between(topology, reading.from, reading.to)) {
            n_links++;
            *link = reading;
        }
    }
    free(copy);
    if (n_links > 1)
        return cw_fail(err, "'%.80s' can be read as several links; rename one of the nodes", text);
    if (n_pairs && !n_links)
        return cw_fail(err, "no cable joins the nodes of '%.80s'; name two neighbours", text);
    if (!n_links)
        return cw_fail(err,
                       "'%.80s' is not two nodes of the topology; write a link as NODE-NODE, or "
                       "one of parallel cables as NODE:PORT-NODE",
                       text);
    return link->port == ANY_CABLE || named_link_has(topology, *link, (uint32_t)link->port) ||
           fail_port(topology, text, *link, err);
}
