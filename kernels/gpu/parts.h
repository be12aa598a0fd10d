/* A tile of rows (cuts.h) in block memory. Its part 0 is the whole piece of its first row, or is
 * empty. Its other parts are the rows that end in it, the first of them without its whole pieces.
 *
 * The block puts the values in its memory. A thread then reduces a piece of GPU_RADIX of them, and
 * at last a part, from a few values of each level (digits.h).
 * The kernel first defines GPU_RUN_LENGTH: how many values a thread puts at a time. */
#pragma once

#include "cuts.h"
#include "digits.h"
#include "stretch.h"

/* So many words fill a 32-byte sector. Values are loaded from the start of one, and so from less
 * than two sectors before the tile to a little after it. */
#define GPU_SECTOR 8
#define GPU_ROOM (2 * GPU_TILE + GPU_RUN_LENGTH)

typedef struct gpu_parts_storage {
    gpu_value slots[GPU_PADDED(GPU_ROOM + GPU_ROOM / (GPU_RADIX - 1) + 3 * GPU_SECTOR)];
    uint16_t starts[GPU_TILE + 2]; /* of each part, and the end of the last */
    union {
        gpu_cut cuts[2];
        gpu_vector vectors[2 * sizeof(gpu_cut) / 16];
    } ends;
} gpu_parts_storage;

/* The whole block calls it, and passes a barrier, to get the cuts at its tile's ends. Unless they
 * are `wanted`, it gets those of an empty tile. */
GPU_FUNCTION void gpu_share_cuts(GPU_LOCAL gpu_parts_storage *storage, GPU_GLOBAL gpu_cut *cuts,
                                 bool wanted)
{
    const gpu_vector zeros = {0, 0, 0, 0};
    if (GPU_THREAD < sizeof storage->ends / 16)
        storage->ends.vectors[GPU_THREAD] =
            wanted ? ((GPU_GLOBAL gpu_vector *)cuts)[GPU_THREAD] : zeros;
    GPU_BARRIER();
}

typedef struct gpu_parts {
    gpu_view offsets;
    uint32_t type;
    gpu_position row, edge; /* the tile's first of each */
    uint32_t rows, edges;
    bool bad; /* an offset is out of order or of range */
} gpu_parts;

/* The tile between the shared cuts, among `edges` in all. If they make no sense it is empty. */
GPU_FUNCTION gpu_parts gpu_parts_of(GPU_LOCAL const gpu_parts_storage *storage, gpu_view offsets,
                                    uint32_t type, uint64_t edges)
{
    const gpu_cut cut = storage->ends.cuts[0], next = storage->ends.cuts[1];
    const bool bad = cut.edge > next.edge || next.edge > edges ||
                     next.edge - cut.edge >= 2 * GPU_TILE || next.row - cut.row > GPU_TILE;
    const gpu_parts tile = {offsets,
                            type,
                            cut.row,
                            bad ? 0 : cut.edge,
                            bad ? 0 : (uint32_t)(next.row - cut.row),
                            bad ? 0 : (uint32_t)(next.edge - cut.edge),
                            bad};
    return tile;
}

/* The offsets at which the tile's rows end. */
typedef struct gpu_row_ends {
    gpu_view offsets;
    gpu_stretch stretch;
} gpu_row_ends;

GPU_FUNCTION gpu_row_ends gpu_ends_of(const gpu_parts *tile)
{
    const gpu_view offsets =
        gpu_view_from(tile->offsets, tile->row + 1, GPU_OFFSET_SIZE(tile->type));
    const gpu_row_ends ends = {offsets,
                               gpu_stretch_of(offsets, tile->rows, GPU_OFFSET_SIZE(tile->type))};
    return ends;
}

GPU_FUNCTION gpu_vector gpu_offsets_at(const gpu_row_ends *ends, uint32_t type, uint32_t row)
{
    return *(GPU_GLOBAL gpu_vector *)(ends->offsets.start + row * GPU_OFFSET_SIZE(type));
}

/* The calling thread's first vector of them, or if it has none its first loose one. That can thus
 * be on its way while the values are loaded. */
GPU_FUNCTION gpu_vector gpu_fetch_ends(const gpu_parts *tile)
{
    const gpu_row_ends ends = gpu_ends_of(tile);
    if (gpu_has_vector(ends.stretch))
        return gpu_offsets_at(&ends, tile->type, gpu_first_vector(ends.stretch));
    const uint32_t row = gpu_loose(ends.stretch, GPU_LAST_FIRST);
    const uint64_t offset = row < tile->rows ? gpu_row_start(ends.offsets, tile->type, row) : 0;
    const gpu_vector fetched = {(uint32_t)offset, (uint32_t)(offset >> 32), 0, 0};
    return fetched;
}

GPU_FUNCTION gpu_position gpu_joined(uint32_t low, uint32_t high)
{
    return (gpu_position)((uint64_t)high << 32 | low);
}

