/* A task graph's replay, beside oneTBB's flow graph with lightweight nodes. Node i of either side
 * writes one element, from the one of the node before it: in a fan, the first. */
#include "../bench.h"

#include <deque>
#include <tbb/flow_graph.h>

namespace
{
// clang-format off
GPUC_FOR_EACH(follow, (index(i), out(uint32_t, to), in(uint32_t, from)), { to[i] = from[i] + 1; });
// clang-format on

struct Step {
    uint32_t *to;
    const uint32_t *from;

    void operator()(tbb::flow::continue_msg) const noexcept
    {
        *to = *from + 1;
    }
};

void call_step(void *step)
{
    (*static_cast<const Step *>(step))({});
}

struct Flow {
    tbb::flow::graph graph;
    std::deque<tbb::flow::continue_node<tbb::flow::continue_msg, tbb::flow::lightweight>> nodes;
    std::deque<Step> steps;
};

/* A lightweight node calls the next, so the peer's stack limits the length of a chain. A row is as
 * many chains of `length` as it takes, which all start from one node. */
template <size_t length, bool callbacks> void replay(Bench &bench)
{
    const auto before = [](size_t node) { return (node - 1) % length ? node - 1 : 0; };
    std::vector<uint32_t> expected(bench.count, 1);
    for (size_t i = 1; i < bench.count; i++)
        expected[i] = expected[before(i)] + 1;
    const auto zero = bench.input(std::vector<uint32_t>(1));
    const auto cells = bench.output(std::move(expected));

    const auto flow = std::make_shared<Flow>();
    std::vector<gpuc_node> nodes(bench.count);
    gpuc_graph *graph;
    require(gpuc_graph_create(bench.device, &graph));
    for (size_t i = 0; i < bench.count; i++) {
        const size_t from = i ? before(i) : 0;
        flow->steps.push_back({cells.data + i, i ? cells.data + from : zero.data});
        flow->nodes.emplace_back(flow->graph, flow->steps.back());
        if (i)
            tbb::flow::make_edge(flow->nodes[from], flow->nodes[i]);
        const gpuc_view views[] = {gpuc_view_slice(cells.view, i, 1),
                                   i ? gpuc_view_slice(cells.view, from, 1) : zero.view};
        require(gpuc_graph_add(graph,
                               callbacks ? gpuc_cmd_host(call_step, &flow->steps.back(), nullptr)
                                         : gpuc_cmd_for_each(views, 2, &follow, nullptr),
                               &nodes[from], i != 0, &nodes[i]));
    }
    gpuc_exec *made;
    require(gpuc_graph_instantiate(graph, &made));
    gpuc_graph_release(graph);
    const std::shared_ptr<gpuc_exec> exec(made, gpuc_exec_release);
    bench.sides.push_back({"gpucore", Role::ours, [exec, stream = bench.stream.get()] {
                               require(gpuc_exec_launch(exec.get(), stream));
                               require(gpuc_stream_wait(stream));
                           }});
    bench.sides.push_back({"oneTBB", Role::peer, [flow] {
                               flow->nodes[0].try_put({});
                               flow->graph.wait_for_all();
                           }});
}

void count_call(void *calls)
{
    __atomic_add_fetch(static_cast<size_t *>(calls), 1, __ATOMIC_RELAXED);
}

/* Builds, instantiates and runs a graph, `times` over. */
Side building(const Bench &bench, const char *name, Role role, bool fan, size_t count, size_t times)
{
    const auto calls = std::make_shared<size_t>();
    const auto run = [=, device = bench.device, stream = bench.stream.get()] {
        *calls = 0;
        for (size_t time = 0; time < times; time++) {
            gpuc_graph *graph;
            gpuc_exec *exec;
            gpuc_node before = 0;
            require(gpuc_graph_create(device, &graph));
            for (size_t i = 0; i < count; i++)
                require(gpuc_graph_add(graph, gpuc_cmd_host(count_call, calls.get(), nullptr),
                                       &before, i != 0, fan && i ? nullptr : &before));
            require(gpuc_graph_instantiate(graph, &exec));
            require(gpuc_exec_launch(exec, stream));
            require(gpuc_stream_wait(stream));
            gpuc_exec_release(exec);
            gpuc_graph_release(graph);
        }
    };
    return {name, role, run, 0, [=] { return *calls == count * times; }};
}

/* It is ahead when ten times the nodes take under fifteen times as long. */
template <bool fan> void build(Bench &bench)
{
    bench.sides = {building(bench, "gpucore", Role::ours, fan, bench.count, 1),
                   building(bench, "15 x a tenth", Role::peer, fan, bench.count / 10, 15)};
}

const Rows rows = {{"build and run, chain", build<false>, {{20, 1}}, {}},
                   {"build and run, fan", build<true>, {{20, 1}}, {}},
                   {"replay, chains", replay<1024, false>, {{10, 5}, {16, 5}}, {}},
                   {"replay, fan", replay<1, false>, {{10, 5}, {16, 5}}, {}},
                   {"replay callbacks, chains", replay<1024, true>, {{16, 5}}, {}},
                   {"replay callbacks, fan", replay<1, true>, {{16, 5}}, {}}};
} // namespace
