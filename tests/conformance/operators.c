/* User operators and maps for reduce and scan, each with its twin. */
#include "fold.h"

// clang-format off
/* Neither commutes nor rounds kindly, so any other order or bracketing shows. */
GPUC_STRUCT(matrix, (), { float a, b, c, d; });
GPUC_MAP(multiply_matrices, matrix, (in(matrix, x), in(matrix, y), uses(matrix)), {
    matrix z;
    z.a = x.a * y.a + x.b * y.c;
    z.b = x.a * y.b + x.b * y.d;
    z.c = x.c * y.a + x.d * y.c;
    z.d = x.c * y.b + x.d * y.d;
    return z;
});

GPUC_STRUCT(small_map, (), { uint8_t scale, shift, tally; });
GPUC_MAP(compose_bytes, small_map, (in(small_map, f), in(small_map, g), uses(small_map)), {
    small_map h;
    h.scale = (uint8_t)(f.scale * g.scale);
    h.shift = (uint8_t)(f.shift * g.scale + g.shift);
    h.tally = (uint8_t)(f.tally + g.tally);
    return h;
});

GPUC_STRUCT(triangle, (), { uint32_t top, corner, bottom; });
GPUC_MAP(multiply_triangles, triangle, (in(triangle, x), in(triangle, y), uses(triangle)), {
    triangle z;
    z.top = x.top * y.top;
    z.corner = x.top * y.corner + x.corner * y.bottom;
    z.bottom = x.bottom * y.bottom;
    return z;
});

GPUC_STRUCT(eight_maps, (), { uint64_t scales[8], shifts[8]; });
GPUC_MAP(compose_eight, eight_maps, (in(eight_maps, f), in(eight_maps, g), uses(eight_maps)), {
    eight_maps h;
    for (int i = 0; i < 8; i++) {
        h.scales[i] = f.scales[i] * g.scales[i];
        h.shifts[i] = f.shifts[i] * g.scales[i] + g.shifts[i];
    }
    return h;
});

GPUC_MAP(keep_latest, int64_t, (in(int64_t, x), in(int64_t, y)), { return y ? y : x; });
GPUC_MAP(add_scaled, uint32_t, (in(uint32_t, x), in(uint32_t, y), parameter(uint32_t, p)), {
    return x + y + 2 * p * x * y;
});
GPUC_MAP(add_floats, float, (in(float, x), in(float, y)), { return x + y; });

GPUC_MAP(multiply_pair, float, (in(float, x), in(float, y)), { return x * y; });
GPUC_MAP(weigh_byte, uint64_t, (in(uint8_t, x), index(i), total(n), parameter(uint64_t, p)), {
    return x * (n - i) + p;
});
GPUC_MAP(distance_to, int32_t, (in(int16_t, x), parameter(int16_t, p)), {
    return x > p ? x - p : p - x;
});
GPUC_MAP(reflect, matrix, (in(int8_t, x), uses(matrix)), {
    const float t = (float)x / 64;
    matrix z;
    z.a = (1 - t * t) / (1 + t * t);
    z.b = z.c = 2 * t / (1 + t * t);
    z.d = -z.a;
    return z;
});
// clang-format on

static float rounded_product(float x, float y)
{
    return (float)number_multiply(GPUC_F32, (number){.real = x}, (number){.real = y}).real;
}

static void matrix_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    float x[2][2], y[2][2], z[2][2];
    (void)command;
    memcpy(x, left, sizeof x);
    memcpy(y, right, sizeof y);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            z[row][column] =
                rounded_product(x[row][0], y[0][column]) + rounded_product(x[row][1], y[1][column]);
    memcpy(out, z, sizeof z);
}

/* A rotation or a reflection, by an angle whose half has the tangent `t`. Their products stay
 * finite. */
static void put_turn(void *element, float t, bool reflected)
{
    const float square = rounded_product(t, t), sign = reflected ? -1 : 1;
    const float cosine = (1 - square) / (1 + square), sine = 2 * t / (1 + square);
    const float turn[] = {cosine, -sign * sine, sine, sign * cosine};
    memcpy(element, turn, sizeof turn);
}

static void any_turn(void *element)
{
    const float t = (float)ordinary_number(GPUC_F32).real / 16;
    put_turn(element, t, one_in(2));
}

static void byte_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    const uint8_t *f = left, *g = right;
    const uint8_t h[] = {(uint8_t)(g[0] * f[0]), (uint8_t)(g[0] * f[1] + g[1]),
                         (uint8_t)(g[2] + f[2])};
    (void)command;
    memcpy(out, h, sizeof h);
}

