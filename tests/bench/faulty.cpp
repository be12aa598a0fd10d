/* Rows that the harness must fail, and two that it must pass, for bench.t. */
#include "bench.h"

#include <algorithm>

/* Ours fills with `value`, where 7 is right. */
static Array<int32_t> fill_with(Bench &bench, int value)
{
    const auto out = bench.output(std::vector<int32_t>(bench.count, 7));
    bench.ours(gpuc_cmd_fill(out.view, gpuc_int(value)));
    bench.sides.push_back({"loop", Role::peer, [=] { std::fill(out.data, out.end(), 7); }});
    return out;
}

static void all_right(Bench &bench)
{
    fill_with(bench, 7);
}

static void ours_wrong(Bench &bench)
{
    fill_with(bench, 8);
}

static void last_element_skipped(Bench &bench)
{
    const auto out = fill_with(bench, 7);
    bench.sides.push_back({"skipper", Role::peer, [=] { std::fill(out.data, out.end() - 1, 7); }});
}

static void own_check_fails(Bench &bench)
{
    fill_with(bench, 7);
    bench.sides.push_back({"idler", Role::yardstick, [] {}, 0, [] { return false; }});
}

static void nothing_expected(Bench &bench)
{
    bench.ours(gpuc_cmd_fill(bench.allocate(GPUC_I32, bench.count), gpuc_int(7)));
}

static void input_restored(Bench &bench)
{
    const auto out = fill_with(bench, 7);
    Side in_place = {"in place", Role::peer,
                     [=] { std::for_each(out.data, out.end(), [](int32_t &x) { x++; }); }};
    in_place.prepare = [=] { std::fill(out.data, out.end(), 6); };
    bench.sides.push_back(in_place);
}

static const Rows rows = {
    {"all right", all_right, {{12, 1e9}}, {}},
    {"ours wrong", ours_wrong, {{12, 0}}, {}},
    {"last element skipped", last_element_skipped, {{12, 0}}, {}},
    {"own check fails", own_check_fails, {{12, 0}}, {}},
    {"nothing expected", nothing_expected, {{12, 0}}, {}},
    {"input restored", input_restored, {{12, 0}}, {}},
};
