/* A tile of rows (cuts.h) in block memory. Its part 0 is the whole piece of its first row, or is
 * empty. Its other parts are the rows that end in it, the first of them without its whole pieces.
 *
 * The block puts the values in its memory. A thread then reduces a piece of GPU_RADIX of them, and
 * at last a part, from a few values of each level (digits.h).
 * The kernel first defines GPU_RUN_LENGTH: how many values a thread puts at a time. */
#pragma once

#include "cuts.h"
#include "digits.h"

/* So many words fill a 32-byte sector. Values are loaded from the start of one, and so from less
 * than two sectors before the tile to a little after it. */
#define GPU_SECTOR 8
#define GPU_ROOM (2 * GPU_TILE + GPU_RUN_LENGTH)
#define GPU_VALUE_SLOTS GPU_PADDED(GPU_ROOM + 2 * GPU_SECTOR)

typedef struct gpu_parts_storage {
    gpu_value slots[GPU_VALUE_SLOTS + GPU_ROOM / (GPU_RADIX - 1) + GPU_SECTOR];
    uint16_t starts[GPU_TILE + 2]; /* of each part, and the end of the last */
    uint32_t has_pieces;
    union {
        gpu_cut cuts[2];
        gpu_vector vectors[2 * sizeof(gpu_cut) / 16];
    } ends;
} gpu_parts_storage;

GPU_FUNCTION gpu_levels gpu_block_levels(GPU_LOCAL gpu_value *slots, uint32_t lead)
{
    const gpu_levels levels = {true, slots, slots + GPU_VALUE_SLOTS, lead, 0};
    return levels;
}

/* The whole block calls it, and passes a barrier, to get the cuts at its tile's ends. Unless they
 * are `wanted`, it gets those of an empty tile. */
GPU_FUNCTION void gpu_share_cuts(GPU_LOCAL gpu_parts_storage *storage, GPU_GLOBAL gpu_cut *cuts,
                                 bool wanted)
{
    const gpu_vector zeros = {0, 0, 0, 0};
    if (GPU_THREAD < sizeof storage->ends / 16)
        storage->ends.vectors[GPU_THREAD] =
            wanted ? ((GPU_GLOBAL gpu_vector *)cuts)[GPU_THREAD] : zeros;
    if (GPU_THREAD == 0)
        storage->has_pieces = 0;
    GPU_BARRIER();
}

typedef struct gpu_parts {
    gpu_view offsets;
    uint32_t type;
    bool in_vectors;        /* the offsets are read so */
    gpu_position row, edge; /* the tile's first of each */
    uint32_t rows, edges;
    uint32_t bad; /* an offset is out of order or of range */
} gpu_parts;

/* The tile between the shared cuts, among so many offsets and edges in all. If they make no sense
 * it is empty. */
GPU_FUNCTION gpu_parts gpu_parts_of(GPU_LOCAL const gpu_parts_storage *storage, gpu_view offsets,
                                    uint32_t type, gpu_position offset_count, uint64_t edges)
{
    const gpu_cut cut = storage->ends.cuts[0], next = storage->ends.cuts[1];
    const bool bad = cut.edge > next.edge || next.edge > edges ||
                     next.edge - cut.edge >= 2 * GPU_TILE || next.row - cut.row > GPU_TILE;
    const gpu_parts tile = {offsets,
                            type,
                            !bad && GPU_CHUNKED(gpu_vector, offsets) && next.row > cut.row &&
                                offset_count - next.row >= 4,
                            cut.row,
                            bad ? 0 : cut.edge,
                            bad ? 0 : (uint32_t)(next.row - cut.row),
                            bad ? 0 : (uint32_t)(next.edge - cut.edge),
                            bad};
    return tile;
}

/* The offsets at which the tile's rows end are loaded from the start of a sector, so many early. */
#define GPU_ENDS_A_VECTOR(tile) (GPU_OFFSET_SIZE((tile)->type) == 8 ? 2u : 4u)
#define GPU_EARLY_ENDS(tile) ((uint32_t)((tile)->row + 1) & (2 * GPU_ENDS_A_VECTOR(tile) - 1))

GPU_FUNCTION gpu_vector gpu_ends_at(const gpu_parts *tile, uint32_t place)
{
    const uint64_t index = tile->row + 1 - GPU_EARLY_ENDS(tile) + place;
    return *(GPU_GLOBAL gpu_vector *)(tile->offsets.start + index * GPU_OFFSET_SIZE(tile->type));
}

/* The calling thread's first vector of them, which can thus be on its way while the values are
 * loaded. */
