/* The CPU: the same threads for every side, and never two sides' threads at once. */
#include "../harness.h"
#include "peers.h"

#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <omp.h>
#include <tbb/global_control.h>
#include <tbb/scalable_allocator.h>
#include <tbb/version.h>
#include <thread>
#include <unistd.h>

char *Temporaries::allocate(size_t size)
{
    for (auto block = idle.begin(); block != idle.end(); ++block)
        if (block->second == size) {
            char *const memory = block->first;
            idle.erase(block);
            return memory;
        }
    return static_cast<char *>(gpuc_buffer_native(bench.allocate(GPUC_U8, size).buffer));
}

void Temporaries::deallocate(char *memory, size_t size)
{
    idle.emplace_back(memory, size);
}

static std::string first_line(const std::filesystem::path &path)
{
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

/* The word in brackets, of "always [madvise] never". */
static std::string huge_pages()
{
    const std::string modes = first_line("/sys/kernel/mm/transparent_hugepage/enabled");
    const size_t open = modes.find('['), close = modes.find(']');
    return close == std::string::npos ? "unknown" : modes.substr(open + 1, close - open - 1);
}

/* The caller included. A thread's state follows its name, which is in brackets. */
static int running_threads()
{
    int running = 0;
    for (const auto &thread : std::filesystem::directory_iterator("/proc/self/task")) {
        const std::string status = first_line(thread.path() / "stat");
        const size_t name_end = status.rfind(')');
        running += name_end != std::string::npos && status.compare(name_end, 3, ") R") == 0;
    }
    return running;
}

/* Other programs' time on all the cores. Ours is left out: a peer's BLAS spins when it loads. */
static double busy_seconds()
{
    double user = 0, nice = 0, system = 0;
    sscanf(first_line("/proc/stat").c_str(), "cpu %lf %lf %lf", &user, &nice, &system);
    return (user + nice + system) / double(sysconf(_SC_CLK_TCK)) -
           double(std::clock()) / CLOCKS_PER_SEC;
}

/* OpenMP suffers most: its barriers spin, so a shared core costs it whole time slices. */
static void warn_if_busy()
{
    const std::chrono::duration<double> pause(0.25);
    const double before = busy_seconds();
    std::this_thread::sleep_for(pause);
    const double cores = (busy_seconds() - before) / pause.count();
    if (cores > 0.3)
        printf("WARNING: other programs keep %.1f cores busy, which distorts the ratios\n", cores);
}

namespace platform
{
const char *const device_name = "cpu";
const bool is_card = false;

std::string start(gpuc_device *device)
{
    warn_if_busy();
    const std::string threads = attribute(device, "THREADS");
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           std::stoul(threads));
    omp_set_num_threads(std::stoi(threads));
    /* par_unseq takes no allocator, so TBB's own is told to keep its large blocks. */
    scalable_allocation_mode(TBBMALLOC_USE_HUGE_PAGES, 1);
    scalable_allocation_mode(TBBMALLOC_SET_HUGE_SIZE_THRESHOLD, 8 << 20);
    return attribute(device, "NAME") + ", " + attribute(device, "VECTOR_WIDTH") + ", " + threads +
           " threads, huge pages " + huge_pages() + "; Thrust " +
           std::to_string(THRUST_MAJOR_VERSION) + "." + std::to_string(THRUST_MINOR_VERSION) +
           ", oneTBB " + TBB_runtime_version() + ", compiler " __VERSION__;
}

/* Every pool spins for a while after its work, on the cores that the next side needs. */
void settle()
{
    for (int tries = 0; running_threads() > 1; tries++) {
        if (tries == 5000)
            throw std::runtime_error("idle threads never sleep; is OMP_WAIT_POLICY set to active?");
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

double seconds(const Bench &, const Side &side, size_t calls)
{
    return host_seconds(side, calls);
}
} // namespace platform
