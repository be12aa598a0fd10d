/* The words that follow an opcode. One that is not here is refused, never ignored. */
#include "parser.h"

typedef struct {
    const char *name;
    unsigned value;
} meaning;

static const meaning types[] = {
    {".b32", TYPE_U32},       {".u32", TYPE_U32},   {".s32", TYPE_S32},
    {".b64", TYPE_U64},       {".u64", TYPE_U64},   {".s64", TYPE_S64},
    {".f32", TYPE_F32},       {".f64", TYPE_F64},   {".pred", TYPE_PRED},
    {".b16", TYPE_U16},       {".u16", TYPE_U16},   {".s16", TYPE_S16},
    {".b8", TYPE_U8},         {".u8", TYPE_U8},     {".s8", TYPE_S8},
    {".f16", TYPE_F16},       {".bf16", TYPE_BF16}, {".f16x2", TYPE_F16X2},
    {".bf16x2", TYPE_BF16X2}, {".b128", TYPE_B128}, {NULL, 0}};

static const meaning spaces[] = {{".global", SPACE_GLOBAL},
                                 {".shared", SPACE_SHARED},
                                 {".shared::cta", SPACE_SHARED},
                                 {".local", SPACE_LOCAL},
                                 {".const", SPACE_CONSTANT},
                                 {".param", SPACE_PARAMETER},
                                 {".param::entry", SPACE_PARAMETER},
                                 {".param::func", SPACE_PARAMETER},
                                 {NULL, 0}};

static const meaning comparisons[] = {{".eq", EQUAL},
                                      {".ne", LESS | GREATER},
                                      {".lt", LESS},
                                      {".le", LESS | EQUAL},
                                      {".gt", GREATER},
                                      {".ge", GREATER | EQUAL},
                                      {".lo", LESS},
                                      {".ls", LESS | EQUAL},
                                      {".hi", GREATER},
                                      {".hs", GREATER | EQUAL},
                                      {".equ", EQUAL | UNORDERED},
                                      {".neu", LESS | GREATER | UNORDERED},
                                      {".ltu", LESS | UNORDERED},
                                      {".leu", LESS | EQUAL | UNORDERED},
                                      {".gtu", GREATER | UNORDERED},
                                      {".geu", GREATER | EQUAL | UNORDERED},
                                      {".num", LESS | EQUAL | GREATER},
                                      {".nan", UNORDERED},
                                      {".finite", IS_NORMAL | IS_SUBNORMAL},
                                      {".infinite", IS_INFINITE},
                                      {".number", IS_NORMAL | IS_SUBNORMAL | IS_INFINITE},
                                      {".notanumber", IS_NAN},
                                      {".normal", IS_NORMAL},
                                      {".subnormal", IS_SUBNORMAL},
                                      {NULL, 0}};

static const meaning roundings[] = {
    {".rn", ROUND_NEAREST}, {".rz", ROUND_ZERO}, {".rm", ROUND_DOWN}, {".rp", ROUND_UP}, {NULL, 0}};

static const meaning integral_roundings[] = {{".rni", ROUND_NEAREST},
                                             {".rzi", ROUND_ZERO},
                                             {".rmi", ROUND_DOWN},
                                             {".rpi", ROUND_UP},
                                             {NULL, 0}};

static const meaning combiners[] = {
    {".add", COMBINE_ADD},       {".popc", COMBINE_ADD}, {".min", COMBINE_MIN},
    {".max", COMBINE_MAX},       {".and", COMBINE_AND},  {".or", COMBINE_OR},
    {".xor", COMBINE_XOR},       {".inc", COMBINE_INC},  {".dec", COMBINE_DEC},
    {".exch", COMBINE_EXCHANGE}, {".cas", COMBINE_CAS},  {NULL, 0}};

static const meaning vectors[] = {{".v2", 2}, {".v4", 4}, {".v8", 8}, {NULL, 0}};

/* Those with no flag name the default, or change only speed or accuracy. */
static const meaning flags[] = {{".ftz", FLAG_FTZ},
                                {".sat", FLAG_SAT},
                                {".cc", FLAG_CARRY_OUT},
                                {".clamp", FLAG_CLAMP},
                                {".NaN", FLAG_KEEP_NAN},
                                {".relu", FLAG_RELU},
                                {".volatile", FLAG_STRONG},
                                {".relaxed", FLAG_STRONG},
                                {".acquire", FLAG_STRONG | FLAG_ACQUIRE},
                                {".release", FLAG_STRONG | FLAG_RELEASE},
                                {".acq_rel", FLAG_STRONG | FLAG_ACQUIRE | FLAG_RELEASE},
                                {".sc", FLAG_TOTAL_ORDER},
                                {".cta", FLAG_BLOCK_SCOPE},
                                {".aligned", FLAG_ALIGNED},
                                {".nc", FLAG_READ_ONLY},
                                {".uni", 0},
                                {".wrap", 0},
                                {".approx", 0},
                                {".full", 0},
                                {".noftz", 0},
                                {".weak", 0},
                                {".gpu", 0},
                                {".gl", 0},
                                {".sys", 0},
                                {".ca", 0},
                                {".cg", 0},
                                {".cs", 0},
                                {".lu", 0},
                                {".cv", 0},
                                {".wb", 0},
                                {".wt", 0},
                                {".L1", 0},
                                {".L2", 0},
                                {".L1::evict_normal", 0},
                                {".L1::evict_unchanged", 0},
                                {".L1::evict_first", 0},
                                {".L1::evict_last", 0},
                                {".L1::no_allocate", 0},
                                {".L2::evict_normal", 0},
                                {".L2::evict_first", 0},
                                {".L2::evict_last", 0},
                                {".L2::64B", 0},
                                {".L2::128B", 0},
                                {".L2::256B", 0},
                                {NULL, 0}};

static const meaning *look_up(const meaning *table, const token *word)
{
    for (; table->name && word->length > 1; table++)
        if (table->name[1] == word->text[1] && spells(word, table->name))
            return table;
    return NULL;
}

value_type type_named(const token *word)
{
    const meaning *found = look_up(types, word);
    return found ? found->value : TYPE_NONE;
}

address_space space_named(const token *word)
{
    const meaning *found = look_up(spaces, word);
    return found ? found->value : SPACE_GENERIC;
}

static bool set_field(uint8_t *field, const meaning *table, const token *word)
{
    const meaning *found = look_up(table, word);
    if (found)
        *field = (uint8_t)found->value;
    return found;
}

bool apply_modifier(instruction *in, const token *word)
{
    bool compares = in->opcode == OP_SETP || in->opcode == OP_SET || in->opcode == OP_TESTP;
    if (set_field(in->type ? &in->second_type : &in->type, types, word) ||
        set_field(&in->space, spaces, word) || set_field(&in->rounding, roundings, word) ||
        (compares && set_field(&in->comparison, comparisons, word)) ||
        set_field(&in->vector, vectors, word) || set_field(&in->combiner, combiners, word))
        return true;
    if (set_field(&in->rounding, integral_roundings, word)) {
        in->flags |= FLAG_INTEGRAL;
        return true;
    }
    const meaning *found = look_up(flags, word);
    if (found)
        in->flags |= (uint16_t)found->value;
    return found;
}
