#include "programs.h"

#include "disk_cache.h"
#include "function.h"

#include <stdatomic.h>
#include <string.h>

/* The places in a plan's state. */
enum { PLAN_DEFAULT_SHAPES, PLAN_KERNELS };
_Static_assert(PLAN_KERNELS + GPU_MOST_VARIANTS <= sizeof((gpuc_plan){0}.state) / sizeof(uint64_t),
               "a plan holds the kernel of each variant");

/* A function is known by its text, since its descriptor's address may be used again. */
typedef struct gpu_program {
    struct gpu_program *next;
    char name[GPU_NAME_SIZE];
    gpu_text function;
    void *kernel;
    bool prebuilt;
} gpu_program;

gpuc_status gpu_programs_open(gpu_programs *programs)
{
    const gpuc_status status = gpu_read_shapes(&programs->target);
    if (!status && pthread_mutex_init(&programs->building, NULL))
        return programs->target.host->fail(GPUC_ERROR_SYSTEM, "cannot create a mutex");
    return status;
}

static void free_program(const gpu_programs *programs, gpu_program *program)
{
    if (program->kernel && !program->prebuilt)
        programs->compiler->unload(programs->user, program->kernel);
    gpu_text_free(&program->function);
    programs->target.host->free(programs->target.host, program);
}

void gpu_programs_close(gpu_programs *programs)
{
    for (size_t i = 0; i < GPU_PROGRAM_BUCKETS; i++)
        for (gpu_program *program = programs->buckets[i], *next; program; program = next) {
            next = program->next;
            free_program(programs, program);
        }
    pthread_mutex_destroy(&programs->building);
}

/* Passes on a compiler's status, with its log as the message. Frees the log. */
static gpuc_status report(gpuc_status status, const gpu_variant *variant, gpu_text *log)
{
    const gpuc_function *user = gpu_variant_user(variant);
    const bool both = variant->function && variant->map;
    if (status == GPUC_ERROR_COMPILE)
        log->host->fail(status, "%s %s%s%s does not compile:\n%s", user ? "function" : "kernel",
                        user ? user->name : variant->kernel, both ? " with map " : "",
                        both ? variant->map->name : "",
                        log->bytes ? log->bytes : "the compiler gave no text");
    gpu_text_free(log);
    return status;
}

static gpuc_status compile(const gpu_compiler *compiler, void *user, const gpu_variant *variant,
                           const char *source, gpu_text *binary)
{
    gpu_text log = {.host = binary->host};
    const gpuc_status status = report(compiler->compile(user, source, binary, &log), variant, &log);
    return status ? status : binary->status;
}

static gpuc_status build_in_driver(const gpu_programs *programs, const gpu_variant *variant,
                                   gpu_program *program)
{
    gpu_text source = {.host = programs->target.host}, log = source;
    gpuc_status status = gpu_variant_source(variant, &source);
    if (!status)
        status = programs->compiler->build(programs->user, source.bytes, program->name,
                                           &program->kernel, &log);
    gpu_text_free(&source);
    return report(status, variant, &log);
}

/* Loads the variant from the disk cache, or else compiles it and stores it there. */
static gpuc_status build(const gpu_programs *programs, const gpu_variant *variant,
                         gpu_program *program)
{
    const gpuc_host *host = programs->target.host;
    const gpu_compiler *compiler = programs->compiler;
    gpu_text key = {.host = host}, binary = {.host = host};
    gpuc_status status = compiler->identify(programs->user, &key);
    const size_t identity_size = key.size;
    if (!status)
        status = gpu_variant_source(variant, &key);

    if (!status && (!gpu_cache_read(&key, &binary) ||
                    compiler->load(programs->user, &binary, program->name, &program->kernel))) {
        program->kernel = NULL;
        gpu_text_free(&binary);
        host->log(host, GPUC_LOG_INFO, "compiling %s%s%s", program->name,
                  gpu_variant_user(variant) ? " for function " : "",
                  gpu_variant_user(variant) ? gpu_variant_user(variant)->name : "");
        status = compile(compiler, programs->user, variant, key.bytes + identity_size, &binary);
        if (!status)
            status = compiler->load(programs->user, &binary, program->name, &program->kernel);
        if (!status)
            gpu_cache_write(&key, &binary);
    }
    gpu_text_free(&key);
    gpu_text_free(&binary);
    return status;
}

/* Steps through a text as long as the pieces match it, and leaves NULL if they do not. */
static void match_piece(void *user, const char *piece)
{
    const char **rest = user;
    const size_t length = strlen(piece);
    *rest = *rest && !strncmp(*rest, piece, length) ? *rest + length : NULL;
}

