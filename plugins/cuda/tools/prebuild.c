/* Usage: prebuild PREFIX
 *
 * Prints the CUDA source of one built-in module: every kernel whose name starts with PREFIX. It
 * finds them by planning sample tasks of every kind and type, so what is prebuilt is what the
 * planners ask for. In a default shape, only the rarer operators of a reduce or a scan need NVRTC.
 */
#include "../target.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct module {
    const char *prefix;
    gpu_target target;
    gpu_text names; /* of the kernels so far, each between spaces */
} module;

#define TYPE(name, value, text, c_type) name,
static const gpuc_type types[] = {GPUC_NUMBERS(TYPE)};
enum { TYPES = sizeof types / sizeof *types };

__attribute__((format(printf, 2, 3))) static gpuc_status fail(gpuc_status status,
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    fputc('\n', stderr);
    exit((int)status);
}

static void *allocate(const gpuc_host *host, size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        host->fail(GPUC_ERROR_MEMORY, "out of memory");
    return memory;
}

static void release(const gpuc_host *host, void *memory)
{
    (void)host;
    free(memory);
}

/* Kernels share a module's text, so each has a namespace and takes its macros away with it. */
static void print_kernel(module *out, const gpu_variant *variant)
{
    static const char define[] = "#define ";
    char name[GPU_NAME_SIZE], spaced[GPU_NAME_SIZE + 2];
    gpu_variant_name(variant, name);
    snprintf(spaced, sizeof spaced, " %s ", name);
    if (strncmp(name, out->prefix, strlen(out->prefix)) != 0 || strstr(out->names.bytes, spaced))
        return;
    gpu_text_write(&out->names, spaced);

    gpu_text source = {.host = out->target.host};
    gpu_variant_source(variant, &source);
    printf("namespace in_%s {\n%s}\n", name, source.bytes);
    for (const char *at = source.bytes; (at = strstr(at, define));) {
        at += strlen(define);
        printf("#undef %.*s\n", (int)strcspn(at, " (\n"), at);
    }
    gpu_text_free(&source);
}

static void print_planned(module *out, const gpuc_task *task)
{
    gpu_launches launches;
    gpu_list_launches(&out->target, &(gpuc_work){.task = task}, &launches);
    for (uint32_t i = 0; i < launches.variant_count; i++)
        print_kernel(out, &launches.variants[i]);
}

static void print_task(module *out, gpuc_kind kind, gpuc_operator op, uint64_t uses,
                       gpuc_type destination, gpuc_type source)
{
    /* Strided, since a dense copy would go to the driver. */
    const gpuc_task task = {
        .kind = kind,
        .op = op,
        .uses = uses,
        .count = 1 << 20,
        .operands = {[GPUC_DESTINATION] = {.start.offset = 1, .stride = 2, .type = destination},
                     [GPUC_SOURCE] = {.stride = 2, .type = source},
                     [GPUC_SECOND] = {.stride = 2, .type = source}}};
    print_planned(out, &task);
}

/* What serves halves too. Most of it takes its types at run time, and so has few variants. */
static void print_numbers(module *out, gpuc_type type)
{
    print_task(out, GPUC_CMD_SEQUENCE, GPUC_SUM, 0, type, 0);
    print_task(out, GPUC_CMD_SEQUENCE, GPUC_SUM, GPUC_USES_TABLE, type, 0);
    print_task(out, GPUC_CMD_RANDOM, GPUC_SUM, 0, type, 0);
    print_task(out, GPUC_CMD_CONVERT, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_CONVERT, GPUC_SUM, 0, GPUC_U8, type);
    print_task(out, GPUC_CMD_COMPUTE, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_COMPUTE, GPUC_LESS, 0, GPUC_U8, type);
    print_task(out, GPUC_CMD_UNIQUE, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_PARTITION, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_REDUCE, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_REDUCE, GPUC_ARGMIN, 0, GPUC_U64, type);
    print_task(out, GPUC_CMD_REDUCE_SEGMENTS, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_REDUCE_BY_KEY, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_SCAN_SEGMENTS, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_SCAN_SEGMENTS, GPUC_SUM, 0, type, GPUC_U8);
}

static void print_type(module *out, gpuc_type type)
{
    print_task(out, GPUC_CMD_FILL, GPUC_SUM, 0, type, 0);
    print_task(out, GPUC_CMD_COPY, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_SELECT, GPUC_SUM, 0, type, type);
    print_task(out, GPUC_CMD_SELECT, GPUC_SUM, GPUC_USES_INDICES, GPUC_U32, type);
    print_task(out, GPUC_CMD_SELECT, GPUC_SUM, GPUC_USES_INDICES, GPUC_U64, type);
    print_numbers(out, type);
    if (GPUC_TYPE_SIZE(type) < 4)
        return;
    for (gpuc_operator op = GPUC_SUM; op <= GPUC_MAX; op++)
        for (size_t i = 0; i < TYPES; i++)
            if (types[i] == type || GPUC_TYPE_SIZE(types[i]) < GPUC_TYPE_SIZE(type)) {
                print_task(out, GPUC_CMD_REDUCE, op, 0, type, types[i]);
                print_task(out, GPUC_CMD_SCAN, op, 0, type, types[i]);
            }
}

