/* What send and recv share. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "cli/command.h"
#include "live/transfer/carrier.h"

extern const struct cli_option option_backend, option_dscp, option_timeout;

/* Sets the field at `value` from the option, or else from the parameter's preset. */
bool option_param(const struct invocation *call, const struct cli_option *option,
                  struct cw_param param, void *value, struct cw_error *err) CW_CHECKED;
/* Of an option that must be given. */
bool option_endpoint(const struct invocation *call, const struct cli_option *option,
                     struct endpoint *endpoint, struct cw_error *err) CW_CHECKED;
bool read_shared_options(const struct invocation *call, const struct endpoint *receiver,
                         struct end_config *end, struct cw_error *err) CW_CHECKED;
/* For work that has failed, as main() prints a refusal. */
void print_failure(const char *format, ...) CW_PRINTF(1, 2);

#endif