/* Sets the starts of parts 0 and 1, from where the tile's first row ends. */
GPU_FUNCTION void gpu_note_first_end(GPU_LOCAL uint16_t *starts, uint32_t end)
{
    starts[0] = 0;
    starts[1] = end >= GPU_TILE ? GPU_TILE : 0;
}

GPU_FUNCTION void gpu_note_end(GPU_LOCAL uint16_t *starts, gpu_parts *tile, uint32_t row,
                               gpu_position offset)
{
    const bool bad = offset - tile->edge > tile->edges;
    const uint32_t end = bad ? tile->edges : (uint32_t)(offset - tile->edge);
    starts[row + 2] = (uint16_t)end;
    tile->bad |= bad;
    if (row == 0)
        gpu_note_first_end(starts, end);
}

/* Sets the parts' starts. */
GPU_FUNCTION void gpu_note_ends(GPU_LOCAL uint16_t *starts, gpu_parts *tile, gpu_vector fetched)
{
    const gpu_row_ends ends = gpu_ends_of(tile);
    if (tile->rows == 0 && GPU_THREAD == 0)
        gpu_note_first_end(starts, tile->edges);
    GPU_FOR_VECTORS (row, ends.stretch) {
        const gpu_vector four = row == gpu_first_vector(ends.stretch)
                                    ? fetched
                                    : gpu_offsets_at(&ends, tile->type, row);
        const uint32_t words[4] = {four.x, four.y, four.z, four.w};
        if (GPU_OFFSET_SIZE(tile->type) == 8) {
            GPU_UNROLL
            for (uint32_t i = 0; i < 2; i++)
                gpu_note_end(starts, tile, row + i, gpu_joined(words[2 * i], words[2 * i + 1]));
        } else {
            GPU_UNROLL
            for (uint32_t i = 0; i < 4; i++)
                gpu_note_end(starts, tile, row + i, GPU_SHORT_OFFSET(words[i], tile->type));
        }
    }
    GPU_FOR_LOOSE (row, ends.stretch)
        gpu_note_end(starts, tile, row,
                     row == gpu_loose(ends.stretch, GPU_LAST_FIRST) && !gpu_has_vector(ends.stretch)
                         ? gpu_joined(fetched.x, fetched.y)
                         : gpu_row_start(ends.offsets, tile->type, row));
}

/* A part that ends before it starts, which is a fault, is empty. */
GPU_FUNCTION uint32_t gpu_part_length(GPU_LOCAL const uint16_t *starts, uint32_t part)
{
    return starts[part + 1] > starts[part] ? starts[part + 1] - starts[part] : 0;
}

/* Makes the piece that holds a position, if a whole one does. If not, its place still
 * gets a value, which only bad offsets can bring to be read. */
GPU_FUNCTION void gpu_make_piece_at(gpu_levels levels, GPU_LOCAL const uint16_t *starts,
                                    const gpu_parts *tile, uint32_t level, uint32_t position)
{
    const uint32_t bits = GPU_RADIX_BITS * level;
    uint32_t part = 0;
    GPU_NO_UNROLL
    for (uint32_t parts = tile->rows + 1; parts > 1; parts -= parts / 2)
        part += starts[part + parts / 2] <= position ? parts / 2 : 0;
    const uint32_t start = starts[part], piece = (position - start) >> bits;
    if (piece < gpu_part_length(starts, part) >> bits)
        gpu_make_piece(levels, GPU_ROOM, level, start, piece);
    else
        gpu_levels_set(levels, gpu_first_piece(level, position, GPU_ROOM), gpu_identity());
}

/* The whole block calls it, once it has set the values and the starts. */
GPU_FUNCTION void gpu_make_levels(gpu_levels levels, GPU_LOCAL const uint16_t *starts,
                                  const gpu_parts *tile)
{
    GPU_BARRIER();
    GPU_UNROLL
    for (uint32_t level = 1; 1u << GPU_RADIX_BITS * level <= GPU_TILE; level++) {
        GPU_NO_UNROLL
        for (uint32_t position = GPU_THREAD << GPU_RADIX_BITS * level; position < tile->edges;
             position += GPU_THREADS << GPU_RADIX_BITS * level)
            gpu_make_piece_at(levels, starts, tile, level, position);
        GPU_BARRIER();
    }
}

/* Then, the total of a part. */
GPU_FUNCTION gpu_value gpu_part_total(gpu_levels levels, GPU_LOCAL const uint16_t *starts,
                                      gpu_parts *tile, uint32_t part)
{
    tile->bad |= starts[part + 1] < starts[part];
    return gpu_row_total(levels, GPU_ROOM, starts[part],
                         GPU_MIN(gpu_part_length(starts, part), GPU_TILE), gpu_identity());
}

/* Walks `index` over the thread's share of the tile's rows, and of one more, which stands for part
 * 0. Each warp's results start a sector. */
#define GPU_FOR_OWN_ROWS(index, tile)                                                     \
    GPU_NO_UNROLL                                                                         \
    for (uint32_t index = (GPU_THREAD - (uint32_t)(tile).row % GPU_SECTOR) % GPU_THREADS; \
         index <= (tile).rows; index += GPU_THREADS)
