/* One line on standard error that says how long work is going. It shows only on a terminal, and
 * only once the program has run for a second. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "cli.h"

void progress_start(void);
/* Call it before anything else is printed. */
void progress_clear(void);

/* `name` is the work's, and must last as long as it does. */
gpuc_sparse_progress rounds_progress(const char *name);
gpuc_file_progress reading_progress(void);
/* None if the results go to a terminal too, where they would be mixed with it. */
gpuc_file_progress writing_progress(const char *path);

#endif
