/* Reading Matrix Market beside scipy, and the way from a file to its PageRank.
 *
 * Files are in the page cache. gpucore's read ends with a sorted CSR, and scipy's with its COO. */
#include "../graphs.h"

#include <charconv>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <sys/socket.h>
#include <unistd.h>

namespace
{
enum class Form { pattern, real, edge_list };

/* Of an entry. Summed, it ignores their order. */
uint64_t digest(uint64_t row, uint64_t column, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t mixed = ((row << 32 | column) ^ bits) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
}

/* The file has no name, so it cannot be left behind; children inherit its descriptor. */
struct GraphFile {
    std::shared_ptr<FILE> file;
    std::string path;
    uint64_t vertices, edges, sum = 0;

    GraphFile(const EdgeList &graph, Form form) : vertices(graph.vertices), edges(graph.size())
    {
        FILE *const created = tmpfile();
        if (!created)
            throw std::runtime_error("cannot make a temporary file");
        file.reset(created, fclose);
        path = "/dev/fd/" + std::to_string(fileno(created));
        if (form != Form::edge_list)
            fprintf(created, "%%%%MatrixMarket matrix coordinate %s general\n%zu %zu %zu\n",
                    form == Form::real ? "real" : "pattern", vertices, vertices, edges);
        for (size_t i = 0; i < edges; i++) {
            const double value = form == Form::real ? double(random_bits(4, i) >> 11) * 0x1p-53 : 1;
            write_entry(graph.sources[i] + 1, graph.destinations[i] + 1,
                        form == Form::real ? &value : nullptr);
            sum += digest(graph.sources[i], graph.destinations[i], value);
        }
        if (fflush(created) || ferror(created) || fsync(fileno(created)))
            throw std::runtime_error("cannot write the temporary file; is its disk full?");
    }

    void write_entry(uint32_t row, uint32_t column, const double *value) const
    {
        char line[64], *end = std::to_chars(line, line + 10, row).ptr;
        *end++ = ' ';
        end = std::to_chars(end, end + 10, column).ptr;
        if (value) {
            *end++ = ' ';
            end = std::to_chars(end, end + 32, *value).ptr;
        }
        *end++ = '\n';
        fwrite_unlocked(line, 1, size_t(end - line), file.get());
    }
};

using Graph = std::shared_ptr<gpuc_sparse>;

Graph read_graph(gpuc_stream *stream, const GraphFile &file)
{
    gpuc_sparse_read_options options = {};
    options.weight_type = GPUC_F64;
    gpuc_sparse *graph;
    require(gpuc_sparse_read(stream, file.path.c_str(), &options, &graph, nullptr));
    return {graph, gpuc_sparse_release};
}

template <class T> const T *host_data(gpuc_view view)
{
    return view.buffer ? static_cast<const T *>(gpuc_buffer_host(view.buffer)) + view.offset
                       : nullptr;
}

uint64_t digest(gpuc_stream *stream, const Graph &graph)
{
    gpuc_topology csr;
    require(gpuc_sparse_topology(stream, &csr, graph.get(), GPUC_CSR));
    const uint32_t *offsets = host_data<uint32_t>(csr.offsets),
                   *columns = host_data<uint32_t>(csr.destinations);
    const double *values = host_data<double>(gpuc_sparse_edge_data(graph.get(), 0));
    uint64_t sum = 0;
    for (uint64_t row = 0; row < csr.rows; row++)
        for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++)
            sum += digest(row, columns[i], values ? values[i] : 1);
    return sum;
}

/* mmread.py, which has started before anything is timed, and ends when its socket closes. */
class Scipy
{
    int ends[2] = {-1, -1};
    FILE *process;

  public:
    Scipy(const GraphFile &file, int64_t threads)
    {
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
            throw std::runtime_error("cannot make a socket pair");
        const std::string command = "exec build/peers/bin/python tests/bench/cpu/mmread.py " +
                                    file.path + " " + std::to_string(threads) + " " +
                                    std::to_string(ends[1]);
        process = popen(command.c_str(), "w");
        close(ends[1]);
    }

    Scipy(const Scipy &) = delete;

    ~Scipy()
    {
        shutdown(ends[0], SHUT_RDWR);
        close(ends[0]);
        if (process)
            pclose(process);
    }

    uint64_t ask(char request) const
    {
        uint64_t answer;
        if (send(ends[0], &request, 1, MSG_NOSIGNAL) != 1 ||
            recv(ends[0], &answer, sizeof answer, MSG_WAITALL) != sizeof answer)
            throw std::runtime_error("scipy did not answer; `make setup` installs it");
        return answer;
    }
};

/* Each side's last result is freed outside the time. Both must have the entries that were written.
 */