static gpu_program *find(const gpuc_host *host, gpu_program *program, const char *name,
                         const gpu_variant *variant)
{
    for (; program; program = program->next) {
        const char *rest = program->function.bytes;
        if (!strcmp(program->name, name) &&
            (!gpu_variant_user(variant) ||
             (!gpu_function_write(host, variant->function, variant->map, match_piece, &rest) &&
              rest && !*rest)))
            break;
    }
    return program;
}

static gpuc_status create(const gpu_programs *programs, const gpu_variant *variant,
                          const char *name, gpu_program **created)
{
    const gpuc_host *host = programs->target.host;
    gpu_program *program = host->allocate(host, sizeof *program);
    if (!program)
        return GPUC_ERROR_MEMORY;
    strcpy(program->name, name);
    program->function.host = host;

    gpuc_status status = GPUC_OK;
    if (gpu_variant_user(variant))
        status = gpu_function_write(host, variant->function, variant->map, gpu_text_write,
                                    &program->function);
    else if (programs->compiler->prebuilt)
        status = programs->compiler->prebuilt(programs->user, name, &program->kernel);
    program->prebuilt = program->kernel != NULL;
    status = status ? status : program->function.status;
    if (!status && !program->prebuilt)
        status = (programs->compiler->build ? build_in_driver : build)(programs, variant, program);
    if (status)
        free_program(programs, program);
    else
        *created = program;
    return status;
}

static gpuc_status get_kernel(gpu_programs *programs, const gpu_variant *variant, uint64_t *kernel)
{
    const gpuc_host *host = programs->target.host;
    const char *body = gpu_variant_user(variant) ? gpu_variant_user(variant)->body : NULL;
    char name[GPU_NAME_SIZE];
    gpu_variant_name(variant, name);
    const uint64_t hash = gpu_hash(name, strlen(name)) ^ (body ? gpu_hash(body, strlen(body)) : 0);
    gpu_program *_Atomic *bucket = &programs->buckets[(hash ^ hash >> 32) % GPU_PROGRAM_BUCKETS];

    gpuc_status status = GPUC_OK;
    gpu_program *program = find(host, *bucket, name, variant);
    if (!program) {
        pthread_mutex_lock(&programs->building);
        program = find(host, *bucket, name, variant);
        if (!program && !(status = create(programs, variant, name, &program))) {
            program->next = *bucket;
            *bucket = program;
        }
        pthread_mutex_unlock(&programs->building);
    }
    *kernel = program ? (uintptr_t)program->kernel : 0;
    return status;
}

static gpuc_status list(const gpu_programs *programs, const gpuc_work *work, gpu_launches *launches)
{
    gpu_target target = programs->target;
    if (work->plan->state[PLAN_DEFAULT_SHAPES])
        target.shapes = gpu_default_shapes;
    return gpu_list_launches(&target, work, launches);
}

static gpuc_status plan_kernels(gpu_programs *programs, const gpuc_task *task, gpuc_plan *plan)
{
    gpu_launches launches;
    gpuc_status status = list(programs, &(gpuc_work){.task = task, .plan = plan}, &launches);
    for (uint32_t i = 0; !status && i < launches.variant_count; i++)
        status = get_kernel(programs, &launches.variants[i], &plan->state[PLAN_KERNELS + i]);
    if (!status)
        plan->scratch_bytes = launches.scratch_bytes;
    return status;
}

gpuc_status gpu_programs_plan(gpu_programs *programs, const gpuc_task *task, gpuc_plan *plan)
{
    const gpu_target *target = &programs->target;
    const gpuc_status status = plan_kernels(programs, task, plan);
    if (status != GPUC_ERROR_UNSUPPORTED || task->function || task->map ||
        !memcmp(&target->shapes, &gpu_default_shapes, sizeof target->shapes))
        return status;
    /* Another shape gives the same result, and is far better than staging. */
    target->host->log(target->host, GPUC_LOG_WARNING, "trying the default launch shape: %s",
                      target->host->last_error());
    plan->state[PLAN_DEFAULT_SHAPES] = true;
    return plan_kernels(programs, task, plan);
}

gpuc_status gpu_programs_expand(const gpu_programs *programs, const gpuc_work *work,
                                gpu_launches *launches)
{
    for (size_t i = 0; i < GPU_MOST_VARIANTS; i++)
        launches->kernels[i] = (void *)(uintptr_t)work->plan->state[PLAN_KERNELS + i];
    return list(programs, work, launches);
}

gpuc_status gpu_check_function(const gpuc_host *host, const gpu_compiler *compiler, void *user,
                               const gpuc_function *function)
{
    gpu_text source = {.host = host}, binary = {.host = host};
    gpu_variant variant = gpu_function_variant(function);
    variant.threads = 32;
    variant.items = 16;
    gpuc_status status = gpu_variant_source(&variant, &source);
    if (!status)
        status = compile(compiler, user, &variant, source.bytes, &binary);
    gpu_text_free(&source);
    gpu_text_free(&binary);
    return status;
}
