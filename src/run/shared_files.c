#include "run/shared_files.h"

#include <sys/stat.h>

#include "base/ranks.h"
#include "format/checksum.h"

bool check_no_pipe(const struct ranks *ranks, const char *path, struct cw_error *err)
{
    struct stat status;
    if (!ranks || !path || stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
        S_ISDIR(status.st_mode))
        return true;
    return fail_at(err, (struct place){ .file = path },
                   "a pipe cannot be read by every rank; save it as a file");
}

bool check_no_pipes(const struct scenario *scenario, struct cw_error *err)
{
    for (size_t i = 0; i < scenario->given.count; i++)
        if (!check_no_pipe(scenario->ranks, scenario->given.items[i].value, err))
            return false;
    return true;
}

static bool check_same(struct ranks *ranks, const char *path, struct cw_error *err)
{
    if (!check_no_pipe(ranks, path, err))
        return false;
    unsigned other = ranks_find_other(ranks, text_hash(0, file_checksum(path, 0).text));
    return !other ||
           fail_at(err, (struct place){ .file = path },
                   "rank %u finds other contents in this file; copy it to every machine", other);
}

bool check_same_files(const struct inputs *inputs, struct cw_error *err)
{
    for (size_t i = 0; inputs->ranks && i < inputs->files.count; i++)
        if (!check_same(inputs->ranks, inputs->files.items[i].value, err))
            return false;
    return true;
}
