/* The files of report/web, and Vega as "vega/vega.js" if the build found it. See embed.cmake. */
#ifndef REPORT_WEB_FILES_H
#define REPORT_WEB_FILES_H

struct web_file {
    const char *name; /* "FOLDER/NAME.js" or "FOLDER/NAME.css" */
    const char *text;
};

/* Ends with a NULL name. */
extern const struct web_file web_files[];

#endif
