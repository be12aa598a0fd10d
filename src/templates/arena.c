#include "arena.h"

#include "spelling.h"

enum { GPUC__ARENA_BLOCK = 32 << 10, GPUC__ARENA_ALIGNMENT = 8 };

/* Its bytes follow it. */
typedef struct gpuc__arena_block {
    struct gpuc__arena_block *older;
    uint64_t used, size;
} gpuc__arena_block;

GPUC__SHARED void *gpuc__arena_take(gpuc__arena *arena, uint64_t size)
{
    gpuc__arena_block *block = arena->newest;
    if (!block || size > block->size - block->used) {
        const uint64_t room =
            gpuc__max(gpuc__extent(size, 1, GPUC__ARENA_ALIGNMENT), GPUC__ARENA_BLOCK);
        block =
            (gpuc__arena_block *)gpuc__allocate(arena->host, gpuc__extent(room, 1, sizeof *block));
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = room - room % GPUC__ARENA_ALIGNMENT;
        arena->newest = block;
    }
    char *memory = (char *)(block + 1) + block->used;
    block->used += gpuc__round_up(size, GPUC__ARENA_ALIGNMENT);
    return memory;
}

static GPUC__PRINTF(1, 0) size_t gpuc__printed_size(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    return length < 0 ? 1 : (size_t)length + 1;
}

GPUC__SHARED char *gpuc__arena_print(gpuc__arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = gpuc__printed_size(format, arguments);
    char *text = GPUC__ARENA_NEW(arena, char, size);
    if (text)
        vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

GPUC__SHARED char *gpuc__arena_trim(gpuc__arena *arena, const char *text, size_t length)
{
    text = gpuc__trim(text, &length);
    char *copy = GPUC__ARENA_NEW(arena, char, length + 1);
    return copy ? (char *)memcpy(copy, text, length) : NULL;
}

GPUC__SHARED void gpuc__arena_clear(gpuc__arena *arena)
{
    while (arena->newest) {
        gpuc__arena_block *block = arena->newest;
        arena->newest = block->older;
        gpuc__free(arena->host, block);
    }
}

GPUC__SHARED gpuc__text gpuc__text_begin(const gpuc_host *host)
{
    const gpuc__text text = {host, NULL, 0, 0, GPUC_OK};
    return text;
}

GPUC__SHARED void gpuc__text_add(gpuc__text *text, const char *format, ...)
{
    if (!text || text->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    const size_t size = gpuc__printed_size(format, arguments);
    text->status = gpuc__grow(text->host, &text->bytes, &text->capacity,
                              gpuc__max(text->length + size, 512), 1);
    if (!text->status) {
        vsnprintf(text->bytes + text->length, size, format, arguments);
        text->length += size - 1;
    }
    va_end(arguments);
}

GPUC__SHARED const char *gpuc__text_get(const gpuc__text *text)
{
    return text->bytes ? text->bytes : "";
}

GPUC__SHARED gpuc_status gpuc__text_end(gpuc__text *text)
{
    gpuc__free(text->host, text->bytes);
    text->bytes = NULL;
    if (text->status)
        return gpuc__fail(GPUC_ERROR_MEMORY, "cannot allocate host memory for some text");
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__text_fail(gpuc__text *text, gpuc_status status)
{
    gpuc__set_error(status, "%s", gpuc__text_get(text));
    return gpuc__text_end(text) ? GPUC_ERROR_MEMORY : status;
}
