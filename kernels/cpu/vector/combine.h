/* ---- Loops that combine: totals and scans ----
 *
 * Splitting two vectors into even and odd elements and combining those gives one vector of pairs.
 * Done level by level, a block becomes one vector with the total of each of its vectors. A scan
 * walks back down: a left child starts where its parent does, and a right child after the left
 * one's total. That is the fixed order for floats, and costs the same few shuffles a vector at any
 * width, so every method uses it. */
#ifdef GPUC__V

/* Orders floats as signed integers, and back. */
GPUC__STEP GPUC__VECTOR GPUC__V(rank)(GPUC__VECTOR v, size_t size)
{
    const GPUC__VECTOR negative = GPUC__V(below)(v, GPUC__V(splat)(0, size), size);
    return v ^ (negative & GPUC__V(splat)(size == 4 ? INT32_MAX : INT64_MAX, size));
}

/* Into the form in which the method combines, where a NaN is the least of all. */
GPUC__STEP GPUC__VECTOR GPUC__V(encode)(GPUC__VECTOR v, gpuc__method method, size_t size,
                                        uint64_t flip)
{
    if (method == GPUC__LEAST_FLOAT)
        return GPUC__V(choose)(GPUC__V(equal)(v, v, size, true),
                               GPUC__V(rank)(v, size) ^ GPUC__V(splat)(flip, size),
                               GPUC__V(splat)(UINT64_C(1) << (8 * size - 1), size));
    return method == GPUC__LEAST ? v ^ GPUC__V(splat)(flip, size) : v;
}

GPUC__STEP GPUC__VECTOR GPUC__V(decode)(GPUC__VECTOR v, gpuc__method method, size_t size,
                                        uint64_t flip)
{
    if (method == GPUC__LEAST || method == GPUC__LEAST_FLOAT)
        v ^= GPUC__V(splat)(flip, size);
    if (method == GPUC__LEAST_FLOAT)
        v = GPUC__V(rank)(v, size);
    if (method == GPUC__LEAST_FLOAT || method == GPUC__ADD_FLOAT)
        v = GPUC__V(choose)(GPUC__V(equal)(v, v, size, true), v,
                            GPUC__V(splat)(size == 4 ? GPUC_NAN_F32 : GPUC_NAN_F64, size));
    return v;
}

GPUC__STEP GPUC__VECTOR GPUC__V(apply)(GPUC__VECTOR a, GPUC__VECTOR b, gpuc__method method,
                                       size_t size)
{
    if (method == GPUC__ADD_FLOAT)
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a + (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a + (GPUC__V(f64))b);
    return method == GPUC__ADD ? GPUC__V(add)(a, b, size) : GPUC__V(least)(a, b, size);
}

/* A block's tree is numbered as a heap: the children of node n are 2n and 2n + 1, and the leaves
 * are its vectors. This is the unit in which a node splits its children. */
GPUC__STEP size_t GPUC__V(unit)(size_t node, size_t size)
{
    return node < GPUC__VECTOR_BYTES / 16 ? 16 : size;
}

/* Returns the block's totals, and leaves each node's left operand in `lefts`. */
GPUC__STEP GPUC__VECTOR GPUC__V(sweep_up)(GPUC__VECTOR *lefts, const char *in, gpuc__method method,
                                          size_t size, uint64_t flip)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++)
        tree[lanes + leaf] =
            GPUC__V(encode)(GPUC__V(load)(in + leaf * GPUC__VECTOR_BYTES), method, size, flip);
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size);
        const GPUC__VECTOR right = GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, true);
        lefts[node] = GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, false);
        tree[node] = GPUC__V(apply)(lefts[node], right, method, size);
    }
    return tree[1];
}

GPUC__STEP void GPUC__V(totals)(char *out, const char *in, size_t blocks, gpuc__method method,
                                size_t size, uint64_t flip)
{
    const size_t block_bytes = GPUC__VECTOR_BYTES / size * GPUC__VECTOR_BYTES;
    for (; blocks; blocks--, in += block_bytes, out += GPUC__VECTOR_BYTES) {
        GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4];
        GPUC__V(store)
        (out,
         GPUC__V(decode)(GPUC__V(sweep_up)(lefts, in, method, size, flip), method, size, flip));
    }
}

