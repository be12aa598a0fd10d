/* Every instruction that the simulator knows: X(name, spelling, result, sources).
 *
 * A letter gives an operand's type: t the instruction's, s its second type, w twice its width,
 * u 32 bits, p a predicate, a an address in brackets, l a label, r a special register or t.
 * Sources after `?` may be left out. The longest spelling that starts an opcode is the one meant.
 */
#ifndef SIM_OPCODES_H
#define SIM_OPCODES_H

/* For integers of 16, 32 and 64 bits. Some also take floats or predicates. */
#define INTEGER_OPCODES(X)                     \
    X(MOV, "mov", "t", "r")                    \
    X(ADD, "add", "t", "tt")                   \
    X(SUB, "sub", "t", "tt")                   \
    X(MUL_LO, "mul.lo", "t", "tt")             \
    X(MUL_HI, "mul.hi", "t", "tt")             \
    X(MUL_WIDE, "mul.wide", "w", "tt")         \
    X(MAD_LO, "mad.lo", "t", "ttt")            \
    X(MAD_HI, "mad.hi", "t", "ttt")            \
    X(MAD_WIDE, "mad.wide", "w", "ttw")        \
    X(DIV, "div", "t", "tt")                   \
    X(REM, "rem", "t", "tt")                   \
    X(ABS, "abs", "t", "t")                    \
    X(NEG, "neg", "t", "t")                    \
    X(MIN, "min", "t", "tt")                   \
    X(MAX, "max", "t", "tt")                   \
    X(SAD, "sad", "t", "ttt")                  \
    X(AND, "and", "t", "tt")                   \
    X(OR, "or", "t", "tt")                     \
    X(XOR, "xor", "t", "tt")                   \
    X(NOT, "not", "t", "t")                    \
    X(CNOT, "cnot", "t", "t")                  \
    X(SHL, "shl", "t", "tu")                   \
    X(SHR, "shr", "t", "tu")                   \
    X(POPC, "popc", "u", "t")                  \
    X(CLZ, "clz", "u", "t")                    \
    X(BREV, "brev", "t", "t")                  \
    X(BFIND, "bfind", "u", "t")                \
    X(BFIND_SHIFT, "bfind.shiftamt", "u", "t") \
    X(BFE, "bfe", "t", "tuu")                  \
    X(BFI, "bfi", "t", "ttuu")

/* For 32-bit words alone. */
#define WORD_OPCODES(X)                 \
    X(PRMT, "prmt", "t", "ttt")         \
    X(LOP3, "lop3", "t", "tttt")        \
    X(SHF_LEFT, "shf.l", "t", "ttt")    \
    X(SHF_RIGHT, "shf.r", "t", "ttt")   \
    X(MUL24_LO, "mul24.lo", "t", "tt")  \
    X(MUL24_HI, "mul24.hi", "t", "tt")  \
    X(MAD24_LO, "mad24.lo", "t", "ttt") \
    X(DP4A, "dp4a", "t", "ttt")         \
    X(DP2A_LO, "dp2a.lo", "t", "ttt")   \
    X(DP2A_HI, "dp2a.hi", "t", "ttt")   \
    X(BMSK, "bmsk", "t", "tt")          \
    X(SZEXT, "szext", "t", "tt")        \
    X(FNS, "fns", "t", "ttt")

#define CARRY_OPCODES(X)              \
    X(ADDC, "addc", "t", "tt")        \
    X(SUBC, "subc", "t", "tt")        \
    X(MADC_LO, "madc.lo", "t", "ttt") \
    X(MADC_HI, "madc.hi", "t", "ttt")

#define FLOAT_OPCODES(X)        \
    X(MUL, "mul", "t", "tt")    \
    X(FMA, "fma", "t", "ttt")   \
    X(MAD, "mad", "t", "ttt")   \
    X(RCP, "rcp", "t", "t")     \
    X(SQRT, "sqrt", "t", "t")   \
    X(RSQRT, "rsqrt", "t", "t") \
    X(SIN, "sin", "t", "t")     \
    X(COS, "cos", "t", "t")     \
    X(LG2, "lg2", "t", "t")     \
    X(EX2, "ex2", "t", "t")     \
    X(TANH, "tanh", "t", "t")   \
    X(COPYSIGN, "copysign", "t", "tt")

#define MOVE_OPCODES(X)               \
    X(CVT, "cvt", "t", "s?s")         \
    X(CVTA, "cvta", "t", "t")         \
    X(CVTA_TO, "cvta.to", "t", "t")   \
    X(ISSPACEP, "isspacep", "p", "t") \
    X(SELP, "selp", "t", "ttp")       \
    X(SETP, "setp", "p", "tt?p")      \
    X(SET, "set", "t", "ss?p")        \
    X(TESTP, "testp", "p", "t")       \
    X(SPECIAL, "", "t", "")

