/* ---- Conversion between numbers ----
 *
 * A conversion is a short route of loops, by way of the 32 and 64-bit types. Only its last step
 * rounds to the nearest. One before it that must drop bits rounds to odd, which keeps the last step
 * from seeing a tie that was not there. */
#include "kernels.h"
#include "lanewise.h"

/* Given a ?:, gcc moves float operations under a branch, and then does not vectorise. */
GPUC__INLINE uint32_t gpuc__blend(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & (condition ? UINT32_MAX : 0));
}

GPUC__INLINE uint32_t gpuc__f16_widened(uint32_t half)
{
    const int32_t shifted = (int32_t)(half & 0x7fff) << 13;
    const uint32_t normal = (uint32_t)shifted + (112 << 23);
    const uint32_t tiny = gpuc__f32_to_bits(gpuc__f32_from_bits(normal + (1 << 23)) - 1.0F / 16384);
    const uint32_t finite = gpuc__blend(shifted < 1 << 23, tiny, normal);
    const uint32_t bits = (gpuc__blend(shifted == 31 << 23, 0x7f800000, finite)) | half >> 15 << 31;
    return gpuc__blend(shifted > 31 << 23, GPUC_NAN_F32, bits);
}

/* Adding 0.5 leaves the last place of a denormal f16 in that of the f32. */
GPUC__INLINE uint32_t gpuc__f16_rounded(uint32_t bits)
{
    const uint32_t size = bits & 0x7fffffff;
    const uint32_t tiny = gpuc__f32_to_bits(gpuc__f32_from_bits(size) + 0.5F) - 0x3f000000;
    const uint32_t normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t half =
        gpuc__blend((int32_t)size < 113 << 23, tiny, normal < 0x7c00 ? normal : 0x7c00);
    return gpuc__blend((int32_t)size > 0x7f800000, GPUC_NAN_F16, half | bits >> 31 << 15);
}

GPUC__INLINE uint32_t gpuc__f32_rounded_to_odd(double value)
{
    const float nearest = (float)value;
    const uint32_t away = __builtin_fabs((double)nearest) > __builtin_fabs(value);
    return (gpuc__f32_to_bits(nearest) - away) | ((double)nearest != value);
}

/* The halves become the low bits of 2^84 and of 2^52. `offset` takes those away again. */
GPUC__INLINE double gpuc__f64_from_halves(uint64_t bits, double offset)
{
    return (gpuc__f64_from_bits(bits >> 32 | UINT64_C(0x453) << 52) - offset) +
           gpuc__f64_from_bits((bits & UINT32_MAX) | UINT64_C(0x433) << 52);
}

#define GPUC__TWO_TO_31 2147483648.0
#define GPUC__TWO_TO_63 9223372036854775808.0

/* Cuts towards 0 and saturates, with masks, since branches on random data would mispredict. */
GPUC__INLINE uint64_t gpuc__cut_to_i64(double value)
{
    const uint64_t fits = -(uint64_t)(__builtin_fabs(value) < GPUC__TWO_TO_63);
    const uint64_t bits = gpuc__f64_to_bits(value), number = -(uint64_t)!__builtin_isnan(value);
    return (uint64_t)(int64_t)gpuc__f64_from_bits(bits & fits) |
           (((uint64_t)INT64_MAX + (bits >> 63)) & ~fits & number);
}

GPUC__INLINE uint64_t gpuc__cut_to_u64(double value)
{
    /* From 2^63 a float is even, so it may be halved, by its exponent, and doubled again. */
    const uint64_t high = value >= GPUC__TWO_TO_63, over = value >= 2 * GPUC__TWO_TO_63;
    const uint64_t fits = -((uint64_t)(value > 0) & ~over);
    const double lowered = gpuc__f64_from_bits((gpuc__f64_to_bits(value) - (high << 52)) & fits);
    return (uint64_t)(int64_t)lowered << high | -over;
}

