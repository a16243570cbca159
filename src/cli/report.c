#include <sys/stat.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/page_file.h"
#include "format/read_stored.h"
#include "report/folder_page.h"
#include "report/html.h"

static const struct cli_option option_page = {
    "--out", "FILE", "where the page goes (default: report.html in a single DIR, or else here)",
    false
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool write_page(const struct invocation *call, struct cw_error *err)
{
    const char *const *folders = call->operands;
    size_t count = call->n_operands;
    const char *out = option_value(call, &option_page);
    if (!out)
        out = count == 1 ? folders[0] : PAGE_FILE;
    struct stored_path inside = stored_path(out, PAGE_FILE);
    const char *path = is_folder(out) ? inside.text : out;
    if (!write_page_of_folders(folders, count, path, err))
        return false;
    page_text(call->out, 0, "The page is %s", path);
    return true;
}

static enum status report(const struct invocation *call, struct cw_error *err)
{
    bool ok = write_page(call, err);
    struct notes warnings = { 0 };
    if (ok && html_missing_charts())
        notes_add(&warnings, NO_PLACE, "%s", html_missing_charts());
    print_warnings(&warnings);
    notes_free(&warnings);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

const struct command command_report = {
    .name = "report",
    .operands = "DIR...",
    .summary = "chart stored results on one offline HTML page",
    .description =
        "Each DIR is the --out folder of a run or a comparison; they are shown side by "
        "side, with the first as the baseline. The folder of a sweep is given alone. The "
        "input files of the runs are not needed. Every --out folder gets its own "
        "report.html without this command.",
    .examples = "closwork report results\n"
                "closwork report pfc-on pfc-off --out pfc.html",
    .options = OPTIONS(&option_page),
    .run = report,
};
