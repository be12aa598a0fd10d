#pragma once

#include "library.h"

extern const gpuc_command_table opencl_command_table;
