/* What a device would do with a sample of each kind of command that a plugin may decline. */
#ifndef CLI_STAGING_H
#define CLI_STAGING_H

#include "cli.h"

enum { SAMPLE_COUNT = 34 };

typedef struct verdict {
    const char *command; /* "scan f64" */
    const char *outcome; /* "native", "staged" or "refused" */
    char reason[512];    /* empty when it is native */
} verdict;

/* Runs nothing, though the device may compile. */
gpuc_status judge_samples(gpuc_device *device, verdict verdicts[SAMPLE_COUNT]);

#endif
