#define _GNU_SOURCE 1
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SPARSE_FROM = 1 << 20 };

report_log reports;

static void *or_exit(void *memory)
{
    if (!memory || memory == MAP_FAILED) {
        fputs("simulated driver: the host is out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t bytes)
{
    return or_exit(calloc(1, bytes ? bytes : 1));
}

void *duplicate(const void *source, size_t bytes)
{
    void *copy = allocate(bytes + 1); /* so that a piece of text comes out terminated */
    return bytes ? memcpy(copy, source, bytes) : copy;
}

void *enlarge(void *items, size_t *capacity, size_t item_bytes)
{
    *capacity = *capacity ? *capacity * 2 : 4;
    return or_exit(realloc(items, *capacity * item_bytes));
}

void *sparse_allocate(size_t bytes)
{
    if (bytes < SPARSE_FROM)
        return allocate(bytes);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return or_exit(mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
}

void sparse_free(void *memory, size_t bytes)
{
    if (bytes < SPARSE_FROM)
        free(memory);
    else if (memory)
        munmap(memory, bytes);
}

void sparse_zero(uint8_t *memory, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t head = round_up((uintptr_t)memory, page) - (uintptr_t)memory;
    size_t whole = bytes < SPARSE_FROM ? 0 : (bytes - head) / page * page;
    if (!whole || madvise(memory + head, whole, MADV_DONTNEED)) {
        memset(memory, 0, bytes);
        return;
    }
    memset(memory, 0, head);
    memset(memory + head + whole, 0, bytes - head - whole);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reports.last, sizeof reports.last, format, arguments);
    va_end(arguments);
    reports.count++;
    if (!reports.quiet)
        fprintf(stderr, "simulated driver: %s\n", reports.last);
}
