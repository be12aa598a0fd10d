#include "decimal.h"

__extension__ typedef unsigned __int128 gpuc__product;

/* Each step keeps over 120 bits, so all of them together lose far less than the 64th. */
GPUC__SHARED GPUC__COLD void gpuc__powers_init(gpuc__powers *powers)
{
    uint64_t *const one = powers->leading - GPUC__LEAST_POWER;
    for (int step = -1; step <= 1; step += 2) {
        gpuc__product power = (gpuc__product)1 << 127;
        for (int i = 0; i >= GPUC__LEAST_POWER && i <= GPUC__GREATEST_POWER; i += step) {
            one[i] = (uint64_t)(power >> 64);
            power = step < 0 ? power / 5 : power / 8 * 5;
            power <<= __builtin_clzll((uint64_t)(power >> 64));
        }
    }
}

/* The exponent of the highest bit of 10^power. */
static inline int gpuc__log2_of_ten(int64_t power)
{
    return (int)(power * 217706 >> 16);
}

/* For a number of many digits: keeps the first that count, and returns how many it drops. */
static GPUC__COLD int64_t gpuc__cut_digits(gpuc__decimal *number, const char *end)
{
    int64_t dropped = 0;
    number->digits = 0;
    for (const char *at = number->start; at < end; at++) {
        if (*at == '.')
            continue;
        if (number->digits < gpuc__tens[GPUC__MOST_DIGITS - 1]) {
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
        } else {
            number->cut |= *at != '0';
            dropped++;
        }
    }
    return dropped;
}

