/* ---- The CPU device: a plugin like any other, but built in ---- */
#pragma once

#include "../base/internal.h"

/* It has a driver, with one device. A memory handle of its is a host address. */
GPUC__SHARED const gpuc_plugin *gpuc__cpu_plugin(void);
