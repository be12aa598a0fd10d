/* gpucore: streams, buffers, task graphs, parallel primitives and sparse graphs, on the CPU or a
 * GPU.
 *
 * In one C or C++ file of the program, write
 *
 *     #define GPUCORE_IMPLEMENTATION
 *     #include "gpucore.h"
 *
 * and build with `cc -O2 program.c -lm` (glibc before 2.34 adds -ldl -pthread). Then:
 *
 *     gpuc_device_open(NULL, NULL, &device);                      the best device
 *     gpuc_buffer_create(device, GPUC_I32, 8, NULL, &buffer);
 *     gpuc_stream *stream = gpuc_device_stream(device);
 *     gpuc_view all = gpuc_buffer_view(buffer);
 *     gpuc_submit(stream, gpuc_cmd_sequence(all, NULL));          0 1 2 ... 7
 *     gpuc_submit(stream, gpuc_cmd_scan(all, all, NULL));         destination first
 *     gpuc_read(stream, sums, sizeof sums, all);                  waits
 *     gpuc_buffer_release(buffer);
 *     gpuc_device_release(device);
 *
 * A call that can fail returns a gpuc_status, 0 for success, and gpuc_last_error() says why. The
 * library never aborts, or prints unasked. The CPU device is in this file; a GPU needs devices.xml,
 * a plugin and libxml2, which are all found at run time. Every device gives the same bits.
 *
 * Defines: GPUCORE_STATIC keeps every function private to the file. GPUCORE_DATA_DIR names the
 * folder of devices.xml, and GPUCORE_INSTALLED looks for it beside the header. Environment:
 * GPUCORE_DEVICE, GPUCORE_DATA_DIR, GPUCORE_DEVICES, GPUCORE_PLUGIN_PATH, GPUCORE_CPU_WIDTH,
 * GPUCORE_CPU_THREADS, GPUCORE_LOG, GPUCORE_TRACE.
 *
 * The comments below are the reference. `make` joins this file from src/ and kernels/cpu/, so edit
 * those. Copyright (c) 2026 The gpucore authors. SPDX-License-Identifier: MIT */
#ifndef GPUCORE_H
#define GPUCORE_H

#include "api/command.h"

#include "api/commands/memory.h"

#include "api/commands/sequence.h"

#include "api/commands/transform.h"

#include "api/commands/scan.h"

#include "api/commands/select.h"

#include "api/commands/sort.h"

#include "api/commands/lookup.h"

#include "api/commands/sparse.h"

#include "api/commands/steps.h"

#include "api/commands/kernel.h"

#include "api/commands/control.h"

#include "api/graph.h"

#include "api/sparse/graph.h"

#include "api/sparse/algorithms.h"

#include "api/sparse/files.h"

#include "api/function_macros.h"
#include "api/plugin.h"

#endif

#if defined(GPUCORE_IMPLEMENTATION) && !defined(GPUC__JOINED)
#define GPUC__JOINED

#include "base/dialect.h"
#include "base/effort.h"

GPUC__BEGIN_C
GPUC__LEAN_EFFORT
#pragma join
GPUC__USUAL_EFFORT
GPUC__END_C

#endif
