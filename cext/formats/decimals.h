/* Conversions between float32 and decimal text: correctly rounded, and the same in any locale.
 *
 * A double carries 29 more bits than a float, so plain double arithmetic settles nearly every
 * case. The few that land too near a rounding boundary go to strtof. */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* print_float keeps at most 15 bytes, as in -0.000123456789, but may write this many. */
#define PRINT_ROOM 20
#define MAX_POWER 48

static const double POWERS_OF_TEN[2 * MAX_POWER + 1] = {
    1e-48, 1e-47, 1e-46, 1e-45, 1e-44, 1e-43, 1e-42, 1e-41, 1e-40, 1e-39, 1e-38, 1e-37, 1e-36,
    1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28, 1e-27, 1e-26, 1e-25, 1e-24, 1e-23,
    1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9,
    1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8,
    1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24,
    1e25, 1e26, 1e27, 1e28, 1e29, 1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38, 1e39, 1e40,
    1e41, 1e42, 1e43, 1e44, 1e45, 1e46, 1e47, 1e48,
};

static inline double power_of_ten(int exponent) { return POWERS_OF_TEN[exponent + MAX_POWER]; }

static inline int is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

/* The digits between `at` and `end`, less any point, times 10^exponent. */
static float round_exactly(const uint8_t *at, const uint8_t *end, int64_t exponent)
{
    /* No boundary between floats has more than 113 digits, so later ones can only break a tie. */
    enum { KEPT = 120 };
    char spelled[KEPT + 32] = "0";
    int size = 1, inexact = 0;
    for (; at < end; at++) {
        if (*at == '.' || (size == 1 && *at == '0'))
            continue;
        if (size < KEPT)
            spelled[size++] = *at;
        else
            inexact |= *at != '0', exponent++;
    }
    snprintf(spelled + size, sizeof spelled - size, "%de%lld", inexact, (long long)exponent - 1);
    return strtof(spelled, NULL);
}

/* Append a run of digits to `number`, which wraps around if there are too many. */
static inline const uint8_t *read_digits(const uint8_t *at, const uint8_t *end, uint64_t *number)
{
    for (; at < end && is_digit(*at); at++)
        *number = *number * 10 + (*at - '0');
    return at;
}

