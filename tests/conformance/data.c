/* Seeded data, in the patterns that tend to show mistakes. */
#include "conformance.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

void random_bytes(void *memory, size_t bytes)
{
    uint8_t *next = memory;
    for (; bytes >= 8; bytes -= 8, next += 8) {
        const uint64_t bits = random_bits();
        memcpy(next, &bits, 8);
    }
    while (bytes--)
        *next++ = (uint8_t)random_bits();
}

uint64_t pick(uint64_t limit)
{
    return limit ? random_bits() % limit : 0;
}

bool one_in(uint64_t chances)
{
    return pick(chances) == 0;
}

number ordinary_number(gpuc_type type)
{
    const uint64_t bits = random_bits();
    if (!is_float(type))
        return number_fit(type, (number){bits});
    const double scale = (double)(1 << (bits & 7)) * 0x1p-64;
    return number_fit(type, (number){.real = (double)(int64_t)bits * scale});
}

number special_number(gpuc_type type)
{
    const int top = top_exponent_of(type), places = precision_of(type) - 1;
    const double least = ldexp(1, 1 - top - places), most = ldexp(2 - ldexp(1, -places), top);
    const double reals[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, least, -least, most, -most};
    const uint64_t highest = number_highest(type).bits;
    const uint64_t integers[] = {0, 1, UINT64_MAX, highest, highest + 1, highest / 2 + 1};
    return number_fit(type, is_float(type) ? (number){.real = PICK_FROM(reals)}
                                           : (number){PICK_FROM(integers)});
}

gpuc_scalar random_scalar(gpuc_type type)
{
    const number value = one_in(4) ? special_number(type) : ordinary_number(type);
    if (is_float(type))
        return isnan(value.real) ? gpuc_int(-3) : gpuc_real(value.real);
    return is_signed(type) ? gpuc_int((int64_t)value.bits) : gpuc_uint(value.bits);
}

gpuc_scalar random_element(gpuc_type type)
{
    uint8_t bytes[GPUC_MAX_ELEMENT];
    random_bytes(bytes, sizeof bytes);
    return gpuc_bytes(bytes, size_of(type));
}

/* A NaN gets any sign and payload, which a move must keep and arithmetic must not. */
static void put_input(elements list, uint64_t index, number value)
{
    put(list, index, value);
    if (is_float(list.type) && isnan(value.real)) {
        at(list, index)[0] = (uint8_t)random_bits() | (list.type == GPUC_BF16 ? 0x81 : 0);
        at(list, index)[list.size - 1] |= random_bits() & 0x80;
    }
}

/* Rises or falls with noise, so that a running min or max keeps changing to the end. */
static void put_drift(elements list)
{
    const int64_t slope = one_in(2) ? 1 : -1;
    const int64_t start = -slope * (int64_t)pick(list.count + 1);
    for (uint64_t i = 0; i < list.count; i++) {
        const int64_t noise = (int64_t)(random_bits() & 7);
        put(list, i, number_of_int(list.type, start + slope * (int64_t)i + noise));
    }
}

static void put_specials(elements list)
{
    const number two[] = {special_number(list.type), special_number(list.type)};
    const uint64_t mixed = pick(2);
    for (uint64_t i = 0; i < list.count; i++)
        put_input(list, i, two[random_bits() & mixed]);
}

/* Zeros of one sign or both; for floats, sometimes denormals. */
static void put_tiny(elements list)
{
    const uint8_t magnitudes = one_in(3) ? 0xff : 0;
    const uint8_t negative = one_in(2) ? 0x80 : 0;
    for (uint64_t i = 0; i < list.count; i++) {
        const uint64_t bits = random_bits();
        memset(at(list, i), 0, list.size);
        at(list, i)[0] = (uint8_t)(bits >> 8) & magnitudes;
        at(list, i)[list.size - 1] |= negative | (bits & 0x80);
    }
}

void generate_terms(gpuc_view view)
{
    const elements list = mirror(view);
    /* Long views are few, so they get the patterns in which every element counts. */
    const uint64_t pattern = pick(list.count < 1000 ? 8 : 6);
    if (pattern == 7) {
        put_tiny(list);
    } else if (pattern == 6) {
        put_specials(list);
    } else if (pattern == 5 || (pattern == 4 && !is_float(list.type))) {
        put_drift(list);
    } else {
        for (uint64_t i = 0; i < list.count; i++)
            put(list, i, ordinary_number(list.type));
    }
    if (list.count && one_in(5))
        put_input(list, list.count - 1 - pick(list.count / 2 + 1), special_number(list.type));
}

/* Odd, or close to 1 in size, so that a long product neither vanishes nor overflows. */
static number factor(gpuc_type type)
{
    const uint64_t bits = random_bits();
    const double size = 1 + (double)(int64_t)bits * 0x1p-70;
    return is_float(type) ? (number){.real = bits & 1 ? size : -size} : (number){bits | 1};
}

