#include "attribute.h"

#include "../base/host.h"
#include "cuda_attributes.h"

static const char *const gpuc__special_attributes[] = {"NAME", "TOTAL_MEMORY", "DRIVER_VERSION",
                                                       "COMPUTE_CAPABILITY", NULL};

GPUC__SHARED int gpuc__attribute_number(const char *name)
{
    int64_t number;
    if (gpuc__parse_integer(name, &number))
        return number > 0 && number <= INT32_MAX ? (int)number : 0;
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__cuda_attributes); i++)
        if (!strcmp(name, gpuc__cuda_attributes[i].name))
            return gpuc__cuda_attributes[i].number;
    return 0;
}

GPUC__SHARED void gpuc__attribute_spell(char spelling[GPUC__NAME_SIZE], const char *name)
{
    static const char prefix[] = "CU_DEVICE_ATTRIBUTE_";
    char capitals[sizeof prefix + GPUC__NAME_SIZE] = "";
    size_t length = strlen(name);
    name = gpuc__trim(name, &length);
    gpuc__capitals(capitals, gpuc__min(length + 1, sizeof capitals), name);
    const size_t skipped = strncmp(capitals, prefix, sizeof prefix - 1) ? 0 : sizeof prefix - 1;
    gpuc__capitals(spelling, GPUC__NAME_SIZE, capitals + skipped);

    const int number = gpuc__attribute_number(spelling);
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__cuda_attributes); i++) {
        if (gpuc__cuda_attributes[i].number == number) {
            strcpy(spelling, gpuc__cuda_attributes[i].name);
            break;
        }
    }
}

static bool gpuc__attribute_listed(const char *name, const char *const *list)
{
    while (list && *list && strcmp(name, *list) != 0)
        list++;
    return list && *list;
}

GPUC__SHARED bool gpuc__attribute_known(const char *name, const char *const *own)
{
    return gpuc__attribute_number(name) || gpuc__attribute_listed(name, gpuc__special_attributes) ||
           gpuc__attribute_listed(name, own);
}

/* Counts through the driver's own names, the special ones and CUDA's, and gives NULL after them. */
static const char *gpuc__attribute_at(const char *const *own, size_t index)
{
    for (; own && *own; own++)
        if (!index--)
            return *own;
    for (const char *const *special = gpuc__special_attributes; *special; special++)
        if (!index--)
            return *special;
    return index < GPUC__LENGTH(gpuc__cuda_attributes) ? gpuc__cuda_attributes[index].name : NULL;
}

GPUC__SHARED void gpuc__attribute_guess(gpuc__guess *guess, const char *const *own)
{
    for (size_t i = 0; gpuc__attribute_at(own, i); i++)
        gpuc__guess_offer(guess, gpuc__attribute_at(own, i));
}

static gpuc_status gpuc__attribute_plain(const gpuc__answerer *answerer, const char *name,
                                         gpuc_attribute *value)
{
    gpuc_status status = GPUC_ERROR_NOT_FOUND;
    memset(value, 0, sizeof *value);
    if (answerer->device_table && answerer->device_table->attribute)
        status = answerer->device_table->attribute(answerer->device, name, value);
    if (status == GPUC_ERROR_NOT_FOUND)
        status =
            answerer->driver_table->attribute(answerer->driver, answerer->ordinal, name, value);
    if (value->is_number && !value->text[0])
        snprintf(value->text, sizeof value->text, "%" PRId64, value->number);
    value->text[sizeof value->text - 1] = 0;
    return status;
}

static gpuc_status gpuc__attribute_capability(const gpuc__answerer *answerer, gpuc_attribute *value)
{
    gpuc_attribute major, minor;
    GPUC__TRY(gpuc__attribute_plain(answerer, "COMPUTE_CAPABILITY_MAJOR", &major));
    GPUC__TRY(gpuc__attribute_plain(answerer, "COMPUTE_CAPABILITY_MINOR", &minor));
    memset(value, 0, sizeof *value);
    snprintf(value->text, sizeof value->text, "%" PRId64 ".%" PRId64, major.number, minor.number);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__attribute_ask(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value)
{
    const gpuc_status status = !strcmp(name, "COMPUTE_CAPABILITY")
                                   ? gpuc__attribute_capability(answerer, value)
                                   : gpuc__attribute_plain(answerer, name, value);
    if (status == GPUC_ERROR_NOT_FOUND)
        return gpuc__fail(status, "%s has no attribute %s", answerer->id, name);
    return status;
}

GPUC__SHARED gpuc_status gpuc__attribute_get(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value)
{
    char spelling[GPUC__NAME_SIZE];
    gpuc_attribute answer;
    gpuc__attribute_spell(spelling, name);
    const gpuc_status status = gpuc__attribute_ask(answerer, spelling, &answer);
    const char *const *own = answerer->driver_table->attribute_names;
    if (status == GPUC_ERROR_NOT_FOUND && !gpuc__attribute_known(spelling, own)) {
        gpuc__guess guess = gpuc__guess_begin(spelling);
        gpuc__attribute_guess(&guess, own);
        return gpuc__fail(status, "%s%s", gpuc_last_error(), guess.hint);
    }
    if (!status)
        *value = answer;
    return status;
}

GPUC__SHARED gpuc_status gpuc__attribute_list(const gpuc__answerer *answerer, gpuc__arena *arena,
                                              const char *const **names, size_t *count)
{
    const char *const *own = answerer->driver_table->attribute_names;
    size_t known = 0, found = 0;
    while (gpuc__attribute_at(own, known))
        known++;
    const char **list = GPUC__ARENA_NEW(arena, const char *, known + 1);
    if (!list)
        return GPUC_ERROR_MEMORY;
    for (size_t i = 0; i < known; i++) {
        const char *name = gpuc__attribute_at(own, i);
        char spelling[GPUC__NAME_SIZE];
        gpuc_attribute value;
        gpuc__attribute_spell(spelling, name);
        if (strcmp(spelling, name) != 0 || gpuc__attribute_listed(name, list))
            continue;
        const gpuc_status status = gpuc__attribute_ask(answerer, name, &value);
        if (!status)
            list[found++] = name;
        else if (status != GPUC_ERROR_NOT_FOUND)
            return status;
    }
    *names = list;
    *count = found;
    return GPUC_OK;
}