/* Read a number such as -1.5e-3 and return its end, or NULL. One too large gives infinity. */
static inline const uint8_t *parse_float(const uint8_t *at, const uint8_t *end, float *value)
{
    if (at == end)
        return NULL;
    uint32_t negative = *at == '-';
    const uint8_t *first = at + (negative | (*at == '+'));
    uint64_t digits = 0;
    at = read_digits(first, end, &digits);
    int64_t count = at - first, exponent = 0;
    if (at < end && *at == '.') {
        const uint8_t *fraction = at + 1;
        at = read_digits(fraction, end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (!count)
        return NULL;
    const uint8_t *last = at;
    if (at < end && (*at | 0x20) == 'e') {
        int sign = ++at < end && *at == '-' ? -1 : 1;
        at += at < end && (*at == '-' || *at == '+');
        if (at == end || !is_digit(*at))
            return NULL;
        int64_t power = 0;
        for (; at < end && is_digit(*at); at++)
            power = power < INT32_MAX ? power * 10 + (*at - '0') : power;
        exponent += sign * power;
    }
    for (const uint8_t *lead = first; count > 19 && (*lead == '0' || *lead == '.'); lead++)
        count -= *lead == '0';

    /* From 1e-37 up, floats have all 24 bits, and a tie is a one followed by 28 zeros. */
    int settled = count <= 19 && exponent >= -37 && exponent <= MAX_POWER;
    double close = settled ? (double)digits * power_of_ten((int)exponent) : 0;
    uint64_t bits;
    memcpy(&bits, &close, 8);
    settled &= (bits & 0x1FFFFFFF) - (0x10000000 - 4) > 8;
    float size = settled ? (float)close : round_exactly(first, last, exponent);
    uint32_t result;
    memcpy(&result, &size, 4);
    result |= negative << 31;
    memcpy(value, &result, 4);
    return at;
}

static int reads_back(int64_t digits, int exponent, float value)
{
    char spelled[32];
    snprintf(spelled, sizeof spelled, "%llde%d", (long long)digits, exponent);
    return strtof(spelled, NULL) == value;
}

/* The decimal digits x 10^exponent nearest to a positive `value`, among the shortest that read
 * back as it. The exponent is first chosen so that one to ten integers read back; a multiple of ten
 * among them is then the only one, and the shortest. */
static inline uint32_t shortest_digits(float value, int *exponent)
{
    uint32_t bits;
    memcpy(&bits, &value, 4);
    int step_log2 = (bits >> 23 ? (int)(bits >> 23) : 1) - 150;
    int lopsided = !(bits & 0x7FFFFF) && bits >> 23 > 1; /* The step below is half as long. */
    /* floor(log10(width)): the constants are log10(2) and log10(4/3), times 2^22. */
    *exponent = (step_log2 * 1262611 - lopsided * 524031) >> 22;

    uint64_t half_step_bits = (uint64_t)(1023 + step_log2 - 1) << 52;
    double above, scale = power_of_ten(-*exponent), middle = value * scale;
    memcpy(&above, &half_step_bits, 8);
    above *= scale;
    double below = lopsided ? above / 2 : above, doubt = 1e-6;
    int32_t low = (int32_t)(middle - below + doubt) + 1, high = (int32_t)(middle + above - doubt);
    if (low - 1 > middle - below - doubt)
        low -= reads_back(low - 1, *exponent, value);
    if (high + 1 < middle + above + doubt)
        high += reads_back(high + 1, *exponent, value);

    int32_t nearest = (int32_t)(middle + 0x1p52 - 0x1p52), tens = (uint32_t)high / 10;
    nearest += nearest < low;
    /* Either way is as likely, so a branch here would cost more than all the rest. */
    int shorter = 10 * tens >= low;
    uint32_t digits = nearest + ((tens - nearest) & -shorter);
    for (*exponent += shorter; digits % 10 == 0; digits /= 10)
        ++*exponent;
    return digits;
}

static char FOUR_DIGITS[10000][4];

__attribute__((constructor)) static void spell_four_digits(void)
{
    for (int number = 0; number < 10000; number++)
        for (int place = 3, rest = number; place >= 0; place--, rest /= 10)
            FOUR_DIGITS[number][place] = '0' + rest % 10;
}

/* Print a finite number in the fewest digits that read back as it, and return the end. */
static inline char *print_float(char *out, float value)
{
    *out = '-';
    out += signbit(value) != 0;
    value = fabsf(value);
    int exponent = 0;
    uint32_t digits = value ? shortest_digits(value, &exponent) : 0;
    if (value && (value < 1e-4f || value >= 1e6f)) {
        int size = sprintf(out + 1, "%u", digits);
        out[0] = out[1], out[1] = '.';
        out += size + (size > 1);
        return out + sprintf(out, "e%+03d", exponent + size - 1);
    }
    /* From 1e-4 up, twelve places are enough. */
    uint32_t whole = (uint32_t)value;
    uint64_t fraction = digits * (int64_t)power_of_ten(12 + exponent) - whole * 1000000000000;
    *out = '0' + whole;
    out += whole < 10 ? 1 : sprintf(out, "%u", whole);
    *out++ = '.';
    uint32_t last_eight = fraction % 100000000;
    memcpy(out, FOUR_DIGITS[fraction / 100000000], 4);
    memcpy(out + 4, FOUR_DIGITS[last_eight / 10000], 4);
    memcpy(out + 8, FOUR_DIGITS[last_eight % 10000], 4);
    return out + (exponent < 0 ? -exponent : 1);
}
