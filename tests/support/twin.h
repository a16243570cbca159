/*
 * The naive twin of the engine: one event heap for the whole fabric, an event for every arrival
 * and for the end of every transmission, and every packet counted into its buffer and queued. It
 * shares the schemes, the admission rules and the NIC, but no window, inbox, sort or lazy port.
 */
#ifndef SUPPORT_TWIN_H
#define SUPPORT_TWIN_H

#include "sim/driver.h"

extern const struct driver twin_driver;

#endif
