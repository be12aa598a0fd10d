/* ---- Memset, copy, fill and convert ---- */
#pragma once

#include "../command.h"

/* With a width, the command works on rows: `width` elements from the start of the view, and again
 * every pitch, and leaves what lies between alone. Such views are dense, with counts on the host.
 */
typedef struct gpuc_memset_options {
    uint64_t width;
    uint64_t height; /* default: as many rows as the destination holds */
    uint64_t pitch;  /* default: the buffer's, or else the width */
    uint64_t reserved[5];
} gpuc_memset_options;

/* Sets elements of 1, 2 or 4 bytes, of any type, to the bits `value`, which must fit them. */
GPUC_API gpuc_command gpuc_cmd_memset(gpuc_view destination, uint32_t value,
                                      const gpuc_memset_options *options);

typedef struct gpuc_copy_options {
    uint64_t width;
    uint64_t height; /* default: as many rows as both views hold, which must agree */
    uint64_t destination_pitch, source_pitch;
    uint64_t reserved[4];
} gpuc_copy_options;

/* Between views of one type. Alone among commands, its buffers may be another device's; it then
 * passes through the host, and submitting it blocks. */
GPUC_API gpuc_command gpuc_cmd_copy(gpuc_view destination, gpuc_view source,
                                    const gpuc_copy_options *options);

/* Sets elements of any type. */
GPUC_API gpuc_command gpuc_cmd_fill(gpuc_view destination, gpuc_scalar value);

typedef struct gpuc_convert_options {
    uint64_t saturate; /* non-zero: an integer that does not fit becomes the nearest that does */
    uint64_t reserved[7];
} gpuc_convert_options;

/* From any numbers to any others. Into a float it rounds once, to the nearest and on a tie to even,
 * and overflows to infinity. From a float into an integer it cuts towards 0, saturates, and makes 0
 * of a NaN. Between integers it wraps. Within one type it is a copy. */
GPUC_API gpuc_command gpuc_cmd_convert(gpuc_view destination, gpuc_view source,
                                       const gpuc_convert_options *options);