static void odd_bytes(void *element)
{
    random_bytes(element, 3);
    *(uint8_t *)element |= 1;
}

static void triangle_twin(void *out, const void *left, const void *right,
                          const gpuc_command *command)
{
    uint32_t x[3], y[3];
    (void)command;
    memcpy(x, left, sizeof x);
    memcpy(y, right, sizeof y);
    const uint32_t z[] = {x[0] * y[0], x[0] * y[1] + x[1] * y[2], x[2] * y[2]};
    memcpy(out, z, sizeof z);
}

static void odd_triangle(void *element)
{
    uint32_t x[3];
    random_bytes(x, sizeof x);
    x[0] |= 1;
    x[2] |= 1;
    memcpy(element, x, sizeof x);
}

static void wide_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    uint64_t f[16], g[16];
    (void)command;
    memcpy(f, left, sizeof f);
    memcpy(g, right, sizeof g);
    for (size_t i = 0; i < 16; i++)
        f[i] = f[i] * g[i % 8] + (i < 8 ? 0 : g[i]);
    memcpy(out, f, sizeof f);
}

static void odd_words(void *element)
{
    for (size_t i = 0; i < 16; i++)
        number_store(GPUC_U64, (uint8_t *)element + 8 * i, (number){random_bits() | (i < 8)});
}

static void latest_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    (void)command;
    memmove(out, number_load(GPUC_I64, right).bits ? right : left, sizeof(int64_t));
}

static void seldom_set(void *element)
{
    number_store(GPUC_I64, element, (number){one_in(300) ? random_bits() : 0});
}

static void scaled_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    const uint64_t x = number_load(GPUC_U32, left).bits, y = number_load(GPUC_U32, right).bits;
    const uint64_t p = number_of_scalar(GPUC_U32, command->parameter, (number){0}).bits;
    number_store(GPUC_U32, out, (number){x * (2 * p * y + 1) + y});
}

static void sum_twin(void *out, const void *left, const void *right, const gpuc_command *command)
{
    (void)command;
    number_store(GPUC_F32, out,
                 number_add(GPUC_F32, number_load(GPUC_F32, left), number_load(GPUC_F32, right)));
}

const user_operator matrix_product = {&multiply_matrices, matrix_twin, any_turn, false};
const user_operator byte_affine = {&compose_bytes, byte_twin, odd_bytes, false};
const user_operator word_triangle = {&multiply_triangles, triangle_twin, odd_triangle, false};
const user_operator wide_affine = {&compose_eight, wide_twin, odd_words, false};
const user_operator latest_set = {&keep_latest, latest_twin, seldom_set, false};
const user_operator scaled_sum = {&add_scaled, scaled_twin, NULL, true};
const user_operator float_sum = {&add_floats, sum_twin, NULL, false};

static void pair_twin(void *out, const map_call *call)
{
    number_store(GPUC_F32, out, number_multiply(GPUC_F32, call->x, call->y));
}

static void weigh_twin(void *out, const map_call *call)
{
    const uint64_t weight = call->total - call->index;
    number_store(GPUC_U64, out, (number){call->parameter.bits + weight * call->x.bits});
}

static void distance_twin(void *out, const map_call *call)
{
    const uint64_t difference = call->x.bits - call->parameter.bits;
    number_store(GPUC_I32, out, (number){difference >> 63 ? -difference : difference});
}

static void reflect_twin(void *out, const map_call *call)
{
    put_turn(out, (float)(int64_t)call->x.bits / 64, true);
}

const user_map pair_product = {&multiply_pair, pair_twin, GPUC_F32, 0};
const user_map weighted_byte = {&weigh_byte, weigh_twin, 0, GPUC_U64};
const user_map distance_from = {&distance_to, distance_twin, 0, GPUC_I16};
const user_map reflection = {&reflect, reflect_twin, 0, 0};

const user_operator *user_operator_of(const gpuc_function *function)
{
    static const user_operator *const all[] = {&matrix_product, &byte_affine, &word_triangle,
                                               &wide_affine,    &latest_set,  &scaled_sum,
                                               &float_sum};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i]->function == function)
            return all[i];
    return NULL;
}

const user_map *user_map_of(const gpuc_function *function)
{
    static const user_map *const all[] = {&pair_product, &weighted_byte, &distance_from,
                                          &reflection};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i]->function == function)
            return all[i];
    return NULL;
}
