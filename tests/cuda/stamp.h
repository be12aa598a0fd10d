/* A user's kernel that sets each element to its parameter, in PTX that every driver takes. */
#ifndef TESTS_CUDA_STAMP_H
#define TESTS_CUDA_STAMP_H

#include "../../gpucore.h"

#define STAMP_ENTRY                                                                 \
    ".visible .entry stamp(.param .u64 to, .param .u64 count, .param .u32 value)\n" \
    "{\n"                                                                           \
    "    .reg .pred %past; .reg .b32 %r<4>; .reg .b64 %index, %end, %at;\n"         \
    "    mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"       \
    "    mad.lo.u32 %r0, %r0, %r1, %r2; cvt.u64.u32 %index, %r0;\n"                 \
    "    ld.param.u64 %end, [count]; setp.ge.u64 %past, %index, %end;\n"            \
    "    @%past ret;\n"                                                             \
    "    ld.param.u64 %at, [to]; mad.lo.u64 %at, %index, 4, %at;\n"                 \
    "    ld.param.u32 %r3, [value]; st.u32 [%at], %r3;\n"                           \
    "    ret;\n"                                                                    \
    "}\n"

static const gpuc_kernel stamp_kernel = {
    .name = "stamp",
    .ptx = ".version 7.0\n.target sm_75\n.address_size 64\n" STAMP_ENTRY,
    .parameter = GPUC_U32,
    .arguments = {{GPUC_OUT, 0, 0}, {GPUC_TOTAL, 0, 0}, {GPUC_PARAMETER, 0, 0}}};

static inline gpuc_command cmd_stamp(gpuc_view view, const gpuc_kernel *kernel, int64_t value)
{
    return gpuc_cmd_kernel(&view, 1, kernel, &(gpuc_kernel_options){.parameter = gpuc_int(value)});
}

#endif
