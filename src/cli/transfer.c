#include "cli/transfer.h"

#include "base/param.h"
#include "cli/terminal.h"

/* clang-format off */
const struct cli_option
    option_backend = { "--backend", "udp|verbs", "sockets (default), or an RDMA NIC's queue pairs", false },
    option_dscp = { "--dscp", "N", "the traffic class of the packets that it sends (default 0)", false },
    option_timeout = { "--timeout", "TIME", "give up on a silent peer after this (default 10s)", false };
/* clang-format on */

bool option_endpoint(const struct invocation *call, const struct cli_option *option,
                     struct endpoint *endpoint, struct cw_error *err)
{
    const char *text = option_value(call, option);
    if (!text)
        return cw_fail(err, "%s needs %s %s: %s", call->command->name, option->name, option->value,
                       option->help);
    return (endpoint_parse(text, ROCE_PORT, endpoint, err) &&
            endpoint_check_single(endpoint, err)) ||
           fail_within(err, NO_PLACE, option->name);
}

bool read_shared_options(const struct invocation *call, const struct endpoint *receiver,
                         struct end_config *end, struct cw_error *err)
{
    const struct cw_param patience = {
        .type = CW_PARAM_TIME, .preset = "10s", .min = "200ms", .max = "100000s"
    };
    struct endpoint other = endpoint_with_port(*receiver, 7000);
    int choice = 0;
    bool ok = option_choice(call, &option_backend, &choice, err) &&
              option_param(call, &option_timeout, patience, &end->timeout, err) &&
              option_count(call, &option_dscp, "0", "63", &end->dscp, err);
    end->verbs = choice;
    end->interrupted = interrupted;
    return ok && (!end->verbs || endpoint_port(receiver) != ROCE_PORT ||
                  cw_fail(err,
                          "an RDMA NIC keeps port %d for itself, so the ends cannot meet there; "
                          "give both another, as in %s",
                          ROCE_PORT, endpoint_format(&other).text));
}
