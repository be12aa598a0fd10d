/* ---- The lines before an edge list's first edge ---- */
#pragma once

#include "syntax.h"

enum { GPUC__MOST_TITLES = 32 };

/* A line that is neither a comment nor an edge. */
typedef struct gpuc__title {
    uint64_t line;
    int words, numbers;
    gpuc__excerpt excerpt;
} gpuc__title;

/* A line that names the source's and the target's columns. */
typedef struct gpuc__header {
    uint64_t line; /* 0 when there is none */
    bool in_comment, guessed;
    char separator;
    int fields, ends[2];
    int weight; /* the column that is named as one; or -1 */
    int other;  /* the first whose name says nothing against its being one; or -1 */
} gpuc__header;

typedef struct gpuc__preamble {
    gpuc__header header;
    gpuc__title titles[GPUC__MOST_TITLES];
    int title_count;
} gpuc__preamble;

/* Takes the next line, whatever it is. When it is the first edge, this fills in the syntax. */
GPUC__SHARED gpuc_status gpuc__take_preamble(gpuc__preamble *preamble, gpuc__syntax *syntax,
                                             gpuc__place *place, gpuc__field line);

/* Refuses a file that has titles and no edges. */
GPUC__SHARED gpuc_status gpuc__end_preamble(const gpuc__preamble *preamble, gpuc__place *place);