void generate_terms_for(gpuc_view view, gpuc_operator op)
{
    const elements list = mirror(view);
    if (op < GPUC_PRODUCT || op > GPUC_OR || (list.count < 1000 && one_in(3))) {
        generate_terms(view);
        return;
    }
    const uint64_t weakest = op == GPUC_AND ? UINT64_MAX : 0, bits = 8 * list.size;
    for (uint64_t i = 0; i < list.count; i++)
        put(list, i, op == GPUC_PRODUCT ? factor(list.type) : (number){weakest});
    for (uint64_t left = op == GPUC_PRODUCT || !list.count ? 0 : bits / 2; left; left--)
        put(list, pick(list.count), (number){weakest ^ UINT64_C(1) << pick(bits)});
}

void generate_flags(gpuc_view view)
{
    static const uint64_t in_1024[] = {0, 1, 100, 512, 512, 512, 1023, 1024};
    const elements list = mirror(view);
    const uint64_t density = PICK_FROM(in_1024);
    for (uint64_t i = 0; i < list.count; i++) {
        const uint64_t bits = random_bits();
        const uint64_t one_bit = UINT64_C(1) << (bits >> 10 & (8 * list.size - 1));
        const uint64_t flag = bits >> 62 ? one_bit : UINT64_MAX;
        put(list, i, (number){(bits & 1023) < density ? flag : 0});
    }
}

/* Starts a run: with a special number, any other element, or one bit away from the run before. */
static void start_run(elements list, uint64_t index)
{
    const uint64_t choice = pick(4), bit = pick(8 * list.size);
    if (choice == 0 && index) {
        move(list, index, list, index - 1);
        at(list, index)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    } else if (!is_struct(list.type)) {
        put_input(list, index,
                  choice == 1 ? special_number(list.type) : ordinary_number(list.type));
    }
}

void generate_runs(gpuc_view view)
{
    static const uint64_t longest_runs[] = {1, 2, 2, 4, 64, 3000, 40000, UINT32_MAX};
    const elements list = mirror(view);
    const uint64_t longest = PICK_FROM(longest_runs);
    for (uint64_t i = 0, left = 0; i < list.count; i++, left--) {
        if (!left) {
            left = 1 + pick(longest);
            start_run(list, i);
            continue;
        }
        move(list, i, list, i - 1);
        /* The zeros are equal, and a run must keep the bits of its first. */
        if (is_float(list.type) && !at(list, i)[0] && get(list, i).real == 0)
            at(list, i)[list.size - 1] = random_bits() & 0x80;
    }
}

void generate_bordering_runs(gpuc_view view)
{
    const elements list = mirror(view);
    for (uint64_t i = 0, key = 0, end = 4096; i < list.count; i++) {
        while (i >= end) {
            key++;
            end = one_in(4) ? i + 1 : (i / 1024 + pick(6)) * 1024 + 1023 + pick(3);
        }
        put(list, i, (number){key});
    }
}

const char *key_pattern_name(key_pattern pattern)
{
    static const char *const names[] = {"uniform",    "skewed", "sorted",        "reversed",
                                        "few-valued", "narrow", "nearly sorted", "ordinary"};
    return names[pattern];
}

static void put_few_values(elements list)
{
    static const uint64_t kinds[] = {1, 2, 3, 5, 12, 16, 24, 300};
    const uint64_t few = PICK_FROM(kinds);
    for (uint64_t i = 0; i < list.count; i++) {
        if (i >= few)
            move(list, i, list, pick(few));
        else if (few < 300 && one_in(2))
            put_input(list, i, special_number(list.type));
    }
    /* Strays, which a sample misses. */
    for (uint64_t left = list.count && one_in(2) ? 1 + pick(30) : 0; left; left--)
        put_input(list, pick(list.count), ordinary_number(list.type));
}

static void put_key_bits(elements list, key_pattern pattern)
{
    const uint64_t base = random_bits();
    const uint64_t window = ((UINT64_C(2) << pick(20)) - 1) << pick(8 * list.size);
    for (uint64_t i = 0; i < list.count; i++) {
        uint64_t bits = random_bits();
        for (int round = 0; pattern == SKEWED && round < 3; round++)
            bits &= random_bits();
        bits = pattern == NARROW ? base ^ (bits & window) : bits;
        move_bytes(at(list, i), &bits, list.size);
    }
}

void generate_keys(gpuc_view view, key_pattern pattern)
{
    const elements list = counted_mirror(view);
    put_key_bits(list, pattern);
    if (pattern == FEW_VALUED)
        put_few_values(list);
    for (uint64_t i = 0; pattern == ORDINARY && i < list.count; i++)
        put_input(list, i, one_in(16) ? special_number(list.type) : ordinary_number(list.type));
    if (pattern == SORTED || pattern == REVERSED || pattern == NEARLY_SORTED)
        sort_elements(list, pattern == REVERSED || (pattern == NEARLY_SORTED && one_in(2)));
    for (uint64_t left = pattern == NEARLY_SORTED && list.count ? 1 + pick(3) : 0; left; left--)
        move(list, one_in(2) ? list.count - 1 : pick(list.count), list, pick(list.count));
}
