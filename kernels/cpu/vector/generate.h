/* ---- Loops that write: streaming, repeating and ramps ---- */
#ifdef GPUC__V

GPUC__ENTRY void GPUC__V(stream)(char *out, const char *in, size_t lines, const char *ahead)
{
    ahead = ahead ? ahead : in;
    for (size_t at = 0; at < lines * 64; at += 64) {
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t part = 0; part < 64; part += GPUC__VECTOR_BYTES)
            GPUC__V(store_past)(out + at + part, GPUC__V(load)(in + at + part));
    }
}

GPUC__ENTRY void GPUC__V(write_ahead)(char *out, const char *in, size_t lines, const char *ahead)
{
    ahead = ahead ? ahead : in;
    for (size_t at = 0; at < lines * 64; at += 64) {
        __builtin_prefetch(ahead + at, 0, 2);
        __builtin_prefetch(gpuc__bytes_on(out, at + GPUC__READ_AHEAD / 2), 1);
        GPUC__UNROLLED
        for (size_t part = 0; part < 64; part += GPUC__VECTOR_BYTES)
            GPUC__V(store)(out + at + part, GPUC__V(load)(in + at + part));
    }
}

GPUC__STEP void GPUC__V(repeat_sized)(char *out, const char *values, size_t size, size_t lead,
                                      size_t batch, size_t count)
{
    const size_t end = count * size;
    for (size_t at = 0, run = lead; at < end; values += size, run = batch) {
        uint64_t bits = 0;
        if (run == batch && batch * size <= GPUC__VECTOR_BYTES) {
            for (; at + GPUC__VECTOR_BYTES < end; at += batch * size, values += size) {
                memcpy(&bits, values, size);
                const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
                if (batch * size <= 16) /* a whole vector would often straddle two lines */
                    memcpy(out + at, &v, 16);
                else
                    GPUC__V(store)(out + at, v);
            }
        }
        memcpy(&bits, values, size);
        const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
        /* A store that overshoots its run is overwritten by the next run. */
        const size_t stop = gpuc__min(at + run * size, end);
        const size_t roomy = gpuc__min(stop, end - gpuc__min(end, sizeof v - 1));
        for (; at + 4 * sizeof v <= roomy; at += 4 * sizeof v) {
            GPUC__UNROLLED
            for (size_t part = 0; part < 4; part++)
                GPUC__V(store)(out + at + part * sizeof v, v);
        }
        for (; at < roomy; at += sizeof v)
            GPUC__V(store)(out + at, v);
        for (; at < stop; at += size)
            memcpy(out + at, &bits, size);
        at = stop;
    }
}

GPUC__ENTRY void GPUC__V(repeat)(char *out, const char *values, size_t size, size_t lead,
                                 size_t batch, size_t count)
{
    if (size == 4)
        GPUC__V(repeat_sized)(out, values, 4, lead, batch, count);
    else if (size == 8)
        GPUC__V(repeat_sized)(out, values, 8, lead, batch, count);
    else
        GPUC__V(repeat_sized)(out, values, size, lead, batch, count);
}

GPUC__STEP GPUC__VECTOR GPUC__V(raised)(GPUC__VECTOR v, uint64_t by, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__LANES(uint32_t))v + (uint32_t)by)
                     : (GPUC__VECTOR)((GPUC__LANES(uint64_t))v + by);
}

/* An addition may take two cycles, so one chain of them would not keep up with the stores. */
GPUC__STEP void GPUC__V(count_up)(char *out, uint64_t key, uint64_t step, size_t count, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    size_t at = 0;
    static const uint32_t places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t long_places[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    GPUC__VECTOR v =
        size == 4 ? (GPUC__VECTOR)((GPUC__LANES(uint32_t))GPUC__V(load)((const char *)places) *
                                       (uint32_t)step +
                                   (uint32_t)key)
                  : (GPUC__VECTOR)((GPUC__LANES(uint64_t))GPUC__V(load)((const char *)long_places) *
                                       step +
                                   key);
    for (; at + 4 * lanes <= count;
         at += 4 * lanes, v = GPUC__V(raised)(v, 4 * lanes * step, size)) {
        GPUC__UNROLLED
        for (size_t part = 0; part < 4; part++)
            GPUC__V(store)
        (out + (at + part * lanes) * size, GPUC__V(raised)(v, part * lanes * step, size));
    }
    for (key += at * step; at < count; at++, key += step)
        memcpy(out + at * size, &key, size);
}

/* Narrow types come out as 32 bits, and a half float's start and step are f32s. `count` is below
 * 2^31, so that keys convert as vectors of 32-bit integers where they can. */
GPUC__OPTIMIZED GPUC__ENTRY void GPUC__V(ramp)(char *out, const gpuc_task *task, uint64_t first,
                                               size_t count)
{
    GPUC__UNFUSED
    const gpuc_type stored = task->operands[GPUC_DESTINATION].type;
    const gpuc_type type = gpuc__is_half(stored) ? (gpuc_type)GPUC_F32 : stored;
    const gpuc__number start = {task->value[0]}, step = {task->step};
    const int32_t end = (int32_t)count;
    const uint64_t key = start.u64 + step.u64 * first;
    if (type == GPUC_F32 && first + count <= INT32_MAX) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((int32_t)first + i));
    } else if (type == GPUC_F32) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((double)first + i));
    } else if (type == GPUC_F64) {
        GPUC__STORE_EACH(double, end, start.f64 + step.f64 * ((double)first + i));
    } else if (GPUC_TYPE_SIZE(type) <= 4) {
        GPUC__V(count_up)(out, key, step.u64, count, 4);
    } else {
        GPUC__V(count_up)(out, key, step.u64, count, 8);
    }
}

#endif
