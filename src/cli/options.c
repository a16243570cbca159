#include "cli/options.h"

#include <string.h>

#include "base/param.h"

/* clang-format off */
const struct cli_option
    option_preset = { "--preset", "NAME", "start from another simulator's settings", true },
    option_topology = { "--topology", "SPEC|FILE",
                        "the fabric (default " DEFAULT_TOPOLOGY ")", true },
    option_flows = { "--flows", "FILE", "flows or a recorded workload from a file", true },
    option_traffic = { "--traffic", "SPEC", "generated flows (default " DEFAULT_TRAFFIC ")", true },
    option_lb = { "--lb", "NAME[,NAME]...",
                  "load balancer (default ecmp); several are compared side by side", true },
    option_cc = { "--cc", "NAME", "congestion control (default dcqcn)", true },
    option_recovery = { "--recovery", "NAME", "loss recovery (default irn)", true },
    option_hcc = { "--hcc", "NAME", "host congestion control (default none)", true },
    option_tuner = { "--tuner", "NAME", "tuner of ECN thresholds (default none)", true },
    option_mode = { "--mode", "packet|fast", "every packet (the default), or flows as rates: approximate", true },
    option_seed = { "--seed", "N", "decides all that is random (default 1)", true },
    option_threads = { "--threads", "N",
                       "never changes the results (default auto: as many as pay off)", true },
    option_plugin = { "--plugin", "FILE", "load schemes from a shared object; repeatable", true },
    option_ports = { "--ports", "FILE|auto",
                     "source ports from `closwork steer`; auto steers first", true },
    option_scenario = { "--scenario", "FILE", "settings from a YAML file or an ns-3 config.txt", false },
    option_set = { "--set", "KEY=VALUE", "a setting; see `closwork describe settings`", false },
    option_out = { "--out", "DIR", "write the result files there", false },
    option_json = { "--json", NULL, "print JSON, for scripts", false },
    option_report = { "--report", "FILE", "write an HTML page there", false },
    option_help = { "--help", NULL, "show this help", false };
/* clang-format on */

bool takes_option(const struct command *command, const struct cli_option *option)
{
    const struct cli_option *const *own = command->options;
    while (*own && *own != option)
        own++;
    return *own;
}

const char *option_value(const struct invocation *call, const struct cli_option *option)
{
    for (size_t i = call->n_given; i-- > 0;)
        if (call->given[i].option == option)
            return call->given[i].value;
    return NULL;
}

bool check_given_once(const struct invocation *call, const struct cli_option *option,
                      const char *fix, struct cw_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < call->n_given; i++)
        count += call->given[i].option == option;
    return count < 2 || cw_fail(err, "%s is given more than once; %s", option->name, fix);
}

bool option_param(const struct invocation *call, const struct cli_option *option,
                  struct cw_param param, void *value, struct cw_error *err)
{
    const char *given = option_value(call, option), *text = given ? given : param.preset;
    return !text || param_set(&param, value, text, err) || fail_within(err, NO_PLACE, option->name);
}

bool option_count(const struct invocation *call, const struct cli_option *option, const char *min,
                  const char *max, int64_t *value, struct cw_error *err)
{
    struct cw_param param = { .type = CW_PARAM_COUNT, .min = min, .max = max };
    return option_param(call, option, param, value, err);
}

bool option_choice(const struct invocation *call, const struct cli_option *option, int *choice,
                   struct cw_error *err)
{
    struct cw_param param = { .type = CW_PARAM_CHOICE, .choices = option->value };
    return option_param(call, option, param, choice, err);
}

/* ---- Settings ---- */

struct pair {
    char key[128];
    const char *value;
};

static bool split_pair(const char *text, struct pair *pair, struct cw_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return cw_fail(err, "%s: '%.60s' is not KEY=VALUE; see `closwork describe settings`",
                       option_set.name, text);
    text += strspn(text, " \t");
    size_t length = (size_t)(equals - text);
    while (length && strchr(" \t", text[length - 1]))
        length--;
    if (length >= sizeof pair->key)
        return cw_fail(err, "%s: the key '%.60s...' is too long", option_set.name, text);
    snprintf(pair->key, sizeof pair->key, "%.*s", (int)length, text);
    pair->value = equals + 1 + strspn(equals + 1, " \t");
    return true;
}

