/* Fill. */
#include "../conformance.h"

static void reference(const gpuc_command *command)
{
    const gpuc_view view = command->views[GPUC_DESTINATION];
    const elements to = mirror(view);
    const uint64_t count = walk_count(command, view);
    gpuc_scalar value = command->value;
    if (GPUC_TYPE_FAMILY(value.type) != GPUC_OPAQUE)
        number_store(to.type, value.as.bytes, number_of_scalar(to.type, value, (number){0}));
    for (uint64_t i = 0; i < count; i++)
        memcpy(at(to, i), value.as.bytes, to.size);
}

static void cases(void)
{
    static const size_t struct_sizes[] = {1, 3, 6, 8, 12, 16, 24, 127, 128};
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        SWEEP (type == GPUC_F32   ? DEEP
               : type == GPUC_F64 ? SAMPLED
                                  : RARE,
               "fill %s", gpuc_type_name(type)) {
            const gpuc_scalar value = one_in(4) ? random_element(type) : random_scalar(type);
            check(gpuc_cmd_fill(walked(type), value));
        }
    }
    for (size_t i = 0; i < LENGTH(struct_sizes); i++) {
        const size_t size = struct_sizes[i];
        SWEEP (size == 3 ? DEEP : RARE, "fill %zu-byte structs", size) {
            const gpuc_scalar value = random_element(GPUC_BYTES(size));
            fit_trial_to(GPUC_BYTES(size));
            check(gpuc_cmd_fill(walked(GPUC_BYTES(size)), value));
        }
    }
}

FAMILY(fill, GPUC_CMD_FILL, reference, cases);