/* Where one loop takes both signs, `p` is the bit that makes the other look like it. */
// clang-format off
GPUC__LANEWISE(gpuc__widen_8, uint32_t, uint8_t, (a ^ p) - p);
GPUC__LANEWISE(gpuc__widen_16, uint32_t, uint16_t, (a ^ p) - p);
GPUC__LANEWISE(gpuc__widen_32, uint64_t, uint32_t, (uint64_t)(a ^ p) - p);
GPUC__LANEWISE(gpuc__narrow_to_8, uint8_t, uint32_t, a);
GPUC__LANEWISE(gpuc__narrow_to_16, uint16_t, uint32_t, a);
GPUC__LANEWISE(gpuc__narrow_to_32, uint32_t, uint64_t, a);
/* From `p` to `q`. What is below becomes `r` or `s`: an unsigned number there is really too high. */
GPUC__LANEWISE(gpuc__clamp_32, int32_t, int32_t, a > q ? q : a < p ? (int32_t)r : a);
GPUC__LANEWISE(gpuc__clamp_64, int64_t, int64_t, a > q ? q : a < p ? (int64_t)s : a);
GPUC__LANEWISE(gpuc__shorten_64, uint64_t, uint64_t, gpuc__shortened(a, p));
GPUC__LANEWISE(gpuc__i32_to_f32, float, int32_t, a);
GPUC__LANEWISE(gpuc__32_to_f64, double, uint32_t, (double)(int32_t)(a ^ p) + (double)p);
GPUC__LANEWISE(gpuc__64_to_f64, double, uint64_t, gpuc__f64_from_halves(a ^ p, gpuc__f64_from_bits(q)));
GPUC__LANEWISE(gpuc__f32_to_i32, int32_t, float,
               a >= (float)GPUC__TWO_TO_31 ? INT32_MAX : (int32_t)(__builtin_isnan(a) ? 0 : a > p ? a : p));
GPUC__LANEWISE(gpuc__f64_to_i32, int32_t, double, __builtin_isnan(a) ? 0 : a > q ? q : a > p ? a : p);
GPUC__SCALARWISE(gpuc__f64_to_i64, uint64_t, double, gpuc__cut_to_i64(a));
GPUC__SCALARWISE(gpuc__f64_to_u64, uint64_t, double, gpuc__cut_to_u64(a));
GPUC__LANEWISE(gpuc__f32_to_f64, double, float, gpuc__canonical_f32(a));
GPUC__LANEWISE(gpuc__f64_to_f32, float, double, gpuc__canonical_f32((float)a));
GPUC__SCALARWISE(gpuc__f64_to_odd_f32, uint32_t, double, gpuc__f32_rounded_to_odd(a));
GPUC__LANEWISE(gpuc__f16_to_f32, uint32_t, uint32_t, gpuc__f16_widened(a));
GPUC__LANEWISE(gpuc__f32_to_f16, uint32_t, uint32_t, gpuc__f16_rounded(a));
GPUC__LANEWISE(gpuc__bf16_to_f32, float, uint16_t, gpuc__canonical_f32(gpuc__f32_from_bits((uint32_t)a << 16)));
GPUC__LANEWISE(gpuc__f32_to_bf16, uint16_t, uint32_t,
               ((int32_t)(a & 0x7fffffff) > 0x7f800000 ? GPUC_NAN_F32 : a + 0x7fff + (a >> 16 & 1)) >> 16);
// clang-format on

/* The longest route is that of an f16 into a u32. */
typedef struct gpuc__route {
    gpuc__formula steps[6];
    int length;
} gpuc__route;

GPUC__ONCE static void gpuc__route_by(gpuc__route *route, const gpuc__lanewise *loop, uint64_t p,
                                      uint64_t q)
{
    route->steps[route->length++] = gpuc__formula_of(loop, p, q);
}

static uint64_t gpuc__sign_if_signed(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED ? gpuc__sign_bit(type) : 0;
}