GPUC__SHARED const char *gpuc__scan_decimal(const char *at, gpuc__decimal *number)
{
    const bool negative = *at == '-';
    const char *const start = at + (negative | (*at == '+'));
    uint64_t digits = 0;
    int64_t exponent = 0;
    at = gpuc__scan_digits(start, &digits);
    int64_t count = at - start;
    if (*at == '.') {
        const char *const fraction = at + 1;
        at = gpuc__scan_digits(fraction, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    *number = (gpuc__decimal){digits, exponent, negative, false, start};
    if (!count)
        return NULL;
    if (count > GPUC__MOST_DIGITS)
        number->exponent += gpuc__cut_digits(number, at);
    if ((*at | 0x21) != 'e') /* any of "dDeE" */
        return at;
    const bool down = at[1] == '-';
    at += 1 + (down | (at[1] == '+'));
    if (!gpuc__is_digit(*at))
        return NULL;
    for (exponent = 0; gpuc__is_digit(*at); at++)
        exponent = exponent < INT32_MAX ? exponent * 10 + (*at - '0') : exponent;
    number->exponent += down ? -exponent : exponent;
    return at;
}

/* The bits of the nearest float, from one multiplication whose result is low by less than `error`
 * of its last places. 0 when that leaves the rounding in doubt, or the float is not normal. */
static uint64_t gpuc__nearest_float(const gpuc__powers *powers, uint64_t digits, int64_t exponent,
                                    uint64_t error, gpuc_type type)
{
    if (exponent < GPUC__LEAST_POWER || exponent > GPUC__GREATEST_POWER)
        return 0;
    const int zeros = __builtin_clzll(digits), fraction = type == GPUC_F64 ? 52 : 23;
    const uint64_t power = powers->leading[exponent - GPUC__LEAST_POWER];
    const uint64_t high = (uint64_t)((gpuc__product)(digits << zeros) * power >> 64);
    const int top = (int)(high >> 63), spare = 62 + top - fraction;
    const uint64_t half = UINT64_C(1) << (spare - 1), rest = high & (2 * half - 1);
    const int bias = type == GPUC_F64 ? 1023 : 127;
    const int biased = gpuc__log2_of_ten(exponent) + 63 - zeros + top + bias;
    if (half - rest <= error || biased < 1 || biased > 2 * bias)
        return 0;
    /* The significand's leading bit, and any carry out of it, go into the exponent. */
    return ((uint64_t)(biased - 1) << fraction) + (high >> spare) + (rest > half);
}

/* The C library rounds exactly, and a number with no point in it is the same in every locale. A tie
 * has under 770 digits, so of the later ones it only matters whether all are zeros. */
static GPUC__COLD uint64_t gpuc__nearest_float_slowly(const gpuc__decimal *number, gpuc_type type)
{
    enum { KEPT = 800 };
    char text[KEPT + 32];
    int length = 0, points = 0;
    for (const char *at = number->start; gpuc__is_digit(*at) || (*at == '.' && !points++); at++) {
        if (*at == '.' || (*at == '0' && !length))
            continue;
        if (length < KEPT)
            text[length++] = *at;
        else if (*at != '0')
            text[KEPT - 1] = '1';
    }
    const int64_t exponent = number->exponent -
                             (int64_t)gpuc__max((uint64_t)length, GPUC__MOST_DIGITS) +
                             GPUC__MOST_DIGITS;
    snprintf(text + length, sizeof text - (size_t)length, "e%" PRId64, exponent);
    gpuc__number result = {0};
    if (type == GPUC_F64)
        result.f64 = strtod(text, NULL);
    else
        result.f32 = strtof(text, NULL);
    return result.u64;
}

/* The power and the product are each rounded down by under one place. Digits that were cut are
 * under one in 10^18, which is 19 places more. */
enum { GPUC__PRODUCT_ERROR = 3, GPUC__CUT_ERROR = 22 };

GPUC__SHARED uint64_t gpuc__decimal_to_float(const gpuc__powers *powers,
                                             const gpuc__decimal *number, gpuc_type type)
{
    const uint64_t sign = (uint64_t)number->negative << (type == GPUC_F64 ? 63 : 31);
    if (!number->digits)
        return sign;
    const uint64_t bits =
        gpuc__nearest_float(powers, number->digits, number->exponent,
                            number->cut ? GPUC__CUT_ERROR : GPUC__PRODUCT_ERROR, type);
    return sign | (bits ? bits : gpuc__nearest_float_slowly(number, type));
}

GPUC__SHARED bool gpuc__decimal_to_integer(const gpuc__decimal *number, int64_t *value)
{
    uint64_t size = number->digits;
    if (size && number->exponent) {
        const uint64_t places = (uint64_t)llabs(number->exponent);
        if (places > GPUC__MOST_DIGITS || (number->exponent < 0 && size % gpuc__tens[places]))
            return false;
        size = number->exponent < 0 ? size / gpuc__tens[places]
                                    : gpuc__extent(size, gpuc__tens[places], 0);
    }
    *value = (int64_t)(number->negative ? 0 - size : size);
    return !number->cut && size <= (uint64_t)INT64_MAX + number->negative;
}

/* The reverse of gpuc__eight_digits. It halves the number three times, in ever more lanes. */
static inline uint64_t gpuc__spell_eight(uint64_t value)
{
    const uint64_t fours = value / 10000 | value % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static char *gpuc__print_digits(char *out, uint64_t value)
{
    const uint64_t eight = gpuc__tens[8];
    uint64_t word = gpuc__spell_eight(value % eight);
    int zeros = 0;
    if (value >= eight)
        out = gpuc__print_digits(out, value / eight);
    else
        zeros = __builtin_ctzll(word | UINT64_C(1) << 56) / 8;
    word = word >> 8 * zeros | UINT64_C(0x3030303030303030);
    memcpy(out, &word, 8);
    return out + 8 - zeros;
}

/* Rounds a positive finite float to the fewest digits that it takes to read back, from the most
 * that every decimal keeps through a float up to the most that any float needs. */
static gpuc__decimal gpuc__float_to_decimal(const gpuc__powers *powers, uint64_t bits,
                                            gpuc_type type)
{
    const int fraction = gpuc__fraction_bits(type), biased = (int)(bits >> fraction);
    const uint64_t significand = bits - ((uint64_t)(biased - (biased != 0)) << fraction);
    const int zeros = __builtin_clzll(significand);
    const int highest = biased + !biased - (type == GPUC_F64 ? 1023 : 127) - fraction + 63 - zeros;
    /* With this power, the float becomes an integer of 18 or 19 digits. */
    const int scale = 17 - (highest * 78913 >> 18);
    const gpuc__product product =
        (gpuc__product)(significand << zeros) * powers->leading[scale - GPUC__LEAST_POWER];
    const uint64_t whole = (uint64_t)(product >> (126 - highest - gpuc__log2_of_ten(scale)));
    const int length = 18 + (whole >= gpuc__tens[18]), enough = type == GPUC_F64 ? 17 : 9;
    for (int count = type == GPUC_F64 ? 15 : 6;; count++) {
        const uint64_t unit = gpuc__tens[length - count];
        const gpuc__decimal number = {.digits = (whole + unit / 2) / unit,
                                      .exponent = length - count - scale};
        if (count == enough || bits == gpuc__nearest_float(powers, number.digits, number.exponent,
                                                           GPUC__PRODUCT_ERROR, type))
            return number;
    }
}

/* In the style of %g, but that whole numbers below 10^16 have no exponent. */
static char *gpuc__print_decimal(char *out, gpuc__decimal number)
{
    char digits[2 * GPUC__TEXT_SLACK];
    int length = (int)(gpuc__print_digits(digits, number.digits) - digits);
    const int magnitude = (int)number.exponent + length - 1;
    const bool plain = magnitude >= -4 && magnitude < 16;
    while (digits[length - 1] == '0')
        length--;
    memset(digits + length, '0', GPUC__TEXT_SLACK);
    if (plain && magnitude < 0) {
        memset(out, '0', 8);
        out[1] = '.';
        memcpy(out + 1 - magnitude, digits, 24);
        return out + 1 - magnitude + length;
    }
    const int point = plain ? magnitude + 1 : 1;
    memcpy(out, digits, 16);
    out[point] = '.';
    memcpy(out + point + 1, digits + point, 16);
    out += length > point ? length + 1 : point;
    if (plain)
        return out;
    *out++ = 'e';
    *out++ = magnitude < 0 ? '-' : '+';
    *out = '0';
    return gpuc__print_digits(out + (abs(magnitude) < 10), (uint64_t)abs(magnitude));
}

GPUC__SHARED char *gpuc__print_number(char *out, const gpuc__powers *powers, uint64_t bits,
                                      gpuc_type type)
{
    if (GPUC_TYPE_FAMILY(type) != GPUC_UNSIGNED && bits & gpuc__sign_bit(type)) {
        *out++ = '-';
        bits =
            gpuc__is_float(type) ? bits ^ gpuc__sign_bit(type) : (0 - bits) & gpuc__all_bits(type);
    }
    if (!gpuc__is_float(type) || !bits)
        return gpuc__print_digits(out, bits);
    if (bits < gpuc__infinity_bits(type))
        return gpuc__print_decimal(out, gpuc__float_to_decimal(powers, bits, type));
    memcpy(out, bits == gpuc__infinity_bits(type) ? "inf" : "nan", 4);
    return out + 3;
}
