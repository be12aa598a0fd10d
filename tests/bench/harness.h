/* How the harness's own files see one another. Rows need only bench.h. */
#pragma once

#include "bench.h"

#include <ostream>

/* ---- bench.cpp ---- */

std::vector<Row> &all_rows();

/* Through a context that counts allocations and refuses to stage. */
std::shared_ptr<gpuc_device> open_device(const char *name);

/* The most bytes that gpucore held through its allocator during `work`, above what it held before.
 */
uint64_t bytes_allocated_by(const std::function<void()> &work);

std::string attribute(gpuc_device *device, const char *name);

/* ---- measure.cpp ---- */

struct Timing {
    double median; /* seconds a call */
    double spread; /* between the quartiles, over the median */
};

struct Measurement {
    std::vector<Timing> timings; /* by side */
    uint64_t allocated_bytes;    /* by our first run */
};

/* Times the sides in turn, then checks each one's results. Throws if any is wrong. */
Measurement measure(Bench &bench, int rounds);

/* By the host's clock, for `calls` runs. */
double host_seconds(const Side &side, size_t calls);

/* ---- report.cpp ---- */

struct Tally {
    int rows = 0, failed = 0, behind = 0, targets = 0, met = 0;
};

void print_heading();
/* Yardsticks' targets hold only at a row's first size. */
void print_row(const std::string &label, const Bench &bench, const Measurement &measurement,
               double target, bool first_size, Tally &tally);
/* A line a side: row, log2, side, role, seconds, spread and target. figures.py reads them. */
void record_row(std::ostream &record, const char *name, Size size, const Bench &bench,
                const Measurement &measurement, bool first_size);

/* ---- What differs by device: cpu/platform.cpp or cuda/platform.cu ---- */

namespace platform
{
extern const char *const device_name;
extern const bool is_card;

/* Sets the peers up to match the device, and names the hardware. */
std::string start(gpuc_device *device);
/* Returns once nothing that any side started is still running. */
void settle();
/* How long `calls` runs take. */
double seconds(const Bench &bench, const Side &side, size_t calls);
} // namespace platform
