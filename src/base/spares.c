#include "spares.h"

#include "system.h"

GPUC__SHARED void gpuc__spares_clear(gpuc__spares *spares)
{
    while (spares->count) {
        spares->count--;
        gpuc__unmap(spares->at[spares->count].memory, spares->at[spares->count].bytes);
    }
    spares->bytes = 0;
}

GPUC__SHARED void *gpuc__spares_map(gpuc__spares *spares, uint64_t bytes, bool zeroed)
{
    void *memory = NULL;
    pthread_mutex_lock(&spares->mutex);
    for (size_t i = spares->count; !memory && i--;) {
        if (spares->at[i].bytes != bytes)
            continue;
        memory = spares->at[i].memory;
        spares->at[i] = spares->at[--spares->count];
        spares->bytes -= bytes;
    }
    if (!memory)
        gpuc__spares_clear(spares);
    pthread_mutex_unlock(&spares->mutex);
    return !memory ? gpuc__map(bytes) : zeroed ? memset(memory, 0, bytes) : memory;
}

GPUC__SHARED void gpuc__spares_unmap(gpuc__spares *spares, void *memory, uint64_t bytes)
{
    pthread_mutex_lock(&spares->mutex);
    const bool kept = spares->count < GPUC__SPARES && spares->bytes + bytes <= GPUC__SPARE_BYTES;
    if (kept) {
        spares->at[spares->count].memory = memory;
        spares->at[spares->count++].bytes = bytes;
        spares->bytes += bytes;
    }
    pthread_mutex_unlock(&spares->mutex);
    if (!kept)
        gpuc__unmap(memory, bytes);
}
