/* ---- The names of device attributes, and asking a driver for one ---- */
#pragma once

#include "arena.h"
#include "spelling.h"

/* The one spelling that drivers are asked for: capitals, no prefix, and a name for a number or an
 * alias. A number that is newer than this header stays a number. */
GPUC__SHARED void gpuc__attribute_spell(char spelling[GPUC__NAME_SIZE], const char *name);

/* These four take that spelling. `own` is a driver's attribute_names, and may be NULL. */

/* CUDA's number, or 0 when CUDA has no such attribute. */
GPUC__SHARED int gpuc__attribute_number(const char *name);
GPUC__SHARED bool gpuc__attribute_known(const char *name, const char *const *own);
GPUC__SHARED void gpuc__attribute_guess(gpuc__guess *guess, const char *const *own);

/* Asks the open `device`, if there is one, and then the driver, and fills in the value's text. */
typedef struct gpuc__answerer {
    const char *id;
    const gpuc_driver_table *driver_table;
    void *driver;
    uint32_t ordinal;
    const gpuc_device_table *device_table;
    void *device;
} gpuc__answerer;

GPUC__SHARED gpuc_status gpuc__attribute_ask(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value);

/* The same for a name as a caller spells it. When it is misspelt, the message has a guess. */
GPUC__SHARED gpuc_status gpuc__attribute_get(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value);

/* The names that it answers to, each attribute once. */
GPUC__SHARED gpuc_status gpuc__attribute_list(const gpuc__answerer *answerer, gpuc__arena *arena,
                                              const char *const **names, size_t *count);
