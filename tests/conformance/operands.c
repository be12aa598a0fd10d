/* Buffers with mirrors on the host, and the views into them. */
#include "conformance.h"

#include <inttypes.h>
#include <stdlib.h>

/* The guard on each side is this many elements, which is a multiple of every vector. */
enum { GUARD = 256, MAX_ARRAYS = 64 };

typedef struct array {
    gpuc_view whole;
    uint64_t view_offset; /* for messages */
    size_t bytes;
    uint8_t *mirror;
} array;

static array arrays[MAX_ARRAYS];
static size_t array_count;
/* The trial's count on the device, once a view has asked for it. */
static gpuc_view held;
static gpuc_view unspecified[GPUC_MAX_VIEWS];
static size_t unspecified_count;

gpuc_view adopt(gpuc_buffer *buffer)
{
    const gpuc_view whole = gpuc_buffer_view(buffer);
    const size_t bytes = whole.count * size_of(whole.type);
    NEED(array_count < MAX_ARRAYS ? GPUC_OK : GPUC_ERROR_MEMORY);
    arrays[array_count] = (array){whole, 0, bytes, need_memory(bytes)};
    random_bytes(arrays[array_count++].mirror, bytes);
    return whole;
}

static gpuc_view create(gpuc_type type, uint64_t count, uint64_t rows)
{
    const gpuc_buffer_options options = {.memory = trial.memory, .uninitialized = 1, .rows = rows};
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(suite.device, type, count, &options, &buffer));
    return adopt(buffer);
}

gpuc_view pitched_operand(gpuc_type type, uint64_t width, uint64_t rows)
{
    return create(type, width, rows);
}

gpuc_view dense_operand(gpuc_type type, uint64_t count)
{
    if (trial.placement == EXACT)
        return create(type, count, 0);
    const uint64_t offset = GUARD + (trial.placement == SHIFTED ? pick(64) : 0);
    const gpuc_view whole = create(type, offset + count + GUARD, 0);
    arrays[array_count - 1].view_offset = offset;
    return gpuc_view_slice(whole, offset, count);
}

gpuc_view operand(gpuc_type type, uint64_t count)
{
    static const uint64_t strides[] = {1, 2, 2, 3, 3, 5};
    if (!trial.strided || !count)
        return dense_operand(type, count);
    const uint64_t stride = PICK_FROM(strides);
    return gpuc_view_every(dense_operand(type, (count - 1) * stride + 1), stride);
}

static uint64_t held_value(holding how, uint64_t count)
{
    /* Cut to 32 bits, or read as signed, some of these would lie inside the view. */
    const uint64_t past[] = {count, count + 1, UINT64_C(1) << 32, UINT64_MAX};
    if (how == HELD_PAST_END)
        return PICK_FROM(past);
    const uint64_t inside = pick(count);
    return how == HELD_ZERO ? 0 : one_in(4) ? inside & ~UINT64_C(1023) : inside;
}

static gpuc_view count_operand(uint64_t count)
{
    const gpuc_view view = dense_operand(GPUC_U64, 1);
    put(mirror(view), 0, (number){count});
    return view;
}

gpuc_view holding_count(gpuc_view view, uint64_t count)
{
    return gpuc_view_counted(view, count_operand(count));
}

gpuc_view table_operand(gpuc_type type, uint64_t count)
{
    const gpuc_view view = operand(type, count);
    if (trial.table_holding == NOT_HELD)
        return view;
    return holding_count(view, held_value(trial.table_holding, count));
}

void fit_trial_to(gpuc_type type)
{
    trial.count /= size_of(type) / 16 + 1;
}

gpuc_view walked(gpuc_type type)
{
    const gpuc_view view = operand(type, trial.count);
    if (trial.holding == NOT_HELD)
        return view;
    if (held.buffer) /* the rest follow the first, whether they say so or not */
        return one_in(2) ? gpuc_view_counted(view, held) : view;
    held = count_operand(held_value(trial.holding, trial.count));
    return gpuc_view_counted(view, held);
}

uint64_t walked_count(void)
{
    const uint64_t limit = held.buffer ? get(mirror(held), 0).bits : UINT64_MAX;
    return limit < trial.count ? limit : trial.count;
}

static bool may_replace(gpuc_view source, gpuc_type type)
{
    return trial.in_place && size_of(source.type) == size_of(type);
}

