#include "lanewise.h"

GPUC__SHARED void gpuc__apply(const gpuc__run *run, const gpuc__formula *formula, char *out,
                              const char *left, const char *right, size_t count)
{
    const gpuc__lanewise *lanewise = formula->lanewise;
    const bool wide = run->cpu->width != GPUC_PORTABLE;
    const size_t rest = count % GPUC__LANEWISE_BLOCK, whole = count - rest;
    lanewise->loops[wide](out, left, right, whole / GPUC__LANEWISE_BLOCK, formula->constants);
    if (!rest)
        return;
    __attribute__((aligned(64))) char padded[3][GPUC__LANEWISE_BLOCK * 8];
    gpuc__clear(padded, 2 * sizeof padded[0]);
    memcpy(padded[0], left + whole * lanewise->in_size, rest * lanewise->in_size);
    memcpy(padded[1], right + whole * lanewise->in_size, rest * lanewise->in_size);
    lanewise->loops[wide](padded[2], padded[0], padded[1], 1, formula->constants);
    memcpy(out + whole * lanewise->out_size, padded[2], rest * lanewise->out_size);
}
