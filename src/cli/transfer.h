/* What send and recv share. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "cli/options.h"
#include "live/transfer/carrier.h"

extern const struct cli_option option_backend, option_dscp, option_timeout;

/* Of an option that must be given. */
bool option_endpoint(const struct invocation *call, const struct cli_option *option,
                     struct endpoint *endpoint, struct cw_error *err) CW_CHECKED;
bool read_shared_options(const struct invocation *call, const struct endpoint *receiver,
                         struct end_config *end, struct cw_error *err) CW_CHECKED;

#endif
