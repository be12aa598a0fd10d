/* Loading modules. Only PTX can be interpreted, so machine code in a fatbin is passed over. */
#include "driver.h"

#include <stdio.h>

struct CUmod_st {
    handle handle;
    program *program;
    LIST(CUfunction) functions;
};

/* The fatbin's layout, as nvcc writes it. */
static const uint32_t fatbin_magic = 0xBA55ED50;
enum { ENTRY_PTX = 1, ENTRY_COMPRESSED = 0xF000 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t compressed_bytes, unused, ptx_version, target, name_offset, name_bytes;
    uint64_t flags;
} fatbin_entry;

static unsigned capability_of(const card *is)
{
    return (unsigned)(is->major * 10 + is->minor);
}

/* The newest PTX that the card can run. */
static CUresult unpack_fatbin(const char *image, const card *is, char **text,
                              char error[REPORT_BYTES])
{
    fatbin_header header;
    fatbin_entry entry, best = {.target = 0};
    const char *payload = NULL;
    memcpy(&header, image, sizeof header);
    image += header.header_bytes;
    for (uint64_t at = 0; at + sizeof entry <= header.bytes;
         at += larger(1, entry.header_bytes + entry.bytes)) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.kind == ENTRY_PTX && entry.target <= capability_of(is) &&
            entry.target > best.target) {
            best = entry;
            payload = image + at + entry.header_bytes;
        }
    }
    if (!payload || best.flags & ENTRY_COMPRESSED) {
        snprintf(error, REPORT_BYTES, "the fatbin has no uncompressed PTX for sm_%u",
                 capability_of(is));
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    *text = duplicate(payload, best.bytes);
    return CUDA_SUCCESS;
}

static CUresult find_text(const char *image, const card *is, char **text, char error[REPORT_BYTES])
{
    if (!strncmp(image, (const char *)&fatbin_magic, sizeof fatbin_magic))
        return unpack_fatbin(image, is, text, error);
    bool is_cubin = !strncmp(image, "\177ELF", 4);
    if (is_cubin || !strstr(image, ".version")) {
        strcpy(error, is_cubin ? "a cubin cannot be interpreted"
                               : "the image is neither PTX nor a fatbin");
        return is_cubin ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_ERROR_INVALID_IMAGE;
    }
    *text = duplicate(image, strlen(image));
    return CUDA_SUCCESS;
}

/* CUDA 12.4 brought PTX 8.4, and so on. CUDA 12.6 brought none, and 12.9 brought 8.8. */
static unsigned newest_ptx(int version)
{
    if (version == 12060 || version == 12080 || version == 12090)
        version -= 10;
    return (unsigned)((version / 1000 - 4) * 10 + version % 1000 / 10);
}

static CUresult check_program(const program *decoded, const card *is, char error[REPORT_BYTES])
{
    unsigned newest = newest_ptx(driver.version), capability = capability_of(is);
    if (decoded->version > newest) {
        snprintf(error, REPORT_BYTES, "Unsupported .version %u.%u; current version is '%u.%u'",
                 decoded->version / 10, decoded->version % 10, newest / 10, newest % 10);
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    }
    if (decoded->target > capability || (decoded->target_only && decoded->target != capability)) {
        snprintf(error, REPORT_BYTES, "PTX for sm_%u cannot run on sm_%u", decoded->target,
                 capability);
        return CUDA_ERROR_INVALID_PTX;
    }
    return CUDA_SUCCESS;
}

static CUmodule create_module(program *decoded, CUcontext context)
{
    CUmodule module = handle_create(sizeof *module, HANDLE_MODULE, context);
    module->program = decoded;
    for (size_t i = 0; i < decoded->kernels.count; i++) {
        CUfunction function = handle_create(sizeof *function, HANDLE_FUNCTION, context);
        function->kernel = &decoded->kernels.items[i];
        function->most_dynamic_shared =
            card_attribute(context, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) -
            (int)function->kernel->shared_bytes;
        PUSH(module->functions, function);
    }
    driver.totals.module_loads++;
    return module;
}

void destroy_module(CUmodule module)
{
    for (size_t i = 0; i < module->functions.count; i++)
        handle_destroy(&module->functions.items[i]->handle);
    free(module->functions.items);
    program_free(module->program);
    handle_destroy(&module->handle);
}

static CUresult load(CUmodule *module, const void *image, char error[REPORT_BYTES])
{
    CUcontext context = current_context();
    char *text;
    TRY(forbid_during_capture());
    TRY(find_text(image, context->card, &text, error));
    program *decoded = program_parse(text, context->ordinal, error);
    free(text);
    if (!decoded) {
        /* It may be good PTX that the simulator lacks, so this is told aloud. */
        report("cannot load a module: %s", error);
        return CUDA_ERROR_INVALID_PTX;
    }
    CUresult status = check_program(decoded, context->card, error);
    if (status)
        program_free(decoded);
    else
        *module = create_module(decoded, context);
    return status;
}

static void write_error_log(unsigned count, const CUjit_option *options, void **values,
                            const char *error)
{
    for (unsigned log = 0; log < count; log++) {
        for (unsigned size = 0; size < count; size++) {
            size_t room = (unsigned)(uintptr_t)values[size];
            if (options[log] != CU_JIT_ERROR_LOG_BUFFER ||
                options[size] != CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES || !room)
                continue;
            snprintf(values[log], room, "%s", error);
            values[size] = (void *)strlen(values[log]);
        }
    }
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    ENTER(CONTEXT);
    REQUIRE(module && image && (!count || (options && values)));
    char error[REPORT_BYTES] = "";
    CUresult status = load(module, image, error);
    write_error_log(count, options, values, error);
    if (status)
        note_refusal("%s", error);
    return status;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return path ? CUDA_ERROR_FILE_NOT_FOUND : CUDA_ERROR_INVALID_VALUE;
    LIST(char) image = {0};
    for (int byte; (byte = getc(file)) != EOF;)
        PUSH(image, (char)byte);
    PUSH(image, '\0');
    fclose(file);
    CUresult status = cuModuleLoadData(module, image.items);
    free(image.items);
    return status;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(INIT);
    REQUIRE_OR(INVALID_CONTEXT, is_active_context(current_context()));
    REQUIRE_HANDLE(module, MODULE);
    TRY(forbid_during_capture());
    CUresult fault = module->handle.context->fault;
    destroy_module(module);
    return fault;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(CONTEXT);
    REQUIRE(function && name);
    REQUIRE_HANDLE(module, MODULE);
    for (size_t i = 0; i < module->functions.count; i++) {
        if (!strcmp(module->functions.items[i]->kernel->name, name)) {
            *function = module->functions.items[i];
            return CUDA_SUCCESS;
        }
    }
    REFUSE(NOT_FOUND, "the module has no kernel '%s'", name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name)
{
    ENTER(CONTEXT);
    REQUIRE(name && (address || bytes));
    REQUIRE_HANDLE(module, MODULE);
    for (size_t i = 0; i < module->program->variables.count; i++) {
        const region *variable = module->program->variables.items[i];
        if (strcmp(variable->name, name) != 0)
            continue;
        if (address)
            *address = variable->base;
        if (bytes)
            *bytes = variable->size;
        return CUDA_SUCCESS;
    }
    REFUSE(NOT_FOUND, "the module has no variable '%s'", name);
}
