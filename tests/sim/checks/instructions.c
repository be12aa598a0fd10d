/* Instructions that plain C does not reach, against answers worked out from the PTX manual. A warp
 * runs each; `l` is the lane's number, and the result is lane 5's `r`, `h` or `d`. */
#include "harness.h"

#include <inttypes.h>

enum { WATCHED_LANE = 5 };

static const char frame[] =
    ".version 8.4\n.target sm_90\n.address_size 64\n"
    ".entry k(.param .u64 out) {\n"
    ".reg .b64 d, e, at; .reg .b32 r, s, l; .reg .b16 h; .reg .pred p, q; .shared .b64 cell[2];\n"
    "mov.u32 l, %%laneid; mov.b64 d, 0; mov.b32 r, 0; mov.b16 h, 0;\n"
    "%s;\n"
    "cvt.u64.u32 e, r; or.b64 d, d, e; cvt.u64.u16 e, h; or.b64 d, d, e;\n"
    "ld.param.u64 at, [out]; mad.wide.u32 at, l, 8, at; st.global.u64 [at], d; }\n";

/* One lane sets the cell, and all then update it. */
#define ATOMIC(start, update)                                                            \
    "setp.eq.u32 p, l, 0; @p st.shared.u32 [cell], " start "; bar.warp.sync -1; " update \
    "; bar.warp.sync -1; ld.shared.u32 r, [cell]"

