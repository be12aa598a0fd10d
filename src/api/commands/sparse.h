/* ---- Sparse matrices ---- */
#pragma once

#include "../command.h"