#define MEMORY_OPCODES(X)                           \
    X(LD, "ld", "t", "a")                           \
    X(LDU, "ldu", "t", "a")                         \
    X(ST, "st", "", "at")                           \
    X(ATOM, "atom", "t", "at?t")                    \
    X(RED, "red", "", "at")                         \
    X(FENCE, "fence", "", "")                       \
    X(MEMBAR, "membar", "", "")                     \
    X(PREFETCH, "prefetch", "", "a")                \
    X(NANOSLEEP, "nanosleep", "", "t")              \
    X(SET_CONDITION, "sim.set_condition", "", "tu") \
    X(ACTIVEMASK, "activemask", "t", "")

/* The last source of each names the lanes that must meet. */
#define WARP_OPCODES(X)                           \
    X(SHFL_UP, "shfl.sync.up", "t", "tuuu")       \
    X(SHFL_DOWN, "shfl.sync.down", "t", "tuuu")   \
    X(SHFL_BFLY, "shfl.sync.bfly", "t", "tuuu")   \
    X(SHFL_IDX, "shfl.sync.idx", "t", "tuuu")     \
    X(VOTE_ALL, "vote.sync.all", "p", "pu")       \
    X(VOTE_ANY, "vote.sync.any", "p", "pu")       \
    X(VOTE_UNI, "vote.sync.uni", "p", "pu")       \
    X(VOTE_BALLOT, "vote.sync.ballot", "u", "pu") \
    X(BALLOT_SYNC, "vote.ballot.sync", "u", "pu") \
    X(MATCH_ANY, "match.any.sync", "u", "tu")     \
    X(MATCH_ALL, "match.all.sync", "u", "tu")     \
    X(REDUX, "redux.sync", "t", "tu")             \
    X(WARP_SYNC, "bar.warp.sync", "", "u")

#define CONTROL_OPCODES(X)              \
    X(BRA, "bra", "", "l")              \
    X(EXIT, "exit", "", "")             \
    X(RET, "ret", "", "")               \
    X(TRAP, "trap", "", "")             \
    X(ASSERT, "", "", "")               \
    X(BAR, "bar.sync", "", "u")         \
    X(BARRIER, "barrier.sync", "", "u") \
    X(BAR_RED, "bar.red", "t", "up")    \
    X(BARRIER_RED, "barrier.red", "t", "up")

#define OPCODES(X)     \
    INTEGER_OPCODES(X) \
    WORD_OPCODES(X)    \
    CARRY_OPCODES(X)   \
    FLOAT_OPCODES(X)   \
    MOVE_OPCODES(X)    \
    MEMORY_OPCODES(X)  \
    WARP_OPCODES(X)    \
    CONTROL_OPCODES(X)

#define OPCODE_NAME(name, spelling, result, sources) OP_##name,
typedef enum { OPCODES(OPCODE_NAME) OPCODE_COUNT } opcode;

/* The first of each list above. */
enum {
    FIRST_WORD_OPCODE = OP_PRMT,
    FIRST_CARRY_OPCODE = OP_ADDC,
    FIRST_FLOAT_OPCODE = OP_MUL,
    FIRST_MOVE_OPCODE = OP_CVT,
    FIRST_MEMORY_OPCODE = OP_LD,
    FIRST_WARP_OPCODE = OP_SHFL_UP,
    FIRST_CONTROL_OPCODE = OP_BRA
};

/* X(name, spelling). The three of a vector stay together, x first. */
#define SPECIAL_REGISTERS(X)                \
    X(TID_X, "%tid.x")                      \
    X(TID_Y, "%tid.y")                      \
    X(TID_Z, "%tid.z")                      \
    X(NTID_X, "%ntid.x")                    \
    X(NTID_Y, "%ntid.y")                    \
    X(NTID_Z, "%ntid.z")                    \
    X(CTAID_X, "%ctaid.x")                  \
    X(CTAID_Y, "%ctaid.y")                  \
    X(CTAID_Z, "%ctaid.z")                  \
    X(NCTAID_X, "%nctaid.x")                \
    X(NCTAID_Y, "%nctaid.y")                \
    X(NCTAID_Z, "%nctaid.z")                \
    X(LANE, "%laneid")                      \
    X(WARP, "%warpid")                      \
    X(SM, "%smid")                          \
    X(SM_COUNT, "%nsmid")                   \
    X(LANES_EQ, "%lanemask_eq")             \
    X(LANES_LT, "%lanemask_lt")             \
    X(LANES_LE, "%lanemask_le")             \
    X(LANES_GT, "%lanemask_gt")             \
    X(LANES_GE, "%lanemask_ge")             \
    X(DYNAMIC_SHARED, "%dynamic_smem_size") \
    X(CLOCK, "%clock")                      \
    X(CLOCK64, "%clock64")                  \
    X(TIMER, "%globaltimer")

#define SPECIAL_NAME(name, spelling) SPECIAL_##name,
typedef enum { SPECIAL_REGISTERS(SPECIAL_NAME) } special_register;

#endif
