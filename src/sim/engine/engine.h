/*
 * The engine: windows instead of an event queue.
 *
 * Nothing crosses a link faster than its delay. So within a window of the least delay each node
 * can run alone through its arrivals and timers, and threads need only meet between windows.
 */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H

#include "sim/driver.h"

extern const struct driver engine_driver;

#endif
