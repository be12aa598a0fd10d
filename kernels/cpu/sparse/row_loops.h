/* ---- The loop over short rows, for the width that has just been named ---- */
#ifdef GPUC__V

/* In each lane, the total of one vector of a row: that which starts at its element `skipped`. */
GPUC__STEP GPUC__VECTOR GPUC__V(row_parts)(const uint32_t *starts, const uint32_t *lengths,
                                           const char *in, size_t skipped, gpuc__rule rule,
                                           gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR places =
        GPUC__V(load)((const char *)gpuc__lane_numbers[size == 8]) + (uint32_t)skipped;
    /* A sum is padded with -0, which changes nothing. Only an empty row has its first place padded,
     * and gets +0 there. */
    GPUC__VECTOR padding = GPUC__V(splat)(rule.identity, size);
    if (method == GPUC__ADD_FLOAT)
        padding &= (GPUC__VECTOR)(places != 0);

    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++) {
        const GPUC__VECTOR inside = GPUC__V(below)(places, GPUC__V(splat)(lengths[leaf], 4), 4);
        const GPUC__VECTOR v = GPUC__V(load)(in + (starts[leaf] + skipped) * size);
        tree[lanes + leaf] =
            GPUC__V(encode)(GPUC__V(choose)(inside, v, padding), flip, method, size);
    }
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size);
        tree[node] = GPUC__V(apply)(GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, false),
                                    GPUC__V(split)(tree[2 * node], tree[2 * node + 1], unit, true),
                                    method, size);
    }
    return tree[1];
}

GPUC__STEP bool GPUC__V(short_rows)(gpuc__row_level *level, char *out, const char *in, size_t rows,
                                    gpuc__rule rule, gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const size_t parts = lanes < GPUC__SHORT_ROW ? GPUC__SHORT_ROW / lanes : 1;
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    GPUC__VECTOR too_long = {0};
    memset(level->starts + rows, 0, GPUC__ROW_SLACK * sizeof(uint32_t));
    memset(level->lengths + rows, 0, GPUC__ROW_SLACK * sizeof(uint32_t));
    for (size_t row = 0; row < rows; row += lanes) {
        GPUC__VECTOR totals[GPUC__SHORT_ROW];
        for (size_t part = 0; part < parts; part++)
            totals[parts + part] = GPUC__V(row_parts)(level->starts + row, level->lengths + row, in,
                                                      part * lanes, rule, method, size);
        for (size_t node = parts - 1; node > 0; node--)
            totals[node] = GPUC__V(apply)(totals[2 * node], totals[2 * node + 1], method, size);
        GPUC__V(store)(out + row * size, GPUC__V(decode)(totals[1], flip, method, size));
        too_long |= GPUC__V(below)(GPUC__V(splat)(parts * lanes, 4),
                                   GPUC__V(load)((const char *)(level->lengths + row)), 4);
    }
    return GPUC__V(unequal)(too_long, GPUC__V(splat)(0, 4), 4, false);
}

GPUC__DEFINE_ROW_LOOP(row_sums4, GPUC__ADD_FLOAT, 4)
GPUC__DEFINE_ROW_LOOP(row_sums8, GPUC__ADD_FLOAT, 8)
GPUC__DEFINE_ROW_LOOP(row_least4, GPUC__LEAST_FLOAT, 4)
GPUC__DEFINE_ROW_LOOP(row_least8, GPUC__LEAST_FLOAT, 8)

static gpuc__row_loop *const GPUC__V(row_loops)[2][2] = {
    {GPUC__V(row_sums4), GPUC__V(row_sums8)}, {GPUC__V(row_least4), GPUC__V(row_least8)}};

#undef GPUC__V
#undef GPUC__TARGET
#undef GPUC__VECTOR_BYTES

#endif
