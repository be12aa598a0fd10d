/* The program of `make run` beside `wc -lL`, as whole processes, on a file in the page cache. */
#include "../bench.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <unistd.h>

/* Lines of 0 to 160 printable ASCII characters, so that wc's columns are bytes. The file has no
 * name, so it cannot be left behind; children inherit its descriptor. */
struct Text {
    std::shared_ptr<FILE> file;
    size_t lines = 0, longest = 0;

    explicit Text(size_t bytes)
    {
        FILE *const created = tmpfile();
        if (!created)
            throw std::runtime_error("cannot make a temporary file");
        file.reset(created, fclose);
        const std::vector<char> letters = random_values<char>(1 << 16, ' ', '~');
        for (size_t left = bytes; left > 0; lines++) {
            const uint64_t bits = random_bits(1, lines);
            const size_t length = std::min<size_t>(bits % 161, left - 1);
            fwrite(&letters[(bits >> 32) % (letters.size() - 160)], 1, length, file.get());
            putc('\n', file.get());
            longest = std::max(longest, length);
            left -= length + 1;
        }
        if (fflush(file.get()) || ferror(file.get()) || fsync(fileno(file.get())))
            throw std::runtime_error("cannot write the temporary file; is its disk full?");
    }
};

static std::string output_of(const std::string &command)
{
    FILE *const pipe = popen(command.c_str(), "r");
    if (!pipe)
        throw std::runtime_error("cannot start " + command);
    std::string output;
    for (int character; (character = getc(pipe)) != EOF;)
        output += char(character);
    if (pclose(pipe))
        throw std::runtime_error(command + " failed");
    return output;
}

/* `figures` is the scanf format of the count of lines and the longest. */
static Side program(const char *name, Role role, const std::string &command, const char *figures,
                    const Text &text)
{
    const auto output = std::make_shared<std::string>();
    const std::string path = "/dev/fd/" + std::to_string(fileno(text.file.get()));
    const auto check = [=] {
        size_t lines, longest;
        return sscanf(output->c_str(), figures, &lines, &longest) == 2 && lines == text.lines &&
               longest == text.longest;
    };
    return {name, role, [=] { *output = output_of(command + " " + path); }, 0, check};
}

static void index_lines(Bench &bench)
{
    const Text text(bench.count);
    bench.sides = {
        program("gpucore", Role::ours, "GPUCORE_DEVICE=cpu build/examples/lines",
                "lines %zu longest %zu", text),
        program("wc -lL", Role::peer, "LC_ALL=C wc -lL", "%zu %zu", text),
    };
}

static const Rows rows = {
    {"lines of a file", index_lines, {{30, 1}}, {}},
};
