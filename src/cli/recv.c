#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/terminal.h"
#include "cli/transfer.h"
#include "format/write_json.h"
#include "live/transfer/receive.h"

/* clang-format off */
static const struct cli_option
    option_listen = { "--listen", "ADDRESS[:PORT]", "one of this host's addresses (port 4791 by default)", false },
    option_transfers = { "--count", "N", "stop after this many transfers (default: when interrupted)", false },
    option_overwrite = { "--overwrite", NULL, "let a sender replace a file of the same name", false },
    option_quota = { "--quota", "SIZE", "take no more than this in all (default: what the disk holds)", false },
    option_json_lines = { "--json", NULL, "print a line of JSON for each transfer, and one at the end", false };
/* clang-format on */

/* Takes over `value`. */
static void print_json_line(struct page *out, json_t *value)
{
    if (value && json_dumpf(value, out->file, 0) == 0)
        fputc('\n', out->file);
    out->no_memory |= !value;
    json_decref(value);
}

static void print_receipt(void *argument, const struct receipt *receipt)
{
    const struct invocation *call = argument;
    struct endpoint_text sender = endpoint_host(&receipt->sender);
    char cause[320] = "";
    if (receipt->refusal) {
        snprintf(cause, sizeof cause, "%s%s%s", refusal_text(receipt->refusal),
                 receipt->error ? ": " : "", receipt->error ? strerror(receipt->error) : "");
        print_failure("%s from %s was not kept: %s", receipt->name, sender.text, cause);
    }
    if (option_value(call, &option_json_lines))
        print_json_line(call->out,
                        json_pack("{si so ss sI so}", "format", TRANSFER_FORMAT, "name",
                                  json_of_text(receipt->name), "from", sender.text, "bytes",
                                  (json_int_t)receipt->bytes,
                                  receipt->refusal ? "error" : "checksum",
                                  receipt->refusal ? json_of_text(cause)
                                                   : json_sprintf("%016" PRIx64, receipt->sum)));
    else if (!receipt->refusal)
        page_text(call->out, 0, "Received %s from %s: %s, verified", receipt->name, sender.text,
                  format_rounded(receipt->bytes, DIM_BYTES).text);
    page_flush(call->out);
}

static void print_device_error(const struct endpoint *sender, const struct cw_error *err)
{
    print_failure("the queue pairs for %s have failed: %s", endpoint_host(sender).text,
                  err->message);
}

static enum status serve(const struct invocation *call, const struct receive_config *config,
                         struct file_receiver *receiver)
{
    fprintf(stderr, "Listening on %s\n", endpoint_format(&config->end.local).text);
    struct receive_counts counts = receiver_serve(receiver);
    if (option_value(call, &option_json_lines))
        print_json_line(call->out,
                        json_pack("{si sI sI sI sI}", "format", TRANSFER_FORMAT, "received",
                                  (json_int_t)counts.received, "failed", (json_int_t)counts.failed,
                                  "malformed", (json_int_t)counts.malformed, "strays",
                                  (json_int_t)counts.strays));
    else
        page_text(call->out, 0,
                  "Files: %" PRId64 " received, %" PRId64 " failed. Datagrams ignored: %" PRId64
                  " malformed, %" PRId64 " stray.",
                  counts.received, counts.failed, counts.malformed, counts.strays);
    if (!config->count)
        return STATUS_DONE; /* a signal is the only way to end it */
    return interrupted() ? STATUS_INTERRUPTED : counts.failed ? STATUS_INCOMPLETE : STATUS_DONE;
}

static enum status run_recv(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    struct file_receiver *receiver = NULL;
    struct receive_config config = { .folder = call->operands[0],
                                     .overwrite = option_value(call, &option_overwrite),
                                     .quota = INT64_MAX,
                                     .catalog = &scenario.catalog,
                                     .on_device_error = print_device_error,
                                     .on_end = print_receipt,
                                     .argument = (void *)call };
    catch_interruptions();
    bool ok = option_endpoint(call, &option_listen, &config.end.local, err) &&
              read_shared_options(call, &config.end.local, &config.end, err) &&
              option_param(call, &option_quota, (struct cw_param){ .type = CW_PARAM_BYTES },
                           &config.quota, err) &&
              option_count(call, &option_transfers, "1", NULL, &config.count, err) &&
              apply_options(call, &scenario, err) && receiver_listen(&config, &receiver, err);
    enum status status = ok ? serve(call, &config, receiver) : STATUS_REFUSED;
    receiver_close(receiver);
    scenario_free(&scenario);
    return status;
}

const struct command command_recv = {
    .name = "recv",
    .operands = "DIR",
    .summary = "receive files from `closwork send`",
    .description =
        "Receives files into the folder, from up to 64 senders at once. A file gets its name only "
        "when it is whole, verified and on the disk. Senders are not authenticated and nothing is "
        "encrypted, so listen only on a network that you trust. With --count, the exit status is 1 "
        "if any transfer failed, and 130 if it is interrupted.",
    .examples = "closwork recv inbox --listen 10.0.0.5\n"
                "closwork recv inbox --listen 127.0.0.1:7000 --count 1\n"
                "closwork recv inbox --listen 10.0.0.5:7000 --backend verbs",
    .options =
        OPTIONS(&option_listen, &option_transfers, &option_overwrite, &option_quota,
                &option_backend, &option_dscp, &option_plugin, &option_timeout, &option_json_lines),
    .run = run_recv,
};
