/* The set of live handles, which tells a good one without following the pointer. */
#include "driver.h"

enum { BUCKET_BITS = 14 };

static handle *buckets[1 << BUCKET_BITS];

static handle **bucket_of(const void *object)
{
    return &buckets[(uintptr_t)object * 0x9E3779B97F4A7C15u >> (64 - BUCKET_BITS)];
}

void *handle_create(size_t bytes, handle_kind kind, CUcontext context)
{
    handle *object = allocate(bytes);
    *object = (handle){*bucket_of(object), kind, context};
    *bucket_of(object) = object;
    driver.totals.live_objects += kind < HANDLE_FUNCTION;
    return object;
}

void handle_destroy(handle *object)
{
    handle **link = bucket_of(object);
    while (*link != object)
        link = &(*link)->next;
    *link = object->next;
    driver.totals.live_objects -= object->kind < HANDLE_FUNCTION;
    free(object);
}

bool is_live(const void *object, handle_kind kind)
{
    const handle *each = *bucket_of(object);
    while (each && each != object)
        each = each->next;
    return each && each->kind == kind;
}

void *any_handle_of(CUcontext context, handle_kind kind)
{
    for (size_t i = 0; i < COUNT_OF(buckets); i++)
        for (handle *each = buckets[i]; each; each = each->next)
            if (each->context == context && each->kind == kind)
                return each;
    return NULL;
}
