/* Transform. Each function has a twin that says the same in other words, outside the macros. */
#include "../conformance.h"

// clang-format off
GPUC_MAP(axpy, float, (in(float, x), in(float, y), parameter(float, a)), { return a * x + y; });

/* In C, sqrt takes and gives a double, so the product is rounded only once. */
// NOLINTNEXTLINE(performance-type-promotion-in-math-fn)
GPUC_MAP(root_times, float, (in(float, x), in(float, y)), { return (float)(sqrt(x) * y); });

GPUC_MAP(root_over, float, (in(float, x), in(float, y)), { return sqrtf(x) / y; });

GPUC_CONSTANT(third, double, 1.0 / 3);
GPUC_HELPER(bend, double, (double x), (uses(third)), { return x * x + third; });
GPUC_MAP(bent_root, double, (in(double, x), uses(bend)), { return bend(x) / sqrt(x); });

GPUC_MAP(placed, uint64_t, (total(n), in(int8_t, x), index(i)), {
    return (uint64_t)(int64_t)x * n + i;
});

GPUC_MAP(top_byte, uint8_t, (in(uint64_t, x), in(uint16_t, y)), {
    return (uint8_t)((x >> 56) + y);
});

GPUC_STRUCT(colour, (), { uint8_t red, green, blue; });
GPUC_STRUCT(pixel, (uses(colour)), { int32_t x, y; colour shade; uint8_t alpha; });
GPUC_STRUCT(canvas, (), { uint8_t alpha; uint64_t width; });
GPUC_MAP(paint, pixel,
         (in(colour, shade), index(i), parameter(canvas, on), uses(pixel), uses(canvas)), {
    pixel result;
    result.x = (int32_t)(i % on.width);
    result.y = (int32_t)(i / on.width);
    result.shade.red = shade.blue;
    result.shade.green = shade.green;
    result.shade.blue = shade.red;
    result.alpha = on.alpha;
    return result;
});

GPUC_STRUCT(sixteen, (), { uint64_t words[16]; });
GPUC_MAP(reverse_words, sixteen, (in(sixteen, x), uses(sixteen)), {
    sixteen result;
    for (int i = 0; i < 16; i++)
        result.words[i] = x.words[15 - i];
    return result;
});
// clang-format on

/* One call of a function. */
typedef struct call {
    const gpuc_command *command;
    elements out, x, y;
    uint64_t i, total;
} call;

static void axpy_twin(const call *c)
{
    const number a = number_of_scalar(GPUC_F32, c->command->parameter, (number){0});
    const number product = number_multiply(GPUC_F32, a, get(c->x, c->i));
    put(c->out, c->i, number_add(GPUC_F32, product, get(c->y, c->i)));
}

static void root_times_twin(const call *c)
{
    put(c->out, c->i, (number){.real = sqrt(get(c->x, c->i).real) * get(c->y, c->i).real});
}

static void root_over_twin(const call *c)
{
    const number root = number_fit(GPUC_F32, (number){.real = sqrt(get(c->x, c->i).real)});
    put(c->out, c->i, (number){.real = root.real / get(c->y, c->i).real});
}

static void bent_root_twin(const call *c)
{
    const number x = get(c->x, c->i);
    const double bent = number_multiply(GPUC_F64, x, x).real + 0x1.5555555555555p-2;
    put(c->out, c->i, (number){.real = bent / sqrt(x.real)});
}

static void placed_twin(const call *c)
{
    put(c->out, c->i, (number){get(c->x, c->i).bits * c->total + c->i});
}

static void top_byte_twin(const call *c)
{
    put(c->out, c->i, (number){get(c->x, c->i).bits / (UINT64_C(1) << 56) + get(c->y, c->i).bits});
}

