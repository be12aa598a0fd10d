/* How fast this machine's memory can be filled, read and copied. */
#include "peers.h"

#include <cstring>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
typedef uint64_t Vector __attribute__((vector_size(64), may_alias));
#define STREAM(to, value) _mm512_stream_si512(reinterpret_cast<__m512i *>(to), __m512i(value))
#elif defined(__AVX__)
typedef uint64_t Vector __attribute__((vector_size(32), may_alias));
#define STREAM(to, value) _mm256_stream_si256(reinterpret_cast<__m256i *>(to), __m256i(value))
#elif defined(__x86_64__)
typedef uint64_t Vector __attribute__((vector_size(16), may_alias));
#define STREAM(to, value) _mm_stream_si128(reinterpret_cast<__m128i *>(to), __m128i(value))
#else
typedef uint64_t Vector __attribute__((vector_size(16), may_alias));
#define STREAM(to, value) (*(to) = (value))
#endif

/* Below this, the caches decide and memory is no limit. */
static const size_t least_bytes = 1 << 20;
static const size_t lanes = sizeof(Vector) / sizeof(uint64_t);

struct Vectors {
    Vector *data;
    size_t count;

    explicit Vectors(gpuc_view whole)
        : data(static_cast<Vector *>(gpuc_buffer_native(whole.buffer))),
          count(whole.count * GPUC_TYPE_SIZE(whole.type) / sizeof(Vector))
    {
    }

    size_t bytes() const
    {
        return count * sizeof(Vector);
    }
};

template <class Value> static void stream_out(Vectors to, Value value)
{
#pragma omp parallel firstprivate(to, value)
    {
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < to.count; i++)
            STREAM(to.data + i, value(i));
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    }
}

static uint64_t sum_words(Vectors from)
{
    uint64_t total = 0;
#pragma omp parallel firstprivate(from) reduction(+ : total)
    {
        Vector sums = {};
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < from.count; i += 4)
            sums += (from.data[i] + from.data[i + 1]) + (from.data[i + 2] + from.data[i + 3]);
        for (size_t lane = 0; lane < lanes; lane++)
            total += sums[lane];
    }
    return total;
}

void add_fill_limit(Bench &bench, gpuc_view destination, double target)
{
    static const uint64_t pattern = 0x5a5a5a5a5a5a5a5a;
    const Vectors to(destination);
    const auto run = [=] { stream_out(to, [](size_t) { return Vector{} + pattern; }); };
    const auto check = [=] {
        const auto *bytes = reinterpret_cast<const uint8_t *>(to.data);
        return size_t(std::count(bytes, bytes + to.bytes(), uint8_t(pattern))) == to.bytes();
    };
    if (to.bytes() >= least_bytes)
        bench.sides.push_back({"limit: fill", Role::yardstick, run, target, check});
}

void add_read_limit(Bench &bench, gpuc_view source, double target)
{
    const Vectors from(source);
    const auto total = std::make_shared<uint64_t>();
    const auto check = [=] {
        uint64_t expected = 0;
        for (size_t i = 0; i < from.count * lanes; i++)
            expected += from.data[i / lanes][i % lanes];
        return *total == expected;
    };
    if (from.bytes() >= least_bytes)
        bench.sides.push_back(
            {"limit: read", Role::yardstick, [=] { *total = sum_words(from); }, target, check});
}

void add_copy_limit(Bench &bench, gpuc_view destination, gpuc_view source, double target)
{
    const Vectors to(destination), from(source);
    const auto run = [=] { stream_out(to, [=](size_t i) { return from.data[i]; }); };
    const auto check = [=] { return memcmp(to.data, from.data, to.bytes()) == 0; };
    if (to.bytes() >= least_bytes)
        bench.sides.push_back({"limit: copy", Role::yardstick, run, target, check});
}
