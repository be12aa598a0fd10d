/* The benchmark's command line. A wrong result fails it; a missed target is only reported. */
#include "harness.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

static const char usage[] =
    "arguments: [--size LOG2]... [--rounds N] [--record FILE] [--list] [TEXT...]\n"
    "  TEXT      run the rows whose names hold any TEXT, such as scan or 2^10 (default: all)\n"
    "  --size    run each row on 2^LOG2 elements (0 to 30), and not at its own sizes\n"
    "  --rounds  time each side N times (1 to 1000; default 9)\n"
    "  --record  also write each side's figures to FILE, with tabs between them\n"
    "  --list    name the rows, and run nothing\n";

struct Options {
    int rounds = 9;
    std::vector<int> sizes;
    std::string record;
    bool list = false;
    std::vector<std::string> filters;
};

struct Case {
    std::string label;
    const Row *row;
    Size size;
    bool first_size;
};

static int parse_number(const std::string &option, const char *text, int least, int most)
{
    char *end = nullptr;
    const long number = text ? strtol(text, &end, 10) : 0;
    if (end == text || *end || number < least || number > most)
        throw std::invalid_argument(option + " takes a number from " + std::to_string(least) +
                                    " to " + std::to_string(most));
    return int(number);
}

static Options parse(char **arguments)
{
    Options options;
    while (*++arguments) {
        const std::string word = *arguments;
        if (word == "--size")
            options.sizes.push_back(parse_number(word, *++arguments, 0, 30));
        else if (word == "--rounds")
            options.rounds = parse_number(word, *++arguments, 1, 1000);
        else if (word == "--record" && arguments[1])
            options.record = *++arguments;
        else if (word == "--list")
            options.list = true;
        else if (word[0] == '-')
            throw std::invalid_argument("unknown option " + word);
        else
            options.filters.push_back(word);
    }
    return options;
}

/* A size that the row does not list has no target. */
static std::vector<Size> sizes_to_run(const std::vector<Size> &listed,
                                      const std::vector<int> &asked)
{
    if (asked.empty() || listed.empty())
        return listed;
    std::vector<Size> sizes;
    for (const int log2 : asked) {
        const auto found = std::find_if(listed.begin(), listed.end(),
                                        [=](Size size) { return size.log2 == log2; });
        sizes.push_back(found == listed.end() ? Size{log2, 0} : *found);
    }
    return sizes;
}

static std::vector<Case> choose(const Options &options)
{
    std::vector<Case> cases;
    for (const Row &row : all_rows()) {
        const std::vector<Size> &listed = platform::is_card ? row.cuda : row.cpu;
        for (const Size &size : sizes_to_run(listed, options.sizes)) {
            const std::string label = row.name + (" 2^" + std::to_string(size.log2));
            const auto matches = [&](const std::string &text) {
                return label.find(text) != std::string::npos;
            };
            if (options.filters.empty() ||
                std::any_of(options.filters.begin(), options.filters.end(), matches))
                cases.push_back({label, &row, size, size.log2 == listed[0].log2});
        }
    }
    if (cases.empty())
        throw std::invalid_argument("no row has such a name; --list names them");
    return cases;
}

static void run_case(gpuc_device *device, const Case &chosen, int rounds, Tally &tally,
                     std::ostream &record)
{
    tally.rows++;
    try {
        Bench bench(device, size_t(1) << chosen.size.log2);
        chosen.row->set_up(bench);
        const Measurement measurement = measure(bench, rounds);
        print_row(chosen.label, bench, measurement, chosen.size.target, chosen.first_size, tally);
        record_row(record, chosen.row->name, chosen.size, bench, measurement, chosen.first_size);
    } catch (const std::exception &error) {
        printf("%s FAILED: %s\n", chosen.label.c_str(), error.what());
        tally.failed++;
    }
}

static int run(const std::vector<Case> &cases, const Options &options)
{
    std::ofstream record(options.record.empty() ? "/dev/null" : options.record);
    if (!record)
        throw std::runtime_error("cannot write " + options.record);
    const std::shared_ptr<gpuc_device> device = open_device(platform::device_name);
    const std::string set_up =
        platform::start(device.get()) + "; " + std::to_string(options.rounds) + " rounds";
    puts(set_up.c_str());
    record << set_up << '\n';
    print_heading();
    Tally tally;
    for (const Case &chosen : cases)
        run_case(device.get(), chosen, options.rounds, tally, record);
    printf("\n%d rows: %d failed, %d behind a peer; %d of %d targets met\n", tally.rows,
           tally.failed, tally.behind, tally.met, tally.targets);
    return tally.failed != 0;
}

int main(int, char **arguments)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        const Options options = parse(arguments);
        const std::vector<Case> cases = choose(options);
        if (!options.list)
            return run(cases, options);
        for (const Case &chosen : cases)
            puts(chosen.label.c_str());
        return 0;
    } catch (const std::invalid_argument &error) {
        fprintf(stderr, "bench: %s\n%s", error.what(), usage);
        return 2;
    } catch (const std::exception &error) {
        fprintf(stderr, "bench: %s\n", error.what());
        return 1;
    }
}
