#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Makes room for `size` more bytes and the zero after them. */
static bool reserve(gpu_text *text, size_t size)
{
    if (text->status)
        return false;
    if (size < text->capacity - text->size)
        return true;
    const size_t capacity = 2 * (text->size + size) + 1024;
    char *bytes = text->host->allocate(text->host, capacity);
    if (!bytes) {
        text->status = GPUC_ERROR_MEMORY;
        return false;
    }
    if (text->bytes) {
        memcpy(bytes, text->bytes, text->size);
        text->host->free(text->host, text->bytes);
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void gpu_text_append(gpu_text *text, const void *bytes, size_t size)
{
    if (!reserve(text, size))
        return;
    if (bytes)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = 0;
}

void gpu_text_write(void *text, const char *string)
{
    gpu_text_append(text, string, strlen(string));
}

void gpu_text_print(gpu_text *text, const char *format, ...)
{
    va_list measured, printed;
    va_start(measured, format);
    va_copy(printed, measured);
    /* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): mistaken when it is given several files */
    const int size = vsnprintf(NULL, 0, format, measured);
    if (size >= 0 && reserve(text, (size_t)size))
        text->size +=
            (size_t)vsnprintf(text->bytes + text->size, (size_t)size + 1, format, printed);
    /* NOLINTEND(clang-analyzer-valist.Uninitialized) */
    va_end(printed);
    va_end(measured);
}

void gpu_text_free(gpu_text *text)
{
    if (text->bytes)
        text->host->free(text->host, text->bytes);
    *text = (gpu_text){.host = text->host};
}

uint64_t gpu_hash(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