GPU_FUNCTION gpu_vector gpu_fetch_ends(const gpu_parts *tile)
{
    const gpu_vector zeros = {0, 0, 0, 0};
    const uint32_t place = GPU_THREAD * GPU_ENDS_A_VECTOR(tile);
    return tile->in_vectors && place < GPU_EARLY_ENDS(tile) + tile->rows ? gpu_ends_at(tile, place)
                                                                         : zeros;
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

/* Passes over a row that is not the tile's. `furthest` keeps the most that an end lies in. */
GPU_FUNCTION void gpu_note_end(GPU_LOCAL uint16_t *starts, const gpu_parts *tile, uint32_t row,
                               gpu_position offset, gpu_position *furthest)
{
    const gpu_position end = row < tile->rows ? offset - tile->edge : 0;
    *furthest = GPU_MAX(*furthest, end);
    if (row < tile->rows)
        starts[row + 2] = (uint16_t)GPU_MIN(end, (gpu_position)tile->edges);
}

GPU_FUNCTION void gpu_note_vectors(GPU_LOCAL uint16_t *starts, const gpu_parts *tile,
                                   gpu_vector fetched, gpu_position *furthest)
{
    const uint32_t step = GPU_THREADS * GPU_ENDS_A_VECTOR(tile), early = GPU_EARLY_ENDS(tile);
    GPU_NO_UNROLL
    for (uint32_t place = GPU_THREAD * GPU_ENDS_A_VECTOR(tile); place < early + tile->rows;
         place += step) {
        const gpu_vector four = place < step ? fetched : gpu_ends_at(tile, place);
        const uint32_t words[4] = {four.x, four.y, four.z, four.w}, row = place - early;
        if (GPU_OFFSET_SIZE(tile->type) == 8) {
            GPU_UNROLL
            for (uint32_t i = 0; i < 2; i++)
                gpu_note_end(starts, tile, row + i, gpu_joined(words[2 * i], words[2 * i + 1]),
                             furthest);
        } else {
            GPU_UNROLL
            for (uint32_t i = 0; i < 4; i++)
                gpu_note_end(starts, tile, row + i, GPU_SHORT_OFFSET(words[i], tile->type),
                             furthest);
        }
    }
}

/* Sets the parts' starts. */
GPU_FUNCTION void gpu_note_ends(GPU_LOCAL uint16_t *starts, gpu_parts *tile, gpu_vector fetched)
{
    gpu_position furthest = 0;
    uint32_t owner = 0; /* of the first row's end */
    if (tile->in_vectors) {
        gpu_note_vectors(starts, tile, fetched, &furthest);
        owner = GPU_EARLY_ENDS(tile) >= GPU_ENDS_A_VECTOR(tile);
    } else {
        GPU_NO_UNROLL
        for (uint32_t row = GPU_THREAD; row < tile->rows; row += GPU_THREADS)
            gpu_note_end(starts, tile, row,
                         gpu_row_start(tile->offsets, tile->type, tile->row + 1 + row), &furthest);
    }
    tile->bad |= furthest > tile->edges;
    if (GPU_THREAD == owner)
        gpu_note_first_end(starts, tile->rows ? starts[2] : tile->edges);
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
        gpu_levels_set(levels, gpu_first_piece(levels, level, position, GPU_ROOM), gpu_identity());
}

/* Whether a part may have a whole piece. Where the average one is short, the block looks. */
GPU_FUNCTION bool gpu_has_pieces(GPU_LOCAL gpu_parts_storage *storage, const gpu_parts *tile)
{
    if (!GPU_LOOK_BACK || tile->edges >= GPU_RADIX / 2 * tile->rows)
        return true;
    GPU_NO_UNROLL
    for (uint32_t part = GPU_THREAD; part <= tile->rows; part += GPU_THREADS)
        if ((uint32_t)(storage->starts[part + 1] - storage->starts[part]) >= GPU_RADIX)
            GPU_ATOMIC_OR(&storage->has_pieces, 1u);
    GPU_BARRIER();
    return storage->has_pieces;
}

/* The whole block calls it, once it has set the values and the starts. */
GPU_FUNCTION void gpu_make_levels(GPU_LOCAL gpu_parts_storage *storage, gpu_levels levels,
                                  const gpu_parts *tile)
{
    GPU_BARRIER();
    if (!gpu_has_pieces(storage, tile))
        return;
    GPU_UNROLL
    for (uint32_t level = 1; 1u << GPU_RADIX_BITS * level <= GPU_TILE; level++) {
        GPU_NO_UNROLL
        for (uint32_t position = GPU_THREAD << GPU_RADIX_BITS * level; position < tile->edges;
             position += GPU_THREADS << GPU_RADIX_BITS * level)
            gpu_make_piece_at(levels, storage->starts, tile, level, position);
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

/* Then too, the last thread leaves the total of part 0 for the tile, unless that is empty. */
GPU_FUNCTION void gpu_leave_piece(GPU_GLOBAL gpu_value *pieces, gpu_levels levels,
                                  GPU_LOCAL const uint16_t *starts)
{
    const uint32_t level = gpu_popcount(GPU_TILE - 1) / GPU_RADIX_BITS;
    if (GPU_THREAD == GPU_THREADS - 1 && starts[1])
        pieces[GPU_BLOCK] =
            gpu_aligned_total(levels, level, gpu_first_piece(levels, level, 0, GPU_ROOM),
                              GPU_TILE >> GPU_RADIX_BITS * level);
}

/* Walks `index` over the thread's share of the tile's rows. Each warp's results start a sector. */
#define GPU_FOR_OWN_ROWS(index, tile)                                                     \
    GPU_NO_UNROLL                                                                         \
    for (uint32_t index = (GPU_THREAD - (uint32_t)(tile).row % GPU_SECTOR) % GPU_THREADS; \
         index < (tile).rows; index += GPU_THREADS)
