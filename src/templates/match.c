#include "match.h"

#include <fnmatch.h>

static bool gpuc__is_capability(const gpuc__condition *condition)
{
    return !strcmp(condition->attribute, "COMPUTE_CAPABILITY");
}

/* "8.6" becomes 8006, and "9" 9000, so that they compare as major, then minor. */
static bool gpuc__parse_capability(const char *text, int64_t *number)
{
    static const char digits[] = "0123456789";
    const size_t major = strspn(text, digits);
    const char *rest = text + major + (text[major] == '.');
    const size_t minor = strspn(rest, digits);
    if (major < 1 || major > 3 || minor > 3 || rest[minor] || (!minor && text[major]))
        return false;
    *number = strtoll(text, NULL, 10) * 1000 + strtoll(rest, NULL, 10);
    /* A bare "75" is sm_75's number. Read as 75.0, it would shut out every card in silence. */
    return minor || *number < 30000;
}

static bool gpuc__parse_bound(const gpuc__condition *condition, const char *text, int64_t *number)
{
    return gpuc__is_capability(condition) ? gpuc__parse_capability(text, number)
                                          : gpuc__parse_integer(text, number);
}

static gpuc_status gpuc__condition_bound(const gpuc__condition *condition, const char *key,
                                         const char *text, int64_t *number)
{
    if (!text || gpuc__parse_bound(condition, text, number))
        return GPUC_OK;
    return gpuc__fail(GPUC_ERROR_FILE, "%s: %s=\"%s\" must be %s for %s", condition->origin, key,
                      text,
                      gpuc__is_capability(condition) ? "a major and a minor version, such as 7.5,"
                                                     : "a whole decimal number",
                      condition->attribute);
}

GPUC__SHARED gpuc_status gpuc__condition_prepare(gpuc__condition *condition)
{
    const char *origin = condition->origin, *attribute = condition->attribute;
    const bool range = condition->min || condition->max;
    if (!!condition->equals + !!condition->glob + range != 1)
        return gpuc__fail(
            GPUC_ERROR_FILE,
            "%s: <match> needs exactly one of equals, glob, or a range of min and max", origin);
    if (range && !strcmp(attribute, "NAME"))
        return gpuc__fail(GPUC_ERROR_FILE,
                          "%s: NAME is text, so it takes equals or glob, not min or max", origin);
    condition->least = INT64_MIN;
    condition->most = INT64_MAX;
    GPUC__TRY(gpuc__condition_bound(condition, "min", condition->min, &condition->least));
    GPUC__TRY(gpuc__condition_bound(condition, "max", condition->max, &condition->most));
    if (condition->least > condition->most)
        return gpuc__fail(GPUC_ERROR_FILE,
                          "%s: min=\"%s\" is above max=\"%s\", so nothing can match", origin,
                          condition->min, condition->max);
    int64_t unused;
    if (gpuc__attribute_number(attribute) || gpuc__is_capability(condition) ||
        !strcmp(attribute, "TOTAL_MEMORY"))
        return gpuc__condition_bound(condition, "equals", condition->equals, &unused);
    return GPUC_OK;
}

static bool gpuc__condition_holds(const gpuc__condition *condition, const gpuc_attribute *value)
{
    if (condition->glob) {
        char pattern[GPUC__MAX_VALUE + 1], text[sizeof value->text];
        gpuc__capitals(pattern, sizeof pattern, condition->glob);
        gpuc__capitals(text, sizeof text, value->text);
        return !fnmatch(pattern, text, 0);
    }
    int64_t number = value->number, wanted;
    const bool is_number = gpuc__is_capability(condition)
                               ? gpuc__parse_capability(value->text, &number)
                               : value->is_number != 0;
    if (!condition->equals)
        return is_number && condition->least <= number && number <= condition->most;
    if (is_number && gpuc__parse_bound(condition, condition->equals, &wanted))
        return number == wanted;
    return gpuc__same_word(condition->equals, value->text);
}

static void gpuc__condition_describe(const gpuc__condition *condition, const gpuc_attribute *value,
                                     bool holds, gpuc__text *why)
{
    const char *quote = value->is_number || gpuc__is_capability(condition) ? "" : "\"";
    gpuc__text_add(why, "%s is %s%s%s", condition->attribute, quote, value->text, quote);
    const char *link = holds ? ", which is" : ", not";
    if (condition->glob)
        gpuc__text_add(why, "%s like \"%s\"", link, condition->glob);
    else if (condition->min && condition->max)
        gpuc__text_add(why, "%s from %s to %s", link, condition->min, condition->max);
    else if (condition->min)
        gpuc__text_add(why, "%s at least %s", link, condition->min);
    else if (condition->max)
        gpuc__text_add(why, "%s at most %s", link, condition->max);
    else if (!holds)
        gpuc__text_add(why, ", not %s%s%s", quote, condition->equals, quote);
}

/* Gives the first condition that fails, root first, or NULL. An attribute that the device cannot
 * give fails its condition, and leaves the status in `asked`. */
static const gpuc__condition *gpuc__first_failure(const gpuc__declaration *declaration,
                                                  const gpuc__answerer *device,
                                                  gpuc_attribute *value, gpuc_status *asked)
{
    for (size_t level = declaration->chain_length; level--;) {
        const gpuc__declaration *link = declaration->chain[level];
        for (size_t i = 0; i < link->condition_count; i++) {
            *asked = gpuc__attribute_ask(device, link->conditions[i].attribute, value);
            if (*asked || !gpuc__condition_holds(&link->conditions[i], value))
                return &link->conditions[i];
        }
    }
    return NULL;
}

GPUC__SHARED gpuc_status gpuc__match(const gpuc__declaration *declaration,
                                     const gpuc__answerer *device, bool *fits, gpuc__text *why)
{
    gpuc_attribute value;
    gpuc_status asked = GPUC_OK;
    const gpuc__condition *failure = gpuc__first_failure(declaration, device, &value, &asked);
    if (asked && asked != GPUC_ERROR_NOT_FOUND)
        return asked;
    *fits = !failure;
    if (failure) {
        if (asked)
            gpuc__text_add(why, "%s", gpuc_last_error());
        else
            gpuc__condition_describe(failure, &value, false, why);
        gpuc__text_add(why, " (%s)", failure->origin);
        return GPUC_OK;
    }
    if (!declaration->condition_count)
        gpuc__text_add(why, "it has no conditions%s", declaration->extends ? " of its own" : "");
    for (size_t i = 0; why && i < declaration->condition_count; i++) {
        GPUC__TRY(gpuc__attribute_ask(device, declaration->conditions[i].attribute, &value));
        gpuc__text_add(why, "%s", i ? "; " : "");
        gpuc__condition_describe(&declaration->conditions[i], &value, true, why);
    }
    return GPUC_OK;
}
