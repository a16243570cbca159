/* Whether a scheme's tables are well formed. */
#ifndef SCHEME_TABLE_H
#define SCHEME_TABLE_H

#include "closwork/scheme.h"

#define MAX_SCHEME_PARAMS 256

/* The message does not name the scheme. */
bool scheme_check_table(const struct cw_scheme *scheme, struct cw_error *err) CW_CHECKED;

#endif
