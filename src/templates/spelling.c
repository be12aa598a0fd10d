#include "spelling.h"

static bool gpuc__is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Text that is copied from a web page has these. */
static bool gpuc__is_no_break_space(const char *pair)
{
    return pair[0] == '\xc2' && pair[1] == '\xa0';
}

GPUC__SHARED const char *gpuc__trim(const char *text, size_t *length)
{
    const char *end = text + *length;
    while (text < end) {
        if (gpuc__is_space(*text))
            text++;
        else if (gpuc__is_space(end[-1]))
            end--;
        else if (end - text >= 2 && gpuc__is_no_break_space(text))
            text += 2;
        else if (end - text >= 2 && gpuc__is_no_break_space(end - 2))
            end -= 2;
        else
            break;
    }
    *length = (size_t)(end - text);
    return text;
}

static char gpuc__capital(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

GPUC__SHARED void gpuc__capitals(char *capitals, size_t size, const char *text)
{
    for (; size > 1 && *text; size--)
        *capitals++ = gpuc__capital(*text++);
    *capitals = 0;
}

GPUC__SHARED bool gpuc__same_word(const char *a, const char *b)
{
    while (*a && gpuc__capital(*a) == gpuc__capital(*b))
        a++, b++;
    return *a == *b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`,
 * of which only the first GPUC__NAME_SIZE - 1 letters count. */
static size_t gpuc__edit_distance(const char *a, const char *b)
{
    char x[GPUC__NAME_SIZE] = "", y[GPUC__NAME_SIZE] = "";
    gpuc__capitals(x, sizeof x, a);
    gpuc__capitals(y, sizeof y, b);
    const size_t rows = strlen(x), columns = strlen(y);
    uint8_t cost[GPUC__NAME_SIZE][GPUC__NAME_SIZE] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            uint64_t least = i + j;
            if (i && j)
                least = gpuc__min(gpuc__min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  (uint64_t)cost[i - 1][j - 1] + (x[i - 1] != y[j - 1]));
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1])
                least = gpuc__min(least, (uint64_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[rows][columns];
}

GPUC__SHARED gpuc__guess gpuc__guess_begin(const char *wrong)
{
    /* A name that differs in more than a third of its letters is no slip. */
    const gpuc__guess guess = {wrong, gpuc__max(strlen(wrong) / 3, 1) + 1, ""};
    return guess;
}

GPUC__SHARED void gpuc__guess_offer(gpuc__guess *guess, const char *name)
{
    const size_t distance = gpuc__edit_distance(guess->wrong, name);
    if (distance < guess->distance) {
        guess->distance = distance;
        snprintf(guess->hint, sizeof guess->hint, "; did you mean \"%.63s\"?", name);
    }
}
