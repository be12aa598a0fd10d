/* Reals are read as the C library reads them in the C locale, and printed so that they come back.
 */
#define _POSIX_C_SOURCE 200809L
#include "files.h"

#include <float.h>

enum { LONGEST = 1200 };

static uint64_t reference(const char *text, gpuc_type type)
{
    const float narrow = strtof(text, NULL);
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return type == GPUC_F64 ? bits_of(strtod(text, NULL)) : bits;
}

/* Finite, with every exponent as likely, and often next to a power of two. */
static uint64_t random_float(gpuc_type type)
{
    const int fraction = type == GPUC_F64 ? 52 : 23;
    const uint64_t exponent = random_bits() % (type == GPUC_F64 ? 2047 : 255),
                   ones = (UINT64_C(1) << fraction) - 1;
    const uint64_t low = random_bits() >> random_bits() % 64;
    return exponent << fraction | ((random_bits() & 1 ? low : ~low) & ones);
}

static long double value_of(uint64_t bits, gpuc_type type)
{
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    return type == GPUC_F64 ? real_of(bits) : narrow;
}

/* The hard cases lie halfway between two floats, or miss that in a late digit. */
static void random_text(char text[LONGEST], gpuc_type type)
{
    const uint64_t bits = random_float(type);
    const long double value = value_of(bits, type),
                      tie = (value + value_of(bits - !!bits, type)) / 2;
    const int digits = (int)(random_bits() % 26);
    switch (random_bits() % 6) {
    case 0:
        snprintf(text, LONGEST, "%.*Le", digits, -value);
        break;
    case 1:
        snprintf(text, LONGEST, "%.*Le", digits + 6, tie);
        break;
    case 2:
        snprintf(text, LONGEST, "%.*Le", 790 + digits, tie);
        strchr(text, 'e')[-1] = (char)('0' + random_bits() % 2);
        break;
    case 3:
        snprintf(text, LONGEST, "%.*Lf", 3 * digits, tie);
        break;
    case 4:
        snprintf(text, LONGEST, "%0*" PRIu64, digits, random_bits() >> random_bits() % 64);
        break;
    default:
        snprintf(text, LONGEST, "%d.%0*dE%+d", (int)(random_bits() % 100), digits,
                 (int)(random_bits() % 1000), (int)(random_bits() % 60) - 30);
    }
}

static void test_reading(gpuc_type type)
{
    static const char *const known[] = {"0",
                                        "-0.0",
                                        "1e23",
                                        "9007199254740993",
                                        "16777217",
                                        "4.9e-324",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "2.2250738585072011e-308",
                                        "1.7976931348623158e308",
                                        "1e-99999999999999999999",
                                        "0e999999",
                                        "3.4028235e38",
                                        "7e-46",
                                        "1.",
                                        "+.5"};
    const uint64_t count = 20000 * effort();
    uint64_t *expected = room_for(count, sizeof *expected), wrong = 0;
    FILE *file = create_file("reals");
    for (uint64_t i = 0; i < count; i++) {
        char text[LONGEST];
        snprintf(text, sizeof text, "%s", i < LENGTH(known) ? known[i] : "inf");
        while (type == GPUC_F32 ? isinf(strtof(text, NULL)) : *text == 'i')
            random_text(text, type);
        expected[i] = reference(text, type);
        fprintf(file, "1 1 %s\n", text);
    }
    fclose(file);
    gpuc_sparse *graph;
    NEED(gpuc_sparse_read(stream, path_of("reals"),
                          &(gpuc_sparse_read_options){.weight_type = type}, &graph, NULL));
    edge *edges = edges_of(graph, (gpuc_view){0});
    for (uint64_t i = 0; i < count; i++)
        if (edges[i].weight != expected[i] && !wrong++)
            tap_note("line %" PRIu64 ": %" PRIx64 ", not %" PRIx64, i + 1, edges[i].weight,
                     expected[i]);
    tap_ok(!wrong, "%" PRIu64 " reals are rounded to %s as libc rounds them", count,
           gpuc_type_name(type));
    gpuc_sparse_release(graph);
    free(edges), free(expected);
}

static void test_printing(gpuc_type type)
{
    const uint64_t count = 20000 * effort(), size = GPUC_TYPE_SIZE(type);
    char *values = room_for(count, size), text[64];
    uint64_t wrong = 0, lines = 0;
    for (uint64_t i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%de%d", (int)(random_bits() % 1999) - 999,
                 (int)(random_bits() % 60) - 30);
        memcpy(values + i * size, &(uint64_t){i % 4 ? random_float(type) : reference(text, type)},
               size);
    }
    const gpuc_view view = view_of(type, values, count);
    NEED(gpuc_write_columns(stream, path_of("printed"), &view, 1, NULL));
    FILE *file = fopen(path_of("printed"), "r");
    for (; file && lines < count && fgets(text, sizeof text, file); lines++)
        if (memcmp(values + lines * size, &(uint64_t){reference(text, type)}, size) != 0 &&
            !wrong++)
            tap_note("line %" PRIu64 " is %s", lines + 1, text);
    tap_ok(lines == count && !wrong, "%" PRIu64 " printed %s come back through libc", count,
           gpuc_type_name(type));
    if (file)
        fclose(file);
    gpuc_buffer_release(view.buffer);
    free(values);
}

static void prints(gpuc_type type, const void *values, uint64_t count, const char *expected)
{
    const gpuc_view view = view_of(type, values, count);
    NEED(gpuc_write_columns(stream, path_of("printed"), &view, 1, NULL));
    tap_ok(same_text(text_of("printed"), expected), "the look of %s", gpuc_type_name(type));
    gpuc_buffer_release(view.buffer);
}

static void tests(void)
{
    for (int wide = 0; wide < 2; wide++) {
        test_reading(wide ? GPUC_F64 : GPUC_F32);
        test_printing(wide ? GPUC_F64 : GPUC_F32);
    }
    prints(GPUC_F64,
           (double[]){0, -0.0, 1, 1200, 0.1, 0.1 + 0.2, 1e-4, 1.5e-5, 0x1p53, 1e16, -DBL_MAX,
                      -INFINITY, NAN},
           13,
           "0\n-0\n1\n1200\n0.1\n0.30000000000000004\n0.0001\n1.5e-05\n9007199254740992\n1e+16\n-1."
           "7976931348623157e+308\n-inf\nnan\n");
    prints(GPUC_F32, (float[]){0.1F, 16777216, FLT_MAX}, 3, "0.1\n16777216\n3.4028235e+38\n");
    prints(GPUC_I32, (int32_t[]){0, -1, 100000000, INT32_MIN}, 4,
           "0\n-1\n100000000\n-2147483648\n");
    prints(GPUC_I64, (int64_t[]){INT64_MIN, 99999999}, 2, "-9223372036854775808\n99999999\n");
    prints(GPUC_U64, (uint64_t[]){UINT64_MAX}, 1, "18446744073709551615\n");
}

int main(int count, char **arguments)
{
    return run_tests(count, arguments, tests);
}