static const struct {
    const char *text;
    uint64_t answer;
} cases[] = {
    {"add.rz.f32 r, 0f3F800000, 0f33FFFFFF", 0x3F800000},
    {"add.rp.f32 r, 0f3F800000, 0f00000001", 0x3F800001},
    {"sub.rm.f32 r, 0f3F800000, 0f3F800000", 0x80000000},
    {"mul.rz.f32 r, 0f7F7FFFFF, 0f40000000", 0x7F7FFFFF},
    {"div.rm.f32 r, 0f3F800000, 0f40400000", 0x3EAAAAAA},
    {"sqrt.rp.f32 r, 0f40000000", 0x3FB504F4},
    {"div.rp.f64 d, 1.0, 3.0", 0x3FD5555555555556},
    {"fma.rm.f64 d, 1.0, 1.0, 0d8000000000000001", 0x3FEFFFFFFFFFFFFF},
    {"add.ftz.f32 r, 0f00400000, 0f00400000", 0},
    {"mul.ftz.f32 r, 0f80800000, 0f3F000000", 0x80000000},
    {"add.sat.f32 r, 0f3F800000, 0f3F800000", 0x3F800000},
    {"sub.f32 r, 0f7F800000, 0f7F800000", 0x7FFFFFFF},
    {"add.f32 r, 0fFFC00123, 0f3F800000", 0x7FFFFFFF},
    {"mov.f32 r, 0fFFC00123", 0xFFC00123},
    {"min.f32 r, 0f00000000, 0f80000000", 0x80000000},
    {"max.f32 r, 0f7FC00000, 0fBF800000", 0xBF800000},
    {"max.NaN.f32 r, 0f7FC00000, 0fBF800000", 0x7FFFFFFF},
    {"testp.subnormal.f32 p, 0f00000001; selp.b32 r, 1, 0, p", 1},
    {"set.ltu.u32.f32 r, 0f7FC00000, 0f00000000", 0xFFFFFFFF},
    {"setp.eq.u32 q, l, 5; setp.gt.and.s32 p|q, -1, 0, q; selp.b32 r, 1, 0, p; @q add.u32 r, r, 2",
     2},

    {"cvt.rni.s32.f32 r, 0f40200000", 2},
    {"cvt.rmi.s32.f32 r, 0fBF000000", 0xFFFFFFFF},
    {"cvt.rpi.u32.f64 r, 0.25", 1},
    {"cvt.rzi.s32.f32 r, 0f7F800000", 0x7FFFFFFF},
    {"cvt.rzi.u32.f32 r, 0fBF800000", 0},
    {"cvt.rzi.s32.f32 r, 0f7FC00000", 0},
    {"cvt.rzi.s64.f64 d, 0d7FF8000000000000", 0x8000000000000000},
    {"cvt.rzi.u64.f64 d, 0d43F0000000000000", UINT64_MAX},
    {"cvt.rzi.s8.f32 r, 0fC4000000", 0xFFFFFF80},
    {"cvt.sat.u8.s32 r, 300", 255},
    {"cvt.sat.s16.s32 h, -40000", 0x8000},
    {"cvt.rz.f32.u64 r, 0xFFFFFFFFFFFFFFFF", 0x5F7FFFFF},
    {"cvt.rp.f32.s32 r, 16777217", 0x4B800001},
    {"cvt.rm.f32.f64 r, 0d8000000000000001", 0x80000001},
    {"cvt.rn.f16.f32 h, 0f477FF000", 0x7C00},
    {"cvt.rz.f16.f32 h, 0f477FF000", 0x7BFF},
    {"cvt.rn.f16.f32 h, 0f33000000", 0},
    {"cvt.rn.f16.f32 h, 0f33000001", 1},
    {"cvt.rn.f16.f64 h, 0d3FF0020000000001", 0x3C01},
    {"cvt.rn.f16.f32 h, 0fFFC00000", 0x7FFF},
    {"cvt.f32.f16 r, 0x8001", 0xB3800000},
    {"cvt.rn.bf16.f32 h, 0f3F818000", 0x3F82},
    {"cvt.rn.bf16x2.f32 r, 0f3F800000, 0fC0000000", 0x3F80C000},
    {"add.f16x2 r, 0x3C004000, 0x3C003C00", 0x40004200},
    {"fma.rn.bf16 h, 0x4000, 0x4040, 0x3F80", 0x40E0},

    {"mul.hi.s64 d, -2, 0x4000000000000001", UINT64_MAX},
    {"mul24.lo.s32 r, 0xFFFFFF, 3", 0xFFFFFFFD},
    {"div.s32 r, 0x80000000, -1", 0x80000000},
    {"add.cc.u32 s, -1, l; addc.u32 r, 7, 0", 8},
    {"sub.cc.u32 s, 4, l; subc.u32 r, 7, 0", 6},
    {"mad.lo.cc.u32 s, -1, 2, 2; madc.hi.u32 r, -1, 2, 10", 12},
    {"shl.b32 r, 1, 32", 0},
    {"shr.s32 r, -8, 99", 0xFFFFFFFF},
    {"shr.u16 h, 0x8000, 15", 1},
    {"bfe.s32 r, 0x00000F00, 8, 4", 0xFFFFFFFF},
    {"bfe.u64 d, 0xF000000000000000, 62, 9", 3},
    {"bfi.b32 r, 0xAB, 0xFFFF0000, 12, 8", 0xFFFAB000},
    {"bfind.s32 r, -256", 7},
    {"bfind.shiftamt.u32 r, 1", 31},
    {"brev.b64 d, 6", 0x6000000000000000},
    {"clz.b32 r, 0", 32},
    {"popc.b64 r, -2", 63},
    {"prmt.b32 r, 0x33221180, 0x77665544, 0x8740", 0xFF774480},
    {"lop3.b32 r, 0xF0F0, 0xCCCC, 0xAAAA, 0xCA", 0xCACA},
    {"shf.l.wrap.b32 r, 0x80000000, 1, 33", 3},
    {"shf.r.clamp.b32 r, 1, 2, 40", 2},
    {"dp4a.s32.u32 r, 0xFF010203, 0x80010101, 1000", 878},
    {"fns.b32 r, 0xAAAAAAAA, 2, 2", 5},
    {"bmsk.clamp.b32 r, 4, 40", 0xFFFFFFF0},
    {"mov.b64 {r, s}, 0x100000002; mov.b64 d, {s, r}; mov.b32 r, 0", 0x200000001},
    {"{ .reg .b128 w; mov.b128 w, {d, 9}; mov.b128 {e, d}, w; }", 9},

    {"mov.u32 r, %lanemask_le", 0x3F},
    {"setp.lt.u32 p, l, 8; @!p bra done; activemask.b32 r; done: add.u32 r, r, 0", 0xFF},
    /* While lane 0 waits with a live number, the others set predicates of their own. */
    {"{ .reg .pred a, b, c; .reg .b32 kept; setp.ne.u32 p, l, 0; @p bra rest; mov.b32 kept, 64; "
     "bar.warp.sync -1; mov.b32 r, kept; bra done; rest: setp.ne.u32 a, l, 0; setp.ne.u32 b, l, 0; "
     "setp.ne.u32 c, l, 0; bar.warp.sync -1; and.pred a, a, b; and.pred a, a, c; selp.b32 r, 1, 2, "
     "a; "
     "done: shfl.sync.idx.b32 s, r, 0, 31, -1; add.u32 r, r, s; }",
     65},
    {"shfl.sync.up.b32 r|p, l, 6, 0, -1; @!p add.u32 r, r, 100", 105},
    {"shfl.sync.down.b32 r, l, 2, 0x181F, -1", 7},
    {"shfl.sync.down.b32 r, l, 3, 0x181F, -1", 5},
    {"shfl.sync.bfly.b32 r, l, 16, 31, -1", 21},
    {"shfl.sync.idx.b32 r, l, 6, 0x1C1F, -1", 6},
    {"setp.lt.u32 p, l, 3; vote.sync.ballot.b32 r, !p, -1", 0xFFFFFFF8},
    {"setp.eq.u32 p, l, 9; vote.sync.any.pred q, p, -1; vote.sync.all.pred p, p, -1; @q mov.b32 r, "
     "1; @p mov.b32 r, 2",
     1},
    {"and.b32 s, l, 3; match.any.sync.b32 r, s, -1", 0x22222222},
    {"and.b32 s, l, 3; match.any.sync.b32 s, s, -1; redux.sync.add.u32 r, l, s", 120},
    {"sub.s32 s, 3, l; redux.sync.min.s32 r, s, -1", 0xFFFFFFE4},
    {"setp.lt.u32 p, l, 9; bar.red.popc.u32 r, 0, p", 9},
    {"setp.lt.u32 p, l, 9; @p bra other; bar.warp.sync -1; bra done; other: bar.warp.sync -1; "
     "mov.b32 r, 4; done: ",
     4},
    {ATOMIC("0", "red.shared.add.u32 [cell], l"), 496},
    {ATOMIC("0", "atom.shared.inc.u32 s, [cell], 9"), 2},
    {ATOMIC("0", "atom.shared.dec.u32 s, [cell], 9"), 8},
    {ATOMIC("-5", "atom.shared.max.s32 s, [cell], l"), 31},
    {ATOMIC("40", "atom.shared.cas.b32 s, [cell], 40, 41"), 41},
    {ATOMIC("0", "atom.shared.add.f32 s, [cell], 0.5"), 0x41800000},
};

