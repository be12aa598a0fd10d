#include "build.h"

#include "disk_cache.h"

/* Passes on a compiler's status, with its log as the message. Frees the log. */
static gpuc_status report(gpuc_status status, const gpu_source *source, gpu_text *log)
{
    if (status == GPUC_ERROR_COMPILE)
        source->host->fail(status, "%s does not compile:\n%s", source->title,
                           log->bytes ? log->bytes : "the compiler gave no text");
    gpu_text_free(log);
    return status;
}

gpuc_status gpu_compile(const gpu_source *source, gpu_text *binary)
{
    gpu_text log = {.host = source->host};
    const gpuc_status status =
        report(source->compiler->compile(source->user, source->text, binary, &log), source, &log);
    return status ? status : binary->status;
}

static gpuc_status build_in_driver(const gpu_source *source, void **kernel)
{
    gpu_text log = {.host = source->host};
    return report(source->compiler->build(source->user, source->text, source->entry, kernel, &log),
                  source, &log);
}

/* Loads the program from the disk cache, or else compiles it and stores it there. */
static gpuc_status build_with_cache(const gpu_source *source, void **kernel)
{
    const gpuc_host *host = source->host;
    const gpu_compiler *compiler = source->compiler;
    gpu_text key = {.host = host}, binary = {.host = host};
    gpuc_status status = compiler->identify(source->user, &key);
    gpu_text_write(&key, source->text);
    status = status ? status : key.status;

    if (!status && (!gpu_cache_read(&key, &binary) ||
                    compiler->load(source->user, &binary, source->entry, kernel))) {
        *kernel = NULL;
        gpu_text_free(&binary);
        host->log(host, GPUC_LOG_INFO, "compiling %s for %s", source->entry, source->title);
        status = gpu_compile(source, &binary);
        if (!status)
            status = compiler->load(source->user, &binary, source->entry, kernel);
        if (!status)
            gpu_cache_write(&key, &binary);
    }
    gpu_text_free(&key);
    gpu_text_free(&binary);
    return status;
}

gpuc_status gpu_build(const gpu_source *source, void **kernel)
{
    const gpuc_status status =
        (source->compiler->build ? build_in_driver : build_with_cache)(source, kernel);
    if (status != GPUC_ERROR_NOT_FOUND)
        return status;
    return source->host->fail(GPUC_ERROR_COMPILE,
                              "%s: its text has no entry point of that name (in CUDA C++ it must "
                              "be extern \"C\" __global__, and in OpenCL C __kernel)",
                              source->title);
}
