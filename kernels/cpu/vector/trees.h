/* ---- Loops that keep the fixed order ----
 *
 * Splitting two vectors into even and odd elements and adding those gives one vector of pairs.
 * Done level by level, a block becomes one vector with the total of each of its vectors. A scan
 * walks back down: a left child starts where its parent does, and a right child after the left
 * one's total. That costs the same few shuffles a vector at any width. */
#ifdef GPUC__V

GPUC__STEP void GPUC__V(unzip)(char *even, char *odd, const char *in, size_t bytes, size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, in += 2 * GPUC__VECTOR_BYTES) {
        GPUC__VECTOR a = GPUC__V(load)(in), b = GPUC__V(load)(in + sizeof a);
#if GPUC__VECTOR_BYTES > 16
        const GPUC__VECTOR first = a;
        a = GPUC__V(split)(first, b, 16, false);
        b = GPUC__V(split)(first, b, 16, true);
#endif
        GPUC__V(store)(even + at, GPUC__V(split)(a, b, size, false));
        GPUC__V(store)(odd + at, GPUC__V(split)(a, b, size, true));
    }
}

GPUC__STEP void GPUC__V(zip)(char *out, const char *even, const char *odd, size_t bytes,
                             size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, out += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR x = GPUC__V(load)(even + at), y = GPUC__V(load)(odd + at);
        GPUC__VECTOR a = GPUC__V(merge)(x, y, size, false), b = GPUC__V(merge)(x, y, size, true);
#if GPUC__VECTOR_BYTES > 16
        const GPUC__VECTOR first = a;
        a = GPUC__V(merge)(first, b, 16, false);
        b = GPUC__V(merge)(first, b, 16, true);
#endif
        GPUC__V(store)(out, a);
        GPUC__V(store)(out + sizeof a, b);
    }
}

/* A block's tree is numbered as a heap: the children of node n are 2n and 2n + 1, and the leaves
 * are its vectors. This is the unit in which a node splits its children. */
GPUC__STEP size_t GPUC__V(unit)(size_t node, size_t size)
{
    return node < GPUC__VECTOR_BYTES / 16 ? 16 : size;
}

/* Returns the block's totals, and leaves each node's left operand in `lefts`. */
GPUC__STEP GPUC__VECTOR GPUC__V(sweep_up)(GPUC__VECTOR *lefts, const char *in, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++)
        tree[lanes + leaf] = GPUC__V(load)(in + leaf * GPUC__VECTOR_BYTES);
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size);
        const GPUC__VECTOR right = GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, true);
        lefts[node] = GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, false);
        tree[node] = GPUC__V(add_floats)(lefts[node], right, size);
    }
    return tree[1];
}

GPUC__STEP void GPUC__V(totals)(char *out, const char *in, size_t blocks, size_t size)
{
    const size_t block_bytes = GPUC__VECTOR_BYTES / size * GPUC__VECTOR_BYTES;
    for (; blocks; blocks--, in += block_bytes, out += GPUC__VECTOR_BYTES) {
        GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4];
        GPUC__V(store)(out, GPUC__V(canonical)(GPUC__V(sweep_up)(lefts, in, size), size));
    }
}

GPUC__STEP void GPUC__V(scan)(char *out, const char *in, const char *prefixes, size_t blocks,
                              const char *ahead, bool exclusive, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size, block_bytes = lanes * GPUC__VECTOR_BYTES;
    for (size_t at = 0; at < blocks * block_bytes;
         at += block_bytes, prefixes += GPUC__VECTOR_BYTES) {
        GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4];
        GPUC__VECTOR before[GPUC__VECTOR_BYTES / 2], after[GPUC__VECTOR_BYTES / 2];
        GPUC__V(sweep_up)(lefts, in + at, size);
        before[1] = GPUC__V(load)(prefixes);
        after[1] = GPUC__V(load)(prefixes + size);
        GPUC__UNROLLED
        for (size_t node = 1; node < lanes; node++) {
            const size_t unit = GPUC__V(unit)(node, size);
            const GPUC__VECTOR middle = GPUC__V(add_floats)(before[node], lefts[node], size);
            before[2 * node] = GPUC__V(merge)(before[node], middle, unit, false);
            before[2 * node + 1] = GPUC__V(merge)(before[node], middle, unit, true);
            if (exclusive)
                continue;
            after[2 * node] = GPUC__V(merge)(middle, after[node], unit, false);
            after[2 * node + 1] = GPUC__V(merge)(middle, after[node], unit, true);
        }
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < lanes; leaf++) {
            const size_t place = at + leaf * GPUC__VECTOR_BYTES;
            const GPUC__VECTOR v = exclusive ? before[lanes + leaf] : after[lanes + leaf];
            if (leaf * GPUC__VECTOR_BYTES % 64 == 0)
                __builtin_prefetch(ahead + place, 0, 2);
            GPUC__V(store)(out + place, GPUC__V(canonical)(v, size));
        }
    }
}

/* Short segments would not fill wider vectors, so every width takes these from the narrowest. */
#if GPUC__VECTOR_BYTES == 16

/* In each lane, the sum of up to 16 floats, with no branch on how many. */
GPUC__STEP GPUC__VECTOR GPUC__V(sum_few)(const char *in, size_t count, size_t size)
{
    static const int64_t ones_then_zeros[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                -1, -1, -1, -1, -1, -1, -1, -1};
    const char *masks = (const char *)(ones_then_zeros + 16) - count * size;
    const GPUC__VECTOR identity = GPUC__V(splat)(UINT64_C(1) << (8 * size - 1), size);
    GPUC__VECTOR tree[16];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < size; leaf++)
        tree[size + leaf] = GPUC__V(choose)(GPUC__V(load)(masks + 16 * leaf),
                                            GPUC__V(load)(in + 16 * leaf), identity);
    GPUC__UNROLLED
    for (size_t node = size - 1; node > 0; node--)
        tree[node] = GPUC__V(add_floats)(
            GPUC__V(split)(tree[2 * node], tree[2 * node + 1], size, false),
            GPUC__V(split)(tree[2 * node], tree[2 * node + 1], size, true), size);
    GPUC__VECTOR v = tree[1];
    if (size == 4)
        v = GPUC__V(add_floats)(v, GPUC__SHUFFLE(v, v, 1, 0, 3, 2), size);
    return GPUC__V(add_floats)(v, GPUC__SHUFFLE(v, v, 2, 3, 0, 1), size);
}

GPUC__STEP void GPUC__V(sum_segments)(char *out, const char *in, const uint64_t *offsets,
                                      size_t count, size_t size)
{
    char sums[GPUC__SHORT_SEGMENT / 16 * 8] = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t length = offsets[i + 1] - offsets[i];
        size_t parts = 0;
        for (; length > 16 && parts * 16 < length; parts++) {
            const GPUC__VECTOR part =
                GPUC__V(sum_few)(in + parts * 16 * size, gpuc__min(length - parts * 16, 16), size);
            memcpy(sums + parts * size, &part, size);
        }
        const GPUC__VECTOR sum = GPUC__V(canonical)(
            GPUC__V(sum_few)(parts ? sums : in, parts ? parts : length, size), size);
        memcpy(out + i * size, &sum, size);
        in += length * size;
    }
}

static void gpuc__sum_segments4(char *out, const char *in, const uint64_t *offsets, size_t count)
{
    GPUC__V(sum_segments)(out, in, offsets, count, 4);
}

static void gpuc__sum_segments8(char *out, const char *in, const uint64_t *offsets, size_t count)
{
    GPUC__V(sum_segments)(out, in, offsets, count, 8);
}

#endif
#endif
