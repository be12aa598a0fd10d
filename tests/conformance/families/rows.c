/* Memset and copy, flat and in pitched rows. */
#include "../conformance.h"

/* Where the rows of one view lie. A flat command has a single row. */
typedef struct grid {
    elements list;
    uint64_t width, height, pitch;
} grid;

static grid grid_of(const gpuc_command *command, gpuc_view view, uint64_t pitch)
{
    const uint64_t width = command->width;
    if (!width)
        return (grid){mirror(view), walk_count(command, view), 1, 0};
    if (!pitch)
        pitch = gpuc_buffer_pitch(view.buffer) ? gpuc_buffer_pitch(view.buffer) : width;
    const uint64_t rows_held = view.count < width ? 0 : (view.count - width) / pitch + 1;
    return (grid){mirror(view), width, command->height ? command->height : rows_held, pitch};
}

static void memset_reference(const gpuc_command *command)
{
    const grid to = grid_of(command, command->views[GPUC_DESTINATION], command->destination_pitch);
    for (uint64_t row = 0; row < to.height; row++)
        for (uint64_t column = 0; column < to.width; column++)
            memcpy(at(to.list, row * to.pitch + column), command->value.as.bytes, to.list.size);
}

static void copy_reference(const gpuc_command *command)
{
    const grid to = grid_of(command, command->views[GPUC_DESTINATION], command->destination_pitch);
    const grid from = grid_of(command, command->views[GPUC_SOURCE], command->source_pitch);
    for (uint64_t row = 0; row < to.height; row++)
        for (uint64_t column = 0; column < to.width; column++)
            memmove(at(to.list, row * to.pitch + column), at(from.list, row * from.pitch + column),
                    to.list.size);
}

/* Splits the trial's count into narrow, square or wide rows. */
static uint64_t pick_width(void)
{
    const uint64_t widest[] = {3, 70, 700, trial.count / 2, trial.count};
    const uint64_t limit = PICK_FROM(widest);
    return 1 + pick(limit < trial.count ? limit : trial.count);
}

/* A view that holds `height` rows and no more. `pitch` is 0 where the default is right. */
static gpuc_view rows_operand(gpuc_type type, uint64_t width, uint64_t height, uint64_t *pitch)
{
    *pitch = 0;
    if (height && height < 5000 && one_in(3))
        return pitched_operand(type, width, height);
    if (!one_in(4))
        *pitch = width + pick(width < 16 ? 4 : 40);
    const uint64_t distance = *pitch ? *pitch : width;
    return dense_operand(type, height ? (height - 1) * distance + width + pick(distance) : 0);
}

static uint32_t pick_bits(gpuc_type type)
{
    /* Equal bytes may take a path of their own. */
    const uint64_t bits = one_in(4) ? pick(2) * 0xa5a5a5a5 : random_bits();
    return (uint32_t)(bits & UINT32_MAX >> (32 - 8 * size_of(type)));
}

static void memset_cases(void)
{
    static const gpuc_type types[] = {GPUC_U8,  GPUC_U16, GPUC_U32,     GPUC_I8,
                                      GPUC_I16, GPUC_F32, GPUC_BYTES(4)};
    for (size_t i = 0; i < LENGTH(types); i++) {
        const gpuc_type type = types[i];
        SWEEP (i < 3 ? DEEP : SAMPLED, "memset %s", gpuc_type_name(type))
            check(gpuc_cmd_memset(walked(type), pick_bits(type), NULL));
        SWEEP (type == GPUC_U16 ? DEEP : SAMPLED, "memset rows of %s", gpuc_type_name(type)) {
            gpuc_memset_options options = {.width = pick_width()};
            const uint64_t height = trial.count / options.width;
            const gpuc_view view = rows_operand(type, options.width, height, &options.pitch);
            options.height = one_in(2) ? 0 : height - pick(height / 2);
            check(gpuc_cmd_memset(view, pick_bits(type), &options));
        }
    }
}

static void copy_rows(gpuc_type type)
{
    gpuc_copy_options options = {.width = pick_width()};
    const uint64_t height = trial.count / options.width;
    const gpuc_view source = rows_operand(type, options.width, height, &options.source_pitch);
    trial.memory = one_in(8) ? GPUC_MEMORY_HOST : GPUC_MEMORY_DEVICE;
    const gpuc_view to = rows_operand(type, options.width, height, &options.destination_pitch);
    options.height = one_in(2) ? 0 : height - pick(height / 2);
    check(gpuc_cmd_copy(to, source, &options));
}

static void copy_cases(void)
{
    static const gpuc_type types[] = {GPUC_U8,        GPUC_F32,       GPUC_I16,
                                      GPUC_F64,       GPUC_BYTES(3),  GPUC_BYTES(12),
                                      GPUC_BYTES(16), GPUC_BYTES(128)};
    for (size_t i = 0; i < LENGTH(types); i++) {
        const gpuc_type type = types[i];
        const size_t size = size_of(type);
        SWEEP (i < 2 ? DEEP : SAMPLED, "copy %zu-byte elements", size) {
            trial.count /= size / 32 + 1;
            const gpuc_view source = walked(type);
            trial.memory = one_in(8) ? GPUC_MEMORY_HOST : GPUC_MEMORY_DEVICE;
            trial.in_place = one_in(10);
            check(gpuc_cmd_copy(walked_or(source, type), source, NULL));
        }
        SWEEP (type == GPUC_F32 ? DEEP : SAMPLED, "copy rows of %zu-byte elements", size) {
            trial.count /= size / 32 + 1;
            copy_rows(type);
        }
    }
    SWEEP (SAMPLED, "copy between two parts of one buffer") {
        const gpuc_view both = operand(GPUC_I32, 2 * trial.count);
        const uint64_t half = pick(2);
        check(gpuc_cmd_copy(gpuc_view_slice(both, half * trial.count, trial.count),
                            gpuc_view_slice(both, !half * trial.count, trial.count), NULL));
    }
}

FAMILY(memset, GPUC_CMD_MEMSET, memset_reference, memset_cases);
FAMILY(copy, GPUC_CMD_COPY, copy_reference, copy_cases);
