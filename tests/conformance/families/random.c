/* Philox4x32-10. */
#include "../conformance.h"

typedef struct block {
    uint32_t words[4];
} block;

static block philox(uint64_t key, uint64_t low, uint64_t high)
{
    block x = {{(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t first = UINT64_C(0xd2511f53) * x.words[0];
        const uint64_t second = UINT64_C(0xcd9e8d57) * x.words[2];
        const uint32_t keys[] = {(uint32_t)key + round * 0x9e3779b9U,
                                 (uint32_t)(key >> 32) + round * 0xbb67ae85U};
        x = (block){{(uint32_t)(second >> 32) ^ x.words[1] ^ keys[0], (uint32_t)second,
                     (uint32_t)(first >> 32) ^ x.words[3] ^ keys[1], (uint32_t)first}};
    }
    return x;
}

static void reference(const gpuc_command *command)
{
    const gpuc_view view = command->views[GPUC_DESTINATION];
    const elements to = mirror(view);
    const uint64_t count = walk_count(command, view), in_block = sizeof(block) / to.size;
    const int precision = precision_of(to.type);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t j = command->first + i;
        const block bytes = philox(command->seed, j / in_block, command->substream);
        number x = {0};
        move_bytes(&x.bits, (const uint8_t *)&bytes + j % in_block * to.size, to.size);
        if (is_float(to.type))
            x.real = ldexp((double)(x.bits >> (8 * (int)to.size - precision)), -precision);
        put(to, i, x);
    }
}

/* The known answers that are published with Random123, by D. E. Shaw Research. */
static void known_answers(void)
{
    static const struct {
        uint64_t key, low, high;
        block answer;
    } rows[] = {
        {0, 0, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
        {UINT64_MAX, UINT64_MAX, UINT64_MAX, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
        {0x299f31d0a4093822,
         0x85a308d3243f6a88,
         0x0370734413198a2e,
         {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const block found = philox(rows[i].key, rows[i].low, rows[i].high);
        require(memcmp(&found, &rows[i].answer, sizeof found) == 0, "answer %zu differs", i);
    }
    /* No element lies in the blocks of the other two. */
    const gpuc_view words = operand(GPUC_U32, 4);
    check(gpuc_cmd_random(words, 0, NULL));
    require(memcmp(mirror(words).first, &rows[0].answer, sizeof(block)) == 0, "the first differs");
}

/* Inside a block, or where the element's number or either word of its block's will carry. */
static uint64_t pick_first(gpuc_type type)
{
    const uint64_t carry = 16 / size_of(type) << 32, before = pick(trial.count + 1);
    const uint64_t firsts[] = {0, pick(40), random_bits(), carry - before, -before};
    return PICK_FROM(firsts);
}

static void cases(void)
{
    SWEEP (ONCE, "random gives Philox's known answers")
        known_answers();
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        SWEEP (type == GPUC_F32 ? SAMPLED : RARE, "random %s", name_of(type)) {
            gpuc_random_options options = {.substream = one_in(3) ? 0 : random_bits()};
            options.first = pick_first(type);
            const uint64_t seed = random_bits();
            check(gpuc_cmd_random(walked(type), seed, &options));
        }
    }
}

FAMILY(random, GPUC_CMD_RANDOM, reference, cases);