GPUC__STEP void GPUC__V(scan)(char *out, const char *in, const char *prefixes, size_t blocks,
                              const char *ahead, bool exclusive, gpuc__method method, size_t size,
                              uint64_t flip)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size, block_bytes = lanes * GPUC__VECTOR_BYTES;
    for (size_t at = 0; at < blocks * block_bytes;
         at += block_bytes, prefixes += GPUC__VECTOR_BYTES) {
        GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4];
        GPUC__VECTOR before[GPUC__VECTOR_BYTES / 2], after[GPUC__VECTOR_BYTES / 2];
        GPUC__V(sweep_up)(lefts, in + at, method, size, flip);
        before[1] = GPUC__V(encode)(GPUC__V(load)(prefixes), method, size, flip);
        after[1] = GPUC__V(encode)(GPUC__V(load)(prefixes + size), method, size, flip);
        GPUC__UNROLLED
        for (size_t node = 1; node < lanes; node++) {
            const size_t unit = GPUC__V(unit)(node, size);
            const GPUC__VECTOR middle = GPUC__V(apply)(before[node], lefts[node], method, size);
            before[2 * node] = GPUC__V(merge)(before[node], middle, unit, false);
            before[2 * node + 1] = GPUC__V(merge)(before[node], middle, unit, true);
            after[2 * node] = GPUC__V(merge)(middle, after[node], unit, false);
            after[2 * node + 1] = GPUC__V(merge)(middle, after[node], unit, true);
        }
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < lanes; leaf++) {
            const size_t place = at + leaf * GPUC__VECTOR_BYTES;
            if (leaf * GPUC__VECTOR_BYTES % 64 == 0)
                __builtin_prefetch(ahead + place, 0, 2);
            GPUC__V(store)
            (out + place,
             GPUC__V(decode)((exclusive ? before : after)[lanes + leaf], method, size, flip));
        }
    }
}

GPUC__STEP void GPUC__V(fold)(char *out, const char *in, size_t blocks, gpuc__method method,
                              size_t size, uint64_t flip)
{
    const size_t bytes = blocks * (GPUC__VECTOR_BYTES / size * GPUC__VECTOR_BYTES);
    const char *second = in + GPUC__VECTOR_BYTES;
    GPUC__VECTOR a = GPUC__V(encode)(GPUC__V(load)(in), method, size, flip);
    GPUC__VECTOR b = GPUC__V(encode)(GPUC__V(load)(second), method, size, flip);
    for (size_t at = 2 * sizeof a; at < bytes; at += 2 * sizeof a) {
        a = GPUC__V(apply)(a, GPUC__V(encode)(GPUC__V(load)(in + at), method, size, flip), method,
                           size);
        b = GPUC__V(apply)(b, GPUC__V(encode)(GPUC__V(load)(second + at), method, size, flip),
                           method, size);
    }
    GPUC__V(store)(out, GPUC__V(decode)(GPUC__V(apply)(a, b, method, size), method, size, flip));
}

GPUC__STEP uint64_t GPUC__V(combine)(uint64_t left, uint64_t right, gpuc__method method,
                                     size_t size, uint64_t flip)
{
    const GPUC__VECTOR a = GPUC__V(encode)(GPUC__V(splat)(left, size), method, size, flip);
    const GPUC__VECTOR b = GPUC__V(encode)(GPUC__V(splat)(right, size), method, size, flip);
    const GPUC__VECTOR both =
        GPUC__V(decode)(GPUC__V(apply)(a, b, method, size), method, size, flip);
    return size == 4 ? both[0] : ((GPUC__V(u64))both)[0];
}

GPUC__ENTRY uint64_t GPUC__V(sum_bytes)(const char *in, size_t count)
{
    GPUC__V(u64) sums = {0};
    uint64_t sum = 0;
    size_t at = 0;
    for (; at + sizeof sums <= count; at += sizeof sums)
        sums += (GPUC__V(u64))GPUC__V(add_bytes)(GPUC__V(load)(in + at));
    for (; at < count; at++)
        sum += (uint8_t)in[at];
    for (size_t lane = 0; lane < sizeof sums / 8; lane++)
        sum += sums[lane];
    return sum;
}

#endif
