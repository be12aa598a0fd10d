/* ---- Files of sparse graphs ---- */
#pragma once

#include "graph.h"
