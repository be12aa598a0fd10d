/* NVRTC, opened when something first has to be compiled. It needs no card and no driver. */
#pragma once

#include "../gpu/text.h"

/* The toolkit's header is not needed: a program is a pointer, and a result is 0 for success. */
typedef struct cuda_nvrtc_functions {
    int (*Version)(int *major, int *minor);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *architectures);
    int (*CreateProgram)(void **program, const char *source, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*DestroyProgram)(void **program);
    int (*CompileProgram)(void *program, int option_count, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetPTXSize)(void *program, size_t *size);
    int (*GetPTX)(void *program, char *ptx);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
    const char *(*GetErrorString)(int result);
} cuda_nvrtc_functions;

typedef struct cuda_nvrtc {
    /* Set by the owner. The rest starts zeroed. */
    const gpuc_host *host;
    int capability;     /* 90 for 9.0; 0 for the oldest that NVRTC knows */
    int driver_version; /* as the driver gives it; 0 with none */

    bool open;
    int major, minor;
    char architecture[32]; /* the option */
    cuda_nvrtc_functions call;
} cuda_nvrtc;

/* A binary is this, machine code if NVRTC knows the card, and PTX. */
typedef struct cuda_binary_header {
    uint64_t cubin_size, padding;
} cuda_binary_header;

/* As in gpu_compiler. */
gpuc_status cuda_nvrtc_identify(cuda_nvrtc *nvrtc, gpu_text *identity);
gpuc_status cuda_nvrtc_compile(cuda_nvrtc *nvrtc, const char *source, gpu_text *binary,
                               gpu_text *log);