template <EdgeList (*make)(size_t), Form form> void read_matrix(Bench &bench)
{
    const GraphFile file(make(bench.count), form);
    gpuc_stream *const stream = bench.stream.get();
    gpuc_attribute threads;
    require(gpuc_device_attribute(bench.device, "THREADS", &threads));
    const auto scipy = std::make_shared<Scipy>(file, threads.number);
    const auto graph = std::make_shared<Graph>();
    scipy->ask('f');
    bench.sides = {{"gpucore", Role::ours, [=] { *graph = read_graph(stream, file); }, 0,
                    [=] { return digest(stream, *graph) == file.sum; }, [=] { *graph = nullptr; }},
                   {"scipy", Role::peer, [=] { scipy->ask('r'); }, 0,
                    [=] { return scipy->ask('d') == file.sum; }, [=] { scipy->ask('f'); }}};
}

/* Returns the sum of the ranks. The rounds are fixed, so that both sizes do the same work. */
double rank_file(gpuc_device *device, gpuc_stream *stream, const GraphFile &file)
{
    const Graph graph = read_graph(stream, file);
    gpuc_buffer *buffer;
    require(gpuc_buffer_create(device, GPUC_F64, gpuc_sparse_describe(graph.get()).rows, nullptr,
                               &buffer));
    const std::shared_ptr<gpuc_buffer> held(buffer, gpuc_buffer_release);
    const gpuc_view ranks = gpuc_buffer_view(buffer);
    gpuc_pagerank_options options = {};
    options.weights = gpuc_sparse_edge_data(graph.get(), 0);
    options.rounds = gpuc_int(10);
    require(gpuc_sparse_pagerank(stream, ranks, graph.get(), &options, nullptr));
    return std::accumulate(host_data<double>(ranks), host_data<double>(ranks) + ranks.count, 0.0);
}

double resident_bytes(const std::string &key)
{
    std::ifstream status("/proc/self/status");
    for (std::string line; getline(status, line);)
        if (line.rfind(key, 0) == 0)
            return 1024 * std::stod(line.substr(key.size()));
    throw std::runtime_error("/proc/self/status has no " + key);
}

/* What the process gains at its peak, with any mapped pages of the file. Over the limit, the row
 * fails; a small file is let off the reader's own buffers, which do not grow with it. */
void show_peak(const Bench &bench, const GraphFile &file)
{
    if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush))
        throw std::runtime_error("cannot reset the peak of resident memory");
    const double before = resident_bytes("VmRSS:");
    rank_file(bench.device, bench.stream.get(), file);
    const double peak = resident_bytes("VmHWM:") - before;
    const auto limit = double(32 * file.edges + 64 * file.vertices);
    printf("next row's peak memory: %.1f MB, %.0f%% of 32 B an edge + 64 B a vertex\n", peak / 1e6,
           100 * peak / limit);
    if (peak > std::max(limit, 64e6))
        throw std::runtime_error("the peak memory is over its limit");
}

Side ranking(const Bench &bench, const char *name, Role role, const GraphFile &file, int times)
{
    const auto sum = std::make_shared<double>();
    const auto run = [=, device = bench.device, stream = bench.stream.get()] {
        for (int i = 0; i < times; i++)
            *sum = rank_file(device, stream, file);
    };
    return {name, role, run, 0, [=] { return std::abs(*sum - 1) < 1e-9; }};
}

/* It is ahead when ten times the edges take under fifteen times as long. */
template <EdgeList (*make)(size_t), Form form> void file_to_pagerank(Bench &bench)
{
    const GraphFile whole(make(bench.count), form), tenth(make(bench.count / 10), form);
    show_peak(bench, whole);
    bench.sides = {ranking(bench, "gpucore", Role::ours, whole, 1),
                   ranking(bench, "15 x a tenth", Role::peer, tenth, 15)};
}

const Rows rows = {
    {"read mtx, Kronecker", read_matrix<kronecker_graph, Form::pattern>, {{24, 2}}, {}},
    {"read real mtx, Kronecker", read_matrix<kronecker_graph, Form::real>, {{24, 1}}, {}},
    {"read mtx, grid", read_matrix<grid_graph, Form::pattern>, {{24, 2}}, {}},
    {"read real mtx, grid", read_matrix<grid_graph, Form::real>, {{24, 1}}, {}},
    {"read mtx, path", read_matrix<path_graph, Form::pattern>, {{24, 2}}, {}},
    {"file to rank, Kronecker", file_to_pagerank<kronecker_graph, Form::edge_list>, {{25, 1}}, {}},
    {"real file to rank, Kron.", file_to_pagerank<kronecker_graph, Form::real>, {{25, 1}}, {}},
    {"file to rank, grid", file_to_pagerank<grid_graph, Form::pattern>, {{27, 1}}, {}},
    {"file to rank, path", file_to_pagerank<path_graph, Form::pattern>, {{27, 1}}, {}}};
} // namespace
