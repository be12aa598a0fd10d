/* ---- Loops that compact: from elements to bits, and from bits to packed elements ---- */
#ifdef GPUC__V

GPUC__STEP void GPUC__V(differ_sized)(uint64_t *bits, const char *in, const char *others,
                                      size_t others_step, size_t words, size_t size, bool real)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t word = 0; word < words; word++, in += 64 * size, others += others_step) {
        uint64_t found = 0;
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64 * size; at += GPUC__VECTOR_BYTES)
            found = found >> lanes % 64 |
                    GPUC__V(unequal)(GPUC__V(load)(in + at), GPUC__V(load)(others + at), size, real)
                        << (64 - lanes);
        bits[word] = found;
    }
}

GPUC__ENTRY void GPUC__V(differ)(uint64_t *bits, const char *in, const char *others,
                                 size_t others_step, gpuc_type type, size_t words)
{
    if (type == GPUC_F32)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, true);
    else if (type == GPUC_F64)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, true);
    else if (GPUC_TYPE_SIZE(type) == 1)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 1, false);
    else if (GPUC_TYPE_SIZE(type) == 2)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 2, false);
    else if (GPUC_TYPE_SIZE(type) == 4)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, false);
    else
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, false);
}

GPUC__ENTRY size_t GPUC__V(count_bits)(const uint64_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

GPUC__STEP char *GPUC__V(keep_sized)(char *out, const char *in, uint64_t first,
                                     const uint64_t *bits, size_t count, size_t size, bool indices)
{
    static const uint32_t ascending_32[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t ascending_64[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const GPUC__VECTOR ascending =
        GPUC__V(load)(size == 4 ? (const char *)ascending_32 : (const char *)ascending_64);
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
        /* Packing waits for nothing, so the elements that are marked next load meanwhile. */
        if (!indices && count * size > GPUC__READ_AHEAD) {
            GPUC__UNROLLED
            for (size_t line = 0; line < size; line++)
                __builtin_prefetch(gpuc__bytes_on(in, (count + base) * size + 64 * line));
        }
        /* A few are quicker picked out, and the last word must not read past the end. */
        if (__builtin_popcountll(word) <= 4 || count - base < 64) {
            for (; word; word &= word - 1, out += size) {
                const size_t at = base + (size_t)__builtin_ctzll(word);
                const uint64_t index = first + at;
                memcpy(out, indices ? (const char *)&index : in + at * size, size);
            }
            continue;
        }
        GPUC__VECTOR v = GPUC__V(add)(ascending, GPUC__V(splat)(first + base - lanes, size), size);
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64; at += lanes, word >>= lanes % 64) {
            v = indices ? GPUC__V(add)(v, GPUC__V(splat)(lanes, size), size)
                        : GPUC__V(load)(in + (base + at) * size);
            out = GPUC__V(pack)(out, v, word & UINT64_MAX >> (64 - lanes), size);
        }
    }
    return out;
}

GPUC__ENTRY char *GPUC__V(keep)(char *out, const char *in, uint64_t first, const uint64_t *bits,
                                size_t size, size_t count)
{
    if (!in)
        return size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, true)
                         : GPUC__V(keep_sized)(out, in, first, bits, count, 8, true);
    return size == 1   ? GPUC__V(keep_sized)(out, in, first, bits, count, 1, false)
           : size == 2 ? GPUC__V(keep_sized)(out, in, first, bits, count, 2, false)
           : size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, false)
                       : GPUC__V(keep_sized)(out, in, first, bits, count, 8, false);
}

#endif
