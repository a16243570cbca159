/* The longest round trip in a fabric, found set by set and never host by host. */
#ifndef FABRIC_LONGEST_H
#define FABRIC_LONGEST_H

#include "fabric/lone.h"

/* `core_link` stands for all links between switches; NULL if they differ. False without memory. */
bool longest_trip(const struct routes *routes, struct wire_format format,
                  const struct link *core_link, struct lone_extremes *extremes) CW_CHECKED;

#endif