static void paint_twin(const call *c)
{
    canvas on;
    memcpy(&on, c->command->parameter.as.bytes, sizeof on);
    const uint8_t *shade = at(c->x, c->i);
    const int32_t place[] = {(int32_t)(c->i % on.width), (int32_t)(c->i / on.width)};
    const uint8_t channels[] = {shade[2], shade[1], shade[0], on.alpha};
    memcpy(at(c->out, c->i), place, sizeof place);
    memcpy(at(c->out, c->i) + sizeof place, channels, sizeof channels);
}

static void reverse_words_twin(const call *c)
{
    uint8_t bytes[128];
    for (size_t byte = 0; byte < sizeof bytes; byte++)
        bytes[byte] = at(c->x, c->i)[byte ^ 120];
    memcpy(at(c->out, c->i), bytes, sizeof bytes);
}

static const struct subject {
    const gpuc_function *function;
    void (*twin)(const call *c);
    gpuc_type out, x, y;
    depth depth;
    const char *shows;
} subjects[] = {
    {&axpy, axpy_twin, GPUC_F32, GPUC_F32, GPUC_F32, DEEP, "no fused multiply-add"},
    {&axpy, axpy_twin, GPUC_F16, GPUC_F16, GPUC_F32, RARE, "f16 for floats"},
    {&axpy, axpy_twin, GPUC_BF16, GPUC_F16, GPUC_BF16, RARE, "bf16 for floats"},
    {&root_times, root_times_twin, GPUC_F32, GPUC_F32, GPUC_F32, SAMPLED, "C's sqrt"},
    {&root_over, root_over_twin, GPUC_F32, GPUC_F32, GPUC_F32, RARE, "exact root and division"},
    {&bent_root, bent_root_twin, GPUC_F64, GPUC_F64, 0, RARE, "a helper and a constant"},
    {&placed, placed_twin, GPUC_U64, GPUC_I8, 0, RARE, "the index and the total"},
    {&top_byte, top_byte_twin, GPUC_U8, GPUC_U64, GPUC_U16, RARE, "three sizes of element"},
    {&paint, paint_twin, GPUC_BYTES(12), GPUC_BYTES(3), 0, SAMPLED, "structs"},
    {&reverse_words, reverse_words_twin, GPUC_BYTES(128), GPUC_BYTES(128), 0, RARE, "the largest"},
};

static void reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const struct subject *subject = subjects;
    while (subject->function != command->function)
        subject++;
    call c = {.command = command, .total = walk_count(command, views[GPUC_SOURCE])};
    c.out = mirror(views[GPUC_DESTINATION]);
    c.x = mirror(views[GPUC_SOURCE]);
    c.y = mirror(views[GPUC_SECOND]);
    for (; c.i < c.total; c.i++)
        subject->twin(&c);
}

/* Left alone, a view has any bits at all: NaNs, denormals, and products that overflow. */
static gpuc_view input(gpuc_type type)
{
    const gpuc_view view = walked(type);
    if (is_float(type) && !one_in(3))
        generate_terms(view);
    return view;
}

static gpuc_scalar parameter_for(const gpuc_function *function)
{
    if (function != &paint)
        return function == &axpy ? random_scalar(GPUC_F32) : (gpuc_scalar){0};
    canvas on;
    random_bytes(&on, sizeof on);
    on.width = 1 + pick(2000);
    return gpuc_bytes(&on, sizeof on);
}

static void cases(void)
{
    for (const struct subject *each = subjects; each < subjects + LENGTH(subjects); each++) {
        SWEEP (each->depth, "transform by %s: %s", each->function->name, each->shows) {
            gpuc_transform_options options = {.parameter = parameter_for(each->function)};
            fit_trial_to(each->x);
            const gpuc_view source = input(each->x);
            if (each->y)
                options.second = each->y == each->x && one_in(8) ? source : input(each->y);
            const gpuc_view reused = each->y && one_in(2) ? options.second : source;
            check(
                gpuc_cmd_transform(walked_or(reused, each->out), source, each->function, &options));
        }
    }
}

FAMILY(transform, GPUC_CMD_TRANSFORM, reference, cases);