/* From 32 or 64 bits. */
static void gpuc__route_integers(gpuc__route *route, gpuc_type to, gpuc_type from, bool saturate)
{
    const uint64_t size = GPUC_TYPE_SIZE(to), have = GPUC_TYPE_SIZE(from);
    const uint64_t from_sign = gpuc__sign_if_signed(from), to_sign = gpuc__sign_if_signed(to);
    const uint64_t most = gpuc__min(gpuc__all_bits(to) - to_sign, gpuc__all_bits(from) / 2);
    if (saturate && to != from && (size <= have || (from_sign && !to_sign))) {
        const uint64_t least = from_sign ? -to_sign : 0, below = from_sign ? least : most;
        const gpuc__formula clamp = {have == 4 ? &gpuc__clamp_32 : &gpuc__clamp_64,
                                     {least, most, below, below}};
        route->steps[route->length++] = clamp;
    }
    if (size > have)
        gpuc__route_by(route, &gpuc__widen_32, from_sign, 0);
    if (size < 8 && have == 8)
        gpuc__route_by(route, &gpuc__narrow_to_32, 0, 0);
    if (size < 4)
        gpuc__route_by(route, size == 1 ? &gpuc__narrow_to_8 : &gpuc__narrow_to_16, 0, 0);
}

/* From an f32 or an f64 into the integer that it returns, which holds all of `to`. */
static gpuc_type gpuc__route_cut(gpuc__route *route, gpuc_type to, gpuc_type from)
{
    if (GPUC_TYPE_SIZE(to) < 4 || to == GPUC_I32) {
        if (from == GPUC_F32)
            gpuc__route_by(route, &gpuc__f32_to_i32, gpuc__f32_to_bits((float)INT32_MIN), 0);
        else
            gpuc__route_by(route, &gpuc__f64_to_i32, gpuc__f64_to_bits(INT32_MIN),
                           gpuc__f64_to_bits(INT32_MAX));
        return GPUC_I32;
    }
    if (from == GPUC_F32)
        gpuc__route_by(route, &gpuc__f32_to_f64, 0, 0);
    gpuc__route_by(route, to == GPUC_U64 ? &gpuc__f64_to_u64 : &gpuc__f64_to_i64, 0, 0);
    return to == GPUC_U64 ? GPUC_U64 : GPUC_I64;
}

/* From 32 or 64 bits into an f64, which is rounded to the nearest only if it is the `last` step. */
static void gpuc__route_to_f64(gpuc__route *route, gpuc_type from, bool last)
{
    const uint64_t sign = gpuc__sign_if_signed(from);
    if (GPUC_TYPE_SIZE(from) == 4) {
        gpuc__route_by(route, &gpuc__32_to_f64, sign ^ gpuc__sign_bit(from), 0);
        return;
    }
    if (!last)
        gpuc__route_by(route, &gpuc__shorten_64, sign, 0);
    gpuc__route_by(route, &gpuc__64_to_f64, sign,
                   UINT64_C(0x453) << 52 | sign >> 32 | UINT64_C(1) << 20);
}

static void gpuc__route_floats(gpuc__route *route, gpuc_type to, gpuc_type from)
{
    if (from == GPUC_F32 && to == GPUC_F64)
        gpuc__route_by(route, &gpuc__f32_to_f64, 0, 0);
    if (from == GPUC_F64 && to != GPUC_F64)
        gpuc__route_by(route, to == GPUC_F32 ? &gpuc__f64_to_f32 : &gpuc__f64_to_odd_f32, 0, 0);
    if (to == GPUC_BF16)
        gpuc__route_by(route, &gpuc__f32_to_bf16, 0, 0);
    if (to == GPUC_F16) {
        gpuc__route_by(route, &gpuc__f32_to_f16, 0, 0);
        gpuc__route_by(route, &gpuc__narrow_to_16, 0, 0);
    }
}

