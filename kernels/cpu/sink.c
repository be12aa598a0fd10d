#include "sink.h"

/* When streaming, the buffer mirrors the destination's cache lines, and `out` is the first. Results
 * that need converting have the strip's second half. */
GPUC__SHARED gpuc__sink gpuc__sink_open(const gpuc__run *run, const gpuc_operand *destination,
                                        uint64_t first, gpuc_type type, char *strip)
{
    const gpuc_type stored = destination->type;
    const size_t size = GPUC_TYPE_SIZE(stored), step = gpuc__byte_step(destination);
    char *out = gpuc__element(destination, first);
    gpuc__sink sink = {out, run->tile, run, type, stored, out, out, NULL, size, step, 0};
    if (run->streaming || step != size) {
        sink.skipped = run->streaming && step == size ? (uintptr_t)out % 64 : 0;
        sink.out -= sink.skipped;
        sink.buffer = strip;
        sink.place = sink.next = strip + sink.skipped;
        sink.room = (run->streaming ? GPUC__STREAMED_BYTES : GPUC__STRIP_BYTES) / size;
    }
    if (!gpuc__same_bits(type, stored)) {
        const size_t half = GPUC__STRIP_BYTES / 2;
        sink.place = strip + half + 128;
        sink.room = gpuc__min(sink.room, half / gpuc__max(size, GPUC_TYPE_SIZE(type)));
    }
    return sink;
}

/* Returns where the next results go. `next` is not stored first: gcc would load it and `out` as one
 * vector, which must wait for that store, and so for every streamed one before it. */
static char *gpuc__sink_stream(gpuc__sink *sink, char *next)
{
    const size_t lines = (size_t)(next - sink->buffer) / 64, from = sink->skipped ? 64 : 0;
    if (!lines)
        return next;
    if (from)
        memcpy(sink->out + sink->skipped, sink->buffer + sink->skipped, 64 - sink->skipped);
    gpuc__line_writer *write = gpuc__result_writer(sink->run->cpu);
    write(sink->out + from, sink->buffer + from, lines - from / 64, NULL);
    sink->skipped = 0;
    sink->out += lines * 64;
    next -= lines * 64;
    if (next != sink->buffer)
        memcpy(sink->buffer, sink->buffer + lines * 64, 64);
    return next;
}

GPUC__SHARED void gpuc__sink_put(gpuc__sink *sink, size_t count)
{
    const bool converts = sink->place != sink->next;
    if (converts)
        gpuc__convert(sink->run, sink->next, sink->stored_type, sink->place,
                      GPUC_TYPE_SIZE(sink->type), sink->type, count, false);
    if (sink->step != sink->size) {
        gpuc__move(sink->out, sink->step, sink->buffer, sink->size, sink->size, count);
        sink->out += count * sink->step;
        return;
    }
    char *next = sink->next + count * sink->size;
    sink->next = sink->buffer ? gpuc__sink_stream(sink, next) : next;
    if (!converts)
        sink->place = sink->next;
}

GPUC__SHARED void gpuc__sink_close(gpuc__sink *sink)
{
    if (sink->buffer && sink->next > sink->buffer)
        memcpy(sink->out + sink->skipped, sink->buffer + sink->skipped,
               (size_t)(sink->next - sink->buffer) - sink->skipped);
}

/* Whether the result is much smaller than the inputs. */
static bool gpuc__shrinks(const gpuc__run *run)
{
    return 4 * GPUC_TYPE_SIZE(run->destination->type) <= GPUC_TYPE_SIZE(run->source->type);
}

/* Nothing reads the inputs while a strip is converted or copied out, so with distant inputs strips
 * are short, unless that is soon over. Processors with AVX-512 gain from a prefetch too; older ones
 * only with one input. */
GPUC__SHARED void gpuc__generate(const gpuc__run *run, gpuc__workspace *workspace,
                                 const gpuc_operand *destination, gpuc_type type, uint64_t first,
                                 size_t count, gpuc__generator *generator)
{
    gpuc__sink sink = gpuc__sink_open(run, destination, first, type, workspace->strips[0]);
    size_t most = run->strip ? gpuc__min(sink.room, run->strip) : sink.room;
    const size_t inputs = run->distant_inputs;
    const bool avx512 = run->cpu->width == GPUC_AVX512;
    const bool pauses =
        inputs &&
        (avx512 && gpuc__shrinks(run) ? !run->streaming : sink.buffer || sink.place != sink.next);
    const bool prefetches = pauses && (avx512 || inputs == 1);
    if (pauses)
        most = gpuc__min(most, run->tile / (GPUC__TILE_BYTES / GPUC__STREAMED_BYTES) /
                                   (prefetches ? inputs : 1));
    for (size_t at = 0, strip; at < count; at += strip) {
        strip = gpuc__min(most, count - at);
        generator(run, workspace, sink.place, first + at, strip);
        if (prefetches)
            gpuc__prefetch_inputs(run, first + at + 2 * most, most);
        gpuc__sink_put(&sink, strip);
    }
    gpuc__sink_close(&sink);
}

static void gpuc__generate_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc__generate(run, workspace, run->destination, run->generated, first, count, run->generator);
}

GPUC__ONCE GPUC__SHARED void gpuc__generate_all(gpuc__run *run, gpuc_type type, size_t strip,
                                                gpuc__generator *generator)
{
    run->generator = generator;
    run->generated = type;
    run->strip = strip;
    if (run->count * gpuc__walked_bytes(run->task) >= run->cpu->stream_bytes)
        run->distant_inputs =
            (size_t)(run->source->type != 0) + (run->task->operands[GPUC_SECOND].type != 0);
    /* Streaming would save less than it costs, or only prefetch what the processor does itself. */
    if ((gpuc__shrinks(run) && run->cpu->width != GPUC_AVX512) ||
        (run->distant_inputs && !run->cpu->non_temporal))
        run->streaming = false;
    gpuc__for_tiles(run, gpuc__generate_tile);
}