/* Offers the command's own keys, and tells whether one is that which was typed. */
static bool is_own_key(const struct command *command, struct suggestion *key)
{
    for (const struct cw_param *const *table = command->settings; table && *table; table++)
        for (const struct cw_param *param = *table; param->name; param++) {
            if (strcasecmp(param->name, key->typed) == 0)
                return true;
            suggestion_offer(key, param->name);
        }
    return false;
}

/* A key that is not the command's is left to the scenario, unless it looks like a slip. */
static bool take_own_setting(const struct command *command, const struct pair *pair,
                             struct settings *own, struct cw_error *err)
{
    struct place place = { .file = option_set.name };
    struct suggestion key = { .typed = pair->key }, other = key;
    struct key_table table;
    if (is_own_key(command, &key))
        return settings_put(own, pair->key, pair->value, place, err);
    if (takes_option(command, &option_scenario) &&
        (!key.hint[0] || strchr(pair->key, '.') ||
         key_find(&(struct scheme_catalog){ 0 }, &other, &table)))
        return true;
    return fail_at(err, place, "%s has no setting '%.60s'%s; see `closwork %s --help`",
                   command->name, pair->key, key.hint, command->name);
}

bool take_own_settings(const struct invocation *call, struct settings *own, struct cw_error *err)
{
    for (size_t i = 0; i < call->n_given; i++) {
        struct pair pair = { "", "" };
        if (call->given[i].option == &option_set &&
            !(split_pair(call->given[i].value, &pair, err) &&
              take_own_setting(call->command, &pair, own, err)))
            return false;
    }
    return true;
}

static bool apply_option(const struct command *command, struct given_option given,
                         struct scenario *scenario, struct cw_error *err)
{
    struct place place = { .file = given.option->name };
    struct pair pair = { "", "" };
    if (given.option->is_key)
        return scenario_set(scenario, given.option->name + strlen("--"), given.value, place, err);
    return given.option != &option_set ||
           (split_pair(given.value, &pair, err) &&
            (is_own_key(command, &(struct suggestion){ .typed = pair.key }) ||
             scenario_set(scenario, pair.key, pair.value, place, err)));
}

bool apply_options(const struct invocation *call, struct scenario *scenario, struct cw_error *err)
{
    for (size_t i = 0; i < call->n_given; i++)
        if (!apply_option(call->command, call->given[i], scenario, err))
            return false;
    return true;
}

bool load_scenario(const struct invocation *call, struct scenario *scenario, struct cw_error *err)
{
    const char *path = option_value(call, &option_scenario);
    return (!path || scenario_load(scenario, path, err)) && apply_options(call, scenario, err);
}

bool load_scenario_with(const struct invocation *call, const struct cli_option *key,
                        struct scenario *scenario, struct cw_error *err)
{
    const char *operand = call->operands[0], *name = call->command->name;
    if (operand && option_value(call, key))
        return cw_fail(err, "%s takes the place of '%.200s'; give one", key->name, operand);
    if (!operand && !option_value(call, key) && !option_value(call, &option_scenario))
        return cw_fail(err, "%s needs %s, or a --scenario; see `closwork %s --help`", name,
                       key->value, name);
    const char *path = option_value(call, &option_scenario);
    return (!path || scenario_load(scenario, path, err)) &&
           (!operand || scenario_set(scenario, key->name + strlen("--"), operand, NO_PLACE, err)) &&
           apply_options(call, scenario, err);
}

bool load_fabric(const struct invocation *call, struct inputs *inputs, struct notes *warnings,
                 struct cw_error *err)
{
    struct scenario scenario = { 0 };
    bool ok =
        load_scenario(call, &scenario, err) && inputs_load_fabric(inputs, &scenario, warnings, err);
    scenario_free(&scenario);
    return ok;
}