GPUC__ONCE static void gpuc__find_route(gpuc__route *route, gpuc_type to, gpuc_type from,
                                        bool saturate)
{
    const bool small = GPUC_TYPE_SIZE(from) < 4;
    route->length = 0;
    if (to == from || (!saturate && gpuc__same_bits(to, from)))
        return;
    if (from == GPUC_BF16)
        gpuc__route_by(route, &gpuc__bf16_to_f32, 0, 0);
    else if (small)
        gpuc__route_by(route, GPUC_TYPE_SIZE(from) == 1 ? &gpuc__widen_8 : &gpuc__widen_16,
                       gpuc__sign_if_signed(from), 0);
    if (from == GPUC_F16)
        gpuc__route_by(route, &gpuc__f16_to_f32, 0, 0);
    if (small)
        from = gpuc__is_float(from) ? GPUC_F32 : GPUC_I32;

    if (gpuc__is_integer(to)) {
        const bool cut = gpuc__is_float(from);
        gpuc__route_integers(route, to, cut ? gpuc__route_cut(route, to, from) : from,
                             saturate || cut);
    } else if (gpuc__is_float(from)) {
        gpuc__route_floats(route, to, from);
    } else if (from == GPUC_I32 && to != GPUC_F64 && (small || to != GPUC_BF16)) {
        /* An i32 that an f32 cannot hold is infinite as an f16. */
        gpuc__route_by(route, &gpuc__i32_to_f32, 0, 0);
        gpuc__route_floats(route, to, GPUC_F32);
    } else {
        gpuc__route_to_f64(route, from, to == GPUC_F64);
        gpuc__route_floats(route, to, GPUC_F64);
    }
}

/* A route has no steps when the bits stay as they are. */
static void gpuc__follow_route(const gpuc__run *run, const gpuc__route *route, char *out,
                               const char *in, size_t in_step, size_t size, size_t count)
{
    enum { PIECE = 256 };
    __attribute__((aligned(64))) char between[2][PIECE * 8];
    if (!route->length) {
        if (out != in)
            gpuc__move(out, size, in, in_step, size, count);
        return;
    }
    const int last = route->length - 1;
    const size_t most = !last && in_step == size ? count : (size_t)PIECE;
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        const char *have = in + at * in_step;
        if (in_step != size) {
            gpuc__move(between[1], size, have, in_step, size, piece);
            have = between[1];
        }
        for (int step = 0; step <= last; step++) {
            const gpuc__formula *formula = &route->steps[step];
            char *next = step < last ? between[step % 2] : out + at * formula->lanewise->out_size;
            gpuc__apply(run, formula, next, have, have, piece);
            have = next;
        }
    }
}

GPUC__SHARED void gpuc__convert(const gpuc__run *run, char *out, gpuc_type to, const char *in,
                                size_t in_step, gpuc_type from, size_t count, bool saturate)
{
    gpuc__route route;
    gpuc__find_route(&route, to, from, saturate);
    gpuc__follow_route(run, &route, out, in, in_step, GPUC_TYPE_SIZE(from), count);
}

static void gpuc__generate_converted(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                     uint64_t first, size_t count)
{
    const gpuc_operand *source = run->source;
    (void)workspace;
    gpuc__follow_route(run, (const gpuc__route *)run->job, out, gpuc__element(source, first),
                       gpuc__byte_step(source), GPUC_TYPE_SIZE(source->type), count);
}

static void gpuc__cpu_convert(gpuc__run *run)
{
    gpuc__route route;
    gpuc__find_route(&route, run->destination->type, run->source->type,
                     run->task->uses & GPUC_USES_SATURATE);
    run->job = &route;
    gpuc__generate_all(run, run->destination->type, run->tile, gpuc__generate_converted);
}

GPUC__DEFINE_KERNEL(gpuc__convert_kernel, gpuc__cpu_convert, NULL)