/* One kernel each serves every size that no number stands for. */
static void print_structs(module *out)
{
    const gpuc_operand structs = {.stride = 1, .type = GPUC_BYTES(12)};
    gpuc_task task = {.kind = GPUC_CMD_UNIQUE, .count = 1 << 20, .operands = {structs, structs}};
    print_planned(out, &task);
    task.kind = GPUC_CMD_SELECT;
    print_planned(out, &task);
    task.kind = GPUC_CMD_PARTITION;
    task.operands[GPUC_DESTINATION].start.offset = 12;
    print_planned(out, &task);
}

/* Keys of `key` with values or indices of `other`, in the commands that take both. */
static void print_keyed(module *out, gpuc_type key, gpuc_type other)
{
    const gpuc_operand keys = {.count = 1 << 20, .stride = 1, .type = key};
    const gpuc_operand others = {.count = 1 << 20, .stride = 1, .type = other};
    gpuc_task task = {.count = keys.count,
                      .value = {0, 1},
                      .operands = {keys, keys, others, [GPUC_SECOND_DESTINATION] = others}};
    for (task.kind = GPUC_CMD_SORT; task.kind <= GPUC_CMD_UPPER_BOUND; task.kind++)
        print_planned(out, &task);
    task.kind = GPUC_CMD_HISTOGRAM;
    task.uses = GPUC_USES_TABLE;
    print_planned(out, &task);
    task.kind = GPUC_CMD_SORT;
    task.operands[GPUC_TABLE] = others;
    print_planned(out, &task);
    task.kind = GPUC_CMD_LOWER_BOUND;
    print_planned(out, &task);
    print_task(out, GPUC_CMD_SORT, GPUC_SUM, 0, key, key);
    task.operands[GPUC_SOURCE].start.offset = task.operands[GPUC_SECOND].start.offset = 64;
    task.uses = 0;
    task.kind = GPUC_CMD_UNIQUE;
    print_planned(out, &task);
    task.kind = GPUC_CMD_RUN_LENGTHS;
    print_planned(out, &task);
    const gpuc_operand numbers = {.start.offset = 64, .stride = 1, .type = GPUC_U32};
    print_planned(out, &(gpuc_task){.kind = GPUC_CMD_REDUCE_BY_KEY,
                                    .count = keys.count,
                                    .operands = {numbers, numbers, [GPUC_THIRD] = keys}});
    task.kind = GPUC_CMD_MERGE;
    task.operands[GPUC_SECOND].type = GPUC_BYTES(16);
    print_planned(out, &task);
    task.operands[GPUC_SECOND].type = GPUC_BYTES(12);
    print_planned(out, &task);
}

static void print_sparse(module *out, gpuc_type type)
{
    const gpuc_operand numbers = {.count = 1 << 20, .stride = 1, .type = type};
    gpuc_task task = {.count = numbers.count, .operands = {numbers, numbers, numbers}};
    for (task.kind = GPUC_CMD_SPMV; task.kind <= GPUC_CMD_RANK; task.kind++)
        for (task.op = GPUC_SUM; task.op <= GPUC_MIN; task.op++) {
            task.step = task.kind == GPUC_CMD_INTERSECT ? task.count : 0;
            print_planned(out, &task);
        }
}

/* Sparse graphs move their flags and masks so. */
static void print_indexed_bytes(module *out)
{
    const gpuc_operand bytes = {.count = 1 << 20, .stride = 1, .type = GPUC_U8};
    const gpuc_operand indices = {.count = bytes.count, .stride = 1, .type = GPUC_U32};
    gpuc_task task = {.count = bytes.count, .operands = {bytes, bytes, indices}};
    for (task.kind = GPUC_CMD_GATHER; task.kind <= GPUC_CMD_SCATTER; task.kind++)
        print_planned(out, &task);
}

int main(int count, char **arguments)
{
    static const gpuc_host host = {.fail = fail, .allocate = allocate, .free = release};
    if (count != 2)
        fail(GPUC_ERROR_ARGUMENT, "usage: prebuild PREFIX");
    module out = {.prefix = arguments[1], .target = cuda_target(&host), .names = {.host = &host}};
    gpu_text_write(&out.names, "");
    for (size_t i = 0; i < TYPES; i++)
        print_type(&out, types[i]);
    print_numbers(&out, GPUC_F16);
    print_numbers(&out, GPUC_BF16);
    print_structs(&out);
    for (size_t i = 0; i < TYPES; i++)
        for (gpuc_type size = 4; size <= 8 && GPUC_TYPE_SIZE(types[i]) >= 4; size *= 2)
            print_keyed(&out, types[i], size << 8 | GPUC_UNSIGNED);
    print_sparse(&out, GPUC_F32);
    print_sparse(&out, GPUC_F64);
    print_indexed_bytes(&out);

    /* One more shape to choose from with no compiler, for the plain sums. */
    out.target.shapes.scan = (gpu_shape){256, 16};
    for (size_t i = 0; i < TYPES; i++)
        if (GPUC_TYPE_SIZE(types[i]) >= 4)
            print_task(&out, GPUC_CMD_SCAN, GPUC_SUM, 0, types[i], types[i]);

    if (out.names.size == 0)
        fail(GPUC_ERROR_ARGUMENT, "no kernel's name starts with %s", out.prefix);
    gpu_text_free(&out.names);
    return fflush(stdout) != 0;
}
