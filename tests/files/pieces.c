/* Seeded files of many pieces, from a path and from a pipe, against a plain sort of their edges. */
#define _POSIX_C_SOURCE 200809L
#include "files.h"

#include <fcntl.h>

typedef enum form {
    MATRIX,
    SYMMETRIC,
    SKEW_ARRAY,
    DIMACS,
    CLOSE_IDS,
    LATE_WIDE_IDS,
    SCATTERED_IDS,
    FORMS
} form;
static const char *const form_names[] = {
    "a matrix",  "a symmetric matrix",  "a skew array", "DIMACS",
    "close ids", "ids that widen late", "scattered ids"};

enum { SIDE = 400, VERTICES = 5000, ENTRIES = SIDE * (SIDE - 1) / 2 };

/* An edge's place among the others settles the order of duplicates. */
static struct placed {
    edge edge;
    size_t place;
} expected[2 * ENTRIES];
static size_t expected_count;
static uint64_t line_count;

static void expect(int64_t source, int64_t target, double weight)
{
    expected[expected_count] = (struct placed){{source, target, bits_of(weight)}, expected_count};
    expected_count++;
}

static int compare(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    if (a->edge.source != b->edge.source)
        return a->edge.source < b->edge.source ? -1 : 1;
    if (a->edge.target != b->edge.target)
        return a->edge.target < b->edge.target ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static int64_t random_id(form kind, size_t entry)
{
    const uint64_t vertex = random_bits() % VERTICES;
    if (kind == SCATTERED_IDS)
        return (int64_t)(vertex * 0x9e3779b97f4a7c15);
    if (kind == LATE_WIDE_IDS)
        return (int64_t)vertex + (entry > ENTRIES / 2 ? UINT32_MAX - 99 : UINT32_MAX - VERTICES);
    return kind == CLOSE_IDS ? 3 * (int64_t)vertex + 10 : (int64_t)vertex + 1;
}

static void end_line(FILE *file, form kind)
{
    static const char *const ends[] = {"\n", "\n", "\r\n", " \n", "\r"};
    fputs(ends[random_bits() % LENGTH(ends)], file);
    line_count++;
    if (random_bits() % 100 == 0) {
        fputs(random_bits() % 2 ? " \n" : kind == DIMACS ? "c 1 2 3\n" : "% 1 2 3\n", file);
        line_count++;
    }
}

/* The early lines are long, so that the room that they suggest is too little. */
static void write_entry(FILE *file, form kind, size_t entry, const char *between)
{
    const int64_t source = random_id(kind, entry), target = random_id(kind, entry);
    const double weight = (double)(random_bits() % 4096) / 8 - 100;
    fprintf(file, "%s%*" PRId64 "%s%" PRId64 "%s%g", kind == DIMACS ? "a " : "",
            entry < 500 ? 400 : 1, source, between, target, between, weight);
    expect(source, target, weight);
    if (kind == SYMMETRIC && source != target)
        expect(target, source, weight);
    end_line(file, kind);
}

static void write_array(FILE *file)
{
    for (int column = 1; column <= SIDE; column++) {
        for (int row = column + 1; row <= SIDE; row++) {
            const int value =
                column % 7 && random_bits() % 2 ? (int)(random_bits() % 999999) + 1 : 0;
            fprintf(file, "%d", value);
            end_line(file, SKEW_ARRAY);
            if (value)
                expect(row, column, value), expect(column, row, -value);
        }
    }
}

static void write_file(form kind)
{
    static const char *const separators[] = {" ", "\t", ",", ", ", ";"};
    const char *between = separators[random_bits() % (kind < CLOSE_IDS ? 2 : LENGTH(separators))];
    FILE *file = create_file("g");
    expected_count = 0;
    line_count = 2;
    if (kind == SKEW_ARRAY)
        fprintf(file, "%%%%MatrixMarket matrix array real skew-symmetric\n%d %d\n", SIDE, SIDE);
    else if (kind < DIMACS)
        fprintf(file, "%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n",
                kind ? "symmetric" : "general", VERTICES, VERTICES, ENTRIES);
    else
        fprintf(file, kind == DIMACS ? "c\np sp %d %d\n" : "# %d\n# %d\n", VERTICES, ENTRIES);
    if (kind == SKEW_ARRAY)
        write_array(file);
    for (size_t entry = 0; kind != SKEW_ARRAY && entry < ENTRIES; entry++)
        write_entry(file, kind, entry, between);
    fclose(file);
    qsort(expected, expected_count, sizeof *expected, compare);
}

static void note_progress(void *latest, uint64_t done, uint64_t total)
{
    uint64_t *before = latest;
    *before = done >= *before && (!total || done <= total) ? done : UINT64_MAX;
}

static bool reads_back(const char *path)
{
    uint64_t progress = 0;
    const gpuc_sparse_read_options options = {.weight_type = GPUC_F64,
                                              .progress = {note_progress, &progress}};
    gpuc_sparse *graph;
    gpuc_sparse_file file;
    NEED(gpuc_sparse_read(stream, path, &options, &graph, &file));
    const gpuc_sparse_info info = gpuc_sparse_describe(graph);
    edge *edges = edges_of(graph, file.ids);
    bool same = info.edges == expected_count && progress && progress != UINT64_MAX;
    for (size_t i = 0; same && i < expected_count; i++)
        same = !memcmp(&edges[i], &expected[i].edge, sizeof *edges);
    /* With every id on some edge, and none twice, the vertices are right too. */
    const gpuc_sparse_write_options ids = {.ids = file.ids,
                                           .weights = gpuc_sparse_edge_data(graph, 0)};
    NEED(gpuc_sparse_write(stream, path_of(file.ids.buffer ? "copy" : "copy.mtx"), graph, &ids));
    gpuc_sparse_release(graph);
    free(edges);
    return same;
}

static bool reads_from_pipe(void)
{
    char command[128];
    snprintf(command, sizeof command, "cat %s/g", folder);
    FILE *pipe = popen(command, "r");
    const bool same = pipe && dup2(fileno(pipe), STDIN_FILENO) >= 0 && reads_back("-");
    return pipe && !pclose(pipe) && same && fcntl(STDIN_FILENO, F_GETFD) >= 0;
}

/* Every later piece is bad too, and may be parsed first. */
static bool names_first_mistake(form kind)
{
    FILE *file = fopen(path_of("g"), "a");
    for (int i = 0; file && i < 100000; i++)
        fputs(kind == DIMACS ? "a 1 2 x\n" : "1 2 x\n", file);
    char words[64];
    snprintf(words, sizeof words, "g:%" PRIu64 ": |%s", line_count + 1,
             kind < CLOSE_IDS ? "more entries" : "which is not");
    gpuc_sparse *graph;
    return file && !fclose(file) &&
           failed_with(gpuc_sparse_read(stream, path_of("g"), NULL, &graph, NULL), GPUC_ERROR_FILE,
                       words);
}

/* A line end at each place around the end of the first piece, and then a line that is too long. */
static void test_long_lines(void)
{
    enum { PIECE = 128 << 10 };
    bool counted = true;
    gpuc_sparse *graph;
    for (int length = PIECE - 12; length < PIECE - 2; length++) {
        FILE *file = create_file("g");
        fprintf(file, "1 2\r\n%-*s\r\n3 4\r\nx", length, "#");
        fclose(file);
        counted &= failed_with(gpuc_sparse_read(stream, path_of("g"), NULL, &graph, NULL),
                               GPUC_ERROR_FILE, "g:4: |\"x\"");
    }
    tap_ok(counted, "a line end between two pieces counts once");
    FILE *file = create_file("g");
    fprintf(file, "1 2\n%-*s\n", PIECE, "3 4");
    fclose(file);
    FAILS(gpuc_sparse_read(stream, path_of("g"), NULL, &graph, NULL), GPUC_ERROR_FILE,
          "g:2: |128 KiB");
}

/* The first piece cannot tell what its comma is, and a later one settles it. */
static void test_late_marks(void)
{
    for (int point = 0; point < 2; point++) {
        FILE *file = create_file("g");
        expected_count = 0;
        while (expected_count < 40000) {
            fputs("1;2;1,125\n", file);
            expect(1, 2, 1.125);
        }
        fputs(point ? "1;3;0.5\n" : "1;3;0,5\n", file);
        expect(1, 3, 0.5);
        fclose(file);
        const gpuc_sparse_read_options options = {.weight_type = GPUC_F64};
        gpuc_sparse *graph;
        if (point)
            FAILS(gpuc_sparse_read(stream, path_of("g"), &options, &graph, NULL), GPUC_ERROR_FILE,
                  "g:1: |line 40001 a point");
        else
            tap_ok(reads_back(path_of("g")), "a late decimal comma settles the earlier ones");
    }
}

/* Ids of every length, with and without the line ends that the fastest loop takes. */
static void test_pairs(const char *between, const char *line_end)
{
    FILE *file = create_file("g");
    expected_count = 0;
    while (expected_count < 20000) {
        int64_t ids[2] = {10, 10};
        for (int end = 0; end < 2; end++) {
            for (uint64_t digits = expected_count == 19000 ? 9 : random_bits() % 8; digits--;)
                ids[end] *= 10;
            ids[end] = (int64_t)(random_bits() % (uint64_t)ids[end]);
        }
        fprintf(file, "%" PRId64 "%s%" PRId64 "%s", ids[0], between, ids[1], line_end);
        expect(ids[0], ids[1], 0);
    }
    fclose(file);
    qsort(expected, expected_count, sizeof *expected, compare);
    tap_ok(reads_back(path_of("g")), "bare pairs, with line ends of %zu bytes", strlen(line_end));
}

static void test_pair_limits(void)
{
    static const char *const endings[][2] = {{"0 1", "row is 0"},
                                             {"10 1", "row is 10"},
                                             {"1 8", "column is 8"},
                                             {"1 1 1", "3 fields"},
                                             {"1 1\n1 1\n1 1\n1 1", "more entries"}};
    bool refused = true;
    for (size_t i = 0; i < 3 * LENGTH(endings); i++) {
        char text[200];
        gpuc_sparse *graph;
        snprintf(text, sizeof text,
                 "%%%%MatrixMarket matrix coordinate pattern general\n9 7 %zu\n%s%s\n9 7\n9 7\n",
                 3 + i % 3, &"9 7\n9 7\n"[8 - 4 * (i % 3)], endings[i / 3][0]);
        refused &= failed_with(gpuc_sparse_read(stream, put("g", text), NULL, &graph, NULL),
                               GPUC_ERROR_FILE, endings[i / 3][1]);
    }
    tap_ok(refused, "a bad pair is refused wherever it falls among good ones");
}

static void tests(void)
{
    for (uint64_t round = 0; round < FORMS * effort(); round++) {
        const form kind = (form)(round % FORMS);
        write_file(kind);
        tap_ok(reads_back(path_of("g")), "%s, from a file", form_names[kind]);
        tap_ok(reads_back(path_of(kind < CLOSE_IDS ? "copy.mtx" : "copy")), "from what that wrote");
        tap_ok(reads_from_pipe(), "from a pipe");
        tap_ok(names_first_mistake(kind), "and the first mistake has its line");
    }
    test_pairs(" ", "\n");
    test_pairs("\t", "\r\n");
    test_pairs(",", " \n");
    test_pair_limits();
    test_long_lines();
    test_late_marks();
}

int main(int count, char **arguments)
{
    return run_tests(count, arguments, tests);
}