static bool gives_answer(const char *text, uint64_t answer, CUdeviceptr out)
{
    char source[1024];
    CUmodule module;
    uint64_t got;
    snprintf(source, sizeof source, frame, text);
    MUST(cuModuleLoadData(&module, source));
    MUST(launch_and_wait(kernel_named(module, "k"), 1, 32, (void *[]){&out}));
    MUST(cuMemcpyDtoH(&got, out + WATCHED_LANE * sizeof got, sizeof got));
    MUST(cuModuleUnload(module));
    if (got != answer)
        tap_note("got %#" PRIx64 ", expected %#" PRIx64, got, answer);
    return got == answer;
}

static void is_refused(const char *text, const char *words)
{
    char source[1024];
    CUmodule module;
    snprintf(source, sizeof source, frame, text);
    tap_ok(cuModuleLoadData(&module, source) == CUDA_ERROR_INVALID_PTX && reported(words) &&
               reported("PTX line 7"),
           "'%s' is a load error", text);
}

int main(void)
{
    open_cards("h100");
    CUdeviceptr out = on_card(NULL, 32 * sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tap_ok(gives_answer(cases[i].text, cases[i].answer, out), "%s", cases[i].text);
    is_refused("wgmma.fence.sync.aligned", "unknown instruction 'wgmma.fence.sync.aligned'");
    is_refused("prmt.b32.f4e r, r, r, r", "unknown modifier '.f4e'");
    is_refused("add.sat.s32 r, r, r", "not supported");
    is_refused("add.u32 r, r, d", "does not fit");
    is_refused("add.u32 r, r, missing", "unknown name 'missing'");
    is_refused("call.uni elsewhere", "external, indirect or recursive");
    return tap_done();
}
