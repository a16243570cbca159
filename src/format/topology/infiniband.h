/* InfiniBand's names for rates: 4xNDR is four lanes of 100 Gb/s. */
#ifndef FORMAT_TOPOLOGY_INFINIBAND_H
#define FORMAT_TOPOLOGY_INFINIBAND_H

#include "base/units.h"

/* Of data, after the line code. CW_AUTO unless `text` starts with such a name. */
int64_t infiniband_rate(const char *text);
/* Empty if the rate has no name. */
struct short_text infiniband_name(int64_t rate);

#endif
