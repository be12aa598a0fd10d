/* ---- Conditions, and whether a device meets them ---- */
#pragma once

#include "attribute.h"
#include "template.h"

/* Checks that the condition's texts suit its attribute, and sets its numbers. */
GPUC__SHARED gpuc_status gpuc__condition_prepare(gpuc__condition *condition);

/* Tests the conditions of a template, with those that it inherits, or of an override. `why` may be
 * NULL. It gets the first condition that fails, or else the declaration's own, which all hold. */
GPUC__SHARED gpuc_status gpuc__match(const gpuc__declaration *declaration,
                                     const gpuc__answerer *device, bool *fits, gpuc__text *why);