gpuc_view walked_or(gpuc_view source, gpuc_type type)
{
    return may_replace(source, type) ? gpuc_view_as(source, type) : walked(type);
}

gpuc_view packed_or(gpuc_view source, gpuc_type type)
{
    if (may_replace(source, type))
        return gpuc_view_as(source, type);
    return operand(type, trial.count + (one_in(2) ? pick(100) : 0));
}

void release_operands(void)
{
    while (array_count) {
        array_count--;
        gpuc_buffer_release(arrays[array_count].whole.buffer);
        free(arrays[array_count].mirror);
    }
    held = (gpuc_view){0};
    unspecified_count = 0;
}

elements mirror(gpuc_view view)
{
    const size_t size = size_of(view.type);
    elements list = {NULL, view.count, size, size * (view.stride ? view.stride : 1), view.type};
    for (size_t i = 0; i < array_count; i++)
        if (arrays[i].whole.buffer == view.buffer)
            list.first = arrays[i].mirror + view.offset * size;
    return list;
}

static uint64_t limit_of(gpuc_view view)
{
    const gpuc_view limit = {
        .buffer = view.count_buffer, .offset = view.count_offset, .type = GPUC_U64};
    return view.count_buffer ? get(mirror(limit), 0).bits : UINT64_MAX;
}

elements counted_mirror(gpuc_view view)
{
    elements list = mirror(view);
    list.count = limit_of(view) < list.count ? limit_of(view) : list.count;
    return list;
}

static bool is_table(gpuc_kind kind, size_t slot)
{
    return slot == GPUC_TABLE || (kind == GPUC_CMD_SCATTER && slot == GPUC_DESTINATION) ||
           (kind == GPUC_CMD_MERGE && slot == GPUC_THIRD);
}

uint64_t walk_count(const gpuc_command *command, gpuc_view view)
{
    uint64_t count = view.count;
    for (size_t slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (!is_table(command->kind, slot) && limit_of(command->views[slot]) < count)
            count = limit_of(command->views[slot]);
    return count;
}

void expect_anything_in(gpuc_view view)
{
    NEED(unspecified_count < LENGTH(unspecified) ? GPUC_OK : GPUC_ERROR_MEMORY);
    if (view.buffer)
        unspecified[unspecified_count++] = view;
}

/* The mirror takes what the device left there, so that the case can look at it. */
static void accept_unspecified(const array *each, const uint8_t *found)
{
    for (const gpuc_view *view = unspecified; view < unspecified + unspecified_count; view++) {
        const elements list = mirror(*view);
        const uint64_t count = view->buffer == each->whole.buffer ? list.count : 0;
        const uint64_t dense = list.step == list.size && count ? count : 1;
        for (uint64_t i = 0; i < count; i += dense)
            memcpy(at(list, i), found + (at(list, i) - each->mirror), dense * list.size);
    }
}

void upload(void)
{
    for (const array *each = arrays; each < arrays + array_count; each++)
        MUST(gpuc_write(gpuc_device_stream(suite.device), each->whole, each->mirror, each->bytes));
}

static void report_difference(const array *wrong, const uint8_t *found)
{
    const size_t size = size_of(wrong->whole.type);
    size_t first = 0, differing = 0;
    for (size_t byte = 0; byte < wrong->bytes; byte += size)
        if (memcmp(found + byte, wrong->mirror + byte, size) != 0 && !differing++)
            first = byte;
    uint64_t is = 0, should = 0;
    memcpy(&is, found + first, size < 8 ? size : 8);
    memcpy(&should, wrong->mirror + first, size < 8 ? size : 8);
    require(false,
            "buffer %td (%s) differs in %zu of %" PRIu64 " elements; the first, at %" PRId64
            " from the view's start, is %#" PRIx64 " and should be %#" PRIx64,
            wrong - arrays, name_of(wrong->whole.type), differing, wrong->whole.count,
            (int64_t)(first / size - wrong->view_offset), is, should);
}

void compare(void)
{
    collect_fault();
    for (const array *each = arrays; each < arrays + array_count; each++) {
        uint8_t *found = need_memory(each->bytes);
        if (MUST(gpuc_read(gpuc_device_stream(suite.device), found, each->bytes, each->whole))) {
            accept_unspecified(each, found);
            if (memcmp(found, each->mirror, each->bytes) != 0)
                report_difference(each, found);
        }
        free(found);
    }
    unspecified_count = 0;
}
