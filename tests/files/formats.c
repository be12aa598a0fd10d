/* Small files in every form that is read, and in every one that is refused. */
#define _POSIX_C_SOURCE 200809L
#include "files.h"

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"
#define PLAIN "3x3 1>2 2>30"
#define WEIGHTED "3x3 1>2=0.5 2>30=-4"

/* A graph as "ROWSxCOLUMNS SOURCE>TARGET=WEIGHT ...", or the message. */
static const char *outcome(const char *name, const char *text, gpuc_sparse_read_options options)
{
    static char result[4096];
    gpuc_sparse *graph = NULL;
    gpuc_sparse_file file;
    *warnings = '\0';
    if (gpuc_sparse_read(stream, put(name, text), &options, &graph, &file))
        return graph ? "a graph in spite of a failure" : gpuc_last_error() + strlen(folder) + 1;
    const gpuc_sparse_info info = gpuc_sparse_describe(graph);
    edge *edges = edges_of(graph, file.ids);
    char *end = result + sprintf(result, "%" PRIu64 "x%" PRIu64, info.rows, info.columns);
    for (const edge *at = edges; at < edges + info.edges; at++) {
        end += sprintf(end, " %" PRId64 ">%" PRId64, at->source, at->target);
        if (info.edge_sets)
            end += sprintf(end, "=%.17g",
                           options.weight_type == GPUC_F64   ? real_of(at->weight)
                           : options.weight_type == GPUC_I32 ? (int32_t)at->weight
                                                             : (double)(int64_t)at->weight);
    }
    free(edges);
    gpuc_sparse_release(graph);
    return result;
}

static const gpuc_sparse_read_options reals = {.weight_type = GPUC_F64},
                                      no_weights = {.drop_weights = 1};

static const struct {
    const char *name, *text, *graph, *warning;
} accepted[] = {
    {"Matrix Market", REAL "% note\n3 3 2\n2 1 .5\n1 3 -2.8E2\n", "3x3 1>3=-280 2>1=0.5", NULL},
    {"a rectangle", REAL "2 4 1\n2 4 1\n", "2x4 2>4=1", NULL},
    {"no entries", REAL "2 2 0\n", "2x2", NULL},
    {"no rows", REAL "0 0 0", "0x0", NULL},
    {"a symmetric diagonal, once", BANNER "coordinate real symmetric\n2 2 2\n1 1 5\n2 1 7\n",
     "2x2 1>1=5 1>2=7 2>1=7", NULL},
    {"the upper triangle", BANNER "coordinate pattern symmetric\n2 2 1\n1 2\n", "2x2 1>2 2>1",
     NULL},
    {"a pattern, with no weights of 0", BANNER "coordinate pattern general\n2 2 1\n1 2\n",
     "2x2 1>2", NULL},
    {"skew", BANNER "coordinate real skew-symmetric\n3 3 3\n2 1 4\n2 2 0\n3 1 inf\n",
     "3x3 1>2=-4 1>3=-inf 2>1=4 2>2=0 3>1=inf", NULL},
    {"stored zeros and duplicates", REAL "2 2 3\n1 2 9\n1 2 0\n1 2 3\n", "2x2 1>2=9 1>2=0 1>2=3",
     NULL},
    {"one %", "%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 +7\n", "1x1 1>1=7",
     NULL},
    {"capitals", " %%MATRIXMARKET  Matrix COORDINATE Real GENERAL\n1 1 1\n1 1 1D+2\n",
     "1x1 1>1=100", NULL},
    {"blank lines", "\n" REAL "\n%\n \n 2\t2  2 \n\n1 2 3\n% more\n\n\t2  1 4 \n\n",
     "2x2 1>2=3 2>1=4", NULL},
    {"an array", BANNER "array real general\n2 3\n1\n0\n-0.0\n4\n 5\n0e3\n",
     "2x3 1>1=1 1>3=5 2>2=4", NULL},
    {"a symmetric array", BANNER "array integer symmetric\n3 3\n1\n0\n3\n0\n5\n6\n",
     "3x3 1>1=1 1>3=3 2>3=5 3>1=3 3>2=5 3>3=6", NULL},
    {"a skew array", BANNER "array real skew-symmetric\n3 3\n1\n0\n3\n",
     "3x3 1>2=-1 2>1=1 2>3=-3 3>2=3", NULL},
    {"DIMACS", "c 9th challenge\nc\np sp 4 2\nc arcs\na 1 2 7\nA  3 1 0\n", "4x4 1>2=7 3>1=0",
     NULL},
    {"DIMACS flows", "p max 2 1\nn 1 s\nn 2 t\na 1 2 5\n", "2x2 1>2=5", NULL},
    {"DIMACS cliques", "p edge 3 1\ne 1 3\n", "3x3 1>3 3>1", NULL},
    {"decimal commas", "from;to;km\n1;2;-1,125\n1;3;7\n2;3;\"2,5E-1\"\n",
     "3x3 1>2=-1.125 1>3=7 2>3=0.25", NULL},
    {"PACE", "p tw 2 1\n1 2\n", "2x2 1>2 2>1", NULL},
    {"SNAP", "# Directed graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n2\t30\n1\t2\n", PLAIN,
     NULL},
    {"SNAP's undirected", "# Undirected graph: x\n1 2\n2 30\n", PLAIN, ":1: |undirected"},
    {"KONECT", "% asym signed\n% 2 3 3\n1 2 .5 1082040961\n2 30\t-4 1082155839 \n", WEIGHTED, NULL},
    {"KONECT's bipartite", "% bip unweighted\n1 2 \n2 30 \n", PLAIN, ":1: |bipartite"},
    {"NetworkX", "1 2 {}\n2 30 {}\n", PLAIN, NULL},
    {"NumPy", "1.000000000000000000e+00 2.0\n2 3.000000000000000000e+01\n", PLAIN, NULL},
    {"R", "\"\",\"from\",\"to\"\n\"1\",1e+05,2\n", "2x2 100000>2", NULL},
    {"pandas", ",source,target,weight\n0,1,2,0.5\n1,2,30,-4\n", WEIGHTED, NULL},
    {"Gephi",
     "Source,Target,Type,Id,Label,Weight\n1,2,Directed,0,,0.5\n2,30,Directed,1,\"a, b\",-4\n",
     WEIGHTED, NULL},
    {"a spreadsheet",
     "\xef\xbb\xbfsep=;\r\nRoads of Kent;;\r\n;;\r\nFrom;To;km\r\n1;2;0.5\r\n;;\r\n2;30;-4",
     WEIGHTED, NULL},
    {"a byte-order mark before an edge",
     "\xef\xbb\xbf"
     "1,2\n2,30\n",
     PLAIN, NULL},
    {"any line ends", "# x\r1 2\r\r\n2 30\r", PLAIN, NULL},
    {"quotes", "\"1\",\"2\",\"0.5\"\n\"2\", \"30\", \"-4\"\n", WEIGHTED, NULL},
    {"a trailing separator", "1,2,\n2,30,\n", PLAIN, NULL},
    {"bars", "1 | 2\n2|30\n", PLAIN, NULL},
    {"blanks typed for tabs", "1\t2\n2  30\n", PLAIN, NULL},
    {"comments after edges", "1 2 # first of 2\n// next\n2 30 % last\n", PLAIN, NULL},
    {"columns in reverse", "WEIGHT\tTarget Node\tSource Node\n0.5\t2\t1\n-4\t30\t2\n", WEIGHTED,
     NULL},
    {"the same in a comment", "# to from\n2 1\n30 2\n", PLAIN, NULL},
    {"prose in a comment", "# edges from to\n1 2 0.5\n2 30 -4\n", WEIGHTED, NULL},
    {"prose in a title", "Flights from here to there\n1 2\n2 30\n", PLAIN, NULL},
    {"unknown names", "a1,b1\n1,2\n2,30\n", PLAIN, NULL},
    {"an index before unknown names", ",a,b\n0,1,2\n1,2,30\n", PLAIN, ":1: |column 2|source"},
    {"a weight after unknown names", "a;b;year;weight\n1;2;1999;0.5\n2;30;2000;-4\n", WEIGHTED,
     NULL},
    {"words after the weight", "from,to,weight,road\n1,2,0.5,lane\n2,30,-4,street\n", WEIGHTED,
     NULL},
    {"a travel time", "from,to,time\n1,2,0.5\n2,30,-4\n", WEIGHTED, NULL},
    {"notes", "from,to,remark\n1,2,\n2,30,see page 3\n", PLAIN, NULL},
    {"times, which are no weights", "src,dst,timestamp\n1,2,99\n2,30,98\n", PLAIN, NULL},
    {"labels", "1 2 old friend\n2 30 a very new friend\n", PLAIN, NULL},
    {"a title with a number", "The karate club of 1977\n1 2\n2 30\n", PLAIN, ":1: |karate|title"},
    {"names above the edges", "a,b\nc,d\n1,2\n2,30\n", PLAIN, ":1: |\"a,b\"|title"},
    {"what may be a matrix", "1 2 0.5 0 0\n2 30 -4 0 0\n", WEIGHTED, ":1: |5 columns"},
    {"a header alone", "source,target\n", "0x0", NULL},
    {"extreme ids", "9223372036854775807 -9223372036854775808\n-1 +4294967296\n",
     "4x4 -1>4294967296 9223372036854775807>-9223372036854775808", NULL},
    {"special weights", "1 1 NaN\n1 2 -Infinity\n2 2 1e999\n", "2x2 1>1=nan 1>2=-inf 2>2=inf",
     NULL},
    {"a weight that is rounded", "1 1 9007199254740993\n", "1x1 1>1=9007199254740992", "rounded"},
};

static const struct {
    const char *text, *words;
} refused[] = {
    {"", "g:1: |empty"},
    {BANNER "array real", "g:1: |ends before the symmetry"},
    {BANNER "coordinate complex general\n1 1 1\n1 1 1 0\n", "g:1: |\"complex\""},
    {BANNER "array pattern general\n1 1\n", "g:1: |pattern"},
    {"%%MatrixMarket vector coordinate real general\n", "g:1: |\"vector\""},
    {REAL "% sizes?\n", "g:2: |ends before the line of sizes"},
    {REAL "2 -2 1\n", "g:2: |columns is -2"},
    {REAL "2 2\n", "g:2: |entries is missing"},
    {REAL "2147483648 1 1\n", "g:2: |2^31"},
    {BANNER "array real general\n2 2 4\n", "g:2: |3 fields"},
    {BANNER "coordinate real symmetric\n2 3 0\n", "g:2: |2 by 3|square"},
    {REAL "2 2 2000000000\n1 1 1\n", "g:3: |after 1 of the 2000000000"},
    {BANNER "array real general\n2000000000 2000000000\n1\n", "g:3: |after 1 of"},
    {REAL "2 2 1\n1 1 1\n\n2 2 2\nx\n", "g:5: |more entries than the 1"},
    {BANNER "array real general\n1 1\n0\n0\n", "g:4: |more entries"},
    {REAL "2 3 1\n3 1 1\n", "g:3: |row is 3|from 1 to 2"},
    {REAL "2 3 1\n1 0 1\n", "g:3: |column is 0|from 1 to 3"},
    {REAL "2 2 1\n1 18446744073709551617 1\n", "g:3: |18446744073709551617|2^63"},
    {REAL "2 2 1\r\n1 1\r\n", "g:3: |weight is missing"},
    {REAL "2 2 1\n1 1 1 0\n", "g:3: |4 fields"},
    {REAL "2 2 1\n1 1 1e\n", "g:3: |\"1e\""},
    {BANNER "coordinate integer general\n2 2 1\n1 1 1.5\n", "g:3: |\"1.5\"|integer"},
    {"p sp 2 1\ne 1 2\n", "g:2: |start with a"},
    {"p edge 3 3\n1 2\n2 3\n1 3\n", "g:2: |start with e"},
    {"p sp 2 2\na 1 2 3\n", "g:2: |after 1 of the 2"},
    {"p cnf 2 1\n", "g:1: |\"cnf\""},
    {"1,x\n2,3\n", "g:1: |\"1,x\" is not an edge"},
    {"x 2 3\n2 3 4\n", "g:1: |not an edge"},
    {"34\n1 2\n", "g:1: |not an edge"},
    {"source,target\na,b\n1,2\n", "g:2: |source is \"a\""},
    {"ann bob\nbob cat\n", "g:1: |two whole numbers"},
    {"1 2\n3\n", "g:2: |target is missing"},
    {"1 2\ntotal 1\n", "g:2: |\"total\""},
    {"1 2\n1.5 2\n", "g:2: |\"1.5\""},
    {"1 2\n3 4 0.5\n", "g:2: |3 fields|first has 2"},
    {"1\t2\t3\t4\n1\t\t3\t4\n", "g:2: |target is missing"},
    {"1\t2\t0,5\n", "g:1: |\"0,5\"|decimal comma"},
    {"1;2;7\n1;2;1,234\n", "g:2: |between thousands"},
    {"1;2;1.234\n\n1;2;0,5\n", "g:3: |line 1 a point"},
    {"1;2;0,5\n1;2;1.234,5\n", "g:2: |\"1.234,5\"|thousands"},
    {"1,2,3\n1,2,0,5\n", "g:2: |decimal comma"},
    {"source,target,weight\n1,2,0,5\n", "g:2: |decimal comma"},
    {"1.000;2\n", "g:1: |thousands"},
    {"1.23457E+11,2\n", "g:1: |rounded"},
    {"1,2,n/a\n2,3,4\n", "g:2: |may hold a weight"},
    {"from,to,km\n1,2,\n2,3,4\n", "g:3: |may hold a weight|column 3"},
    {"1,2\n#DIV/0!,3\n", "g:2: |#DIV/0!"},
    {"#N/A\t2\n1\t2\n", "g:1: |#N/A"},
    {"1 2 {'weight': 4}\n", "g:1: |may hold a weight"},
    {"1,2,3\n1,2,\xe2\x88\x92"
     "3\n",
     "g:2: |\\xe2\\x88\\x923|not ASCII"},
    {"1,2,x\n1,2,\"two\nlines\"\n", "g:2: |quotation"},
    {"1 2\n3 \033[2J45678901234567890123456789012345678901234567890123456789\n",
     "\"\\x1b[2J456|...\""},
    {"\x1f\x8b\x08", "g:1: |compressed"},
};

static void test_tables(void)
{
    for (size_t i = 0; i < LENGTH(accepted); i++) {
        const char *warning = accepted[i].warning;
        const bool right = same_text(outcome("g", accepted[i].text, reals), accepted[i].graph);
        if (!tap_ok(right && (warning ? mentions(warnings, warning) : !*warnings), "reads %s",
                    accepted[i].name))
            tap_note("warnings: %s", warnings);
    }
    for (size_t i = 0; i < LENGTH(refused); i++) {
        const char *message = outcome("g", refused[i].text, reals);
        if (!tap_ok(mentions(message, refused[i].words), "refuses with %s", refused[i].words))
            tap_note("got %s", message);
    }
}

#define GIVES(text, words, ...)                                                           \
    tap_ok(same_text(outcome("g", text, (gpuc_sparse_read_options){__VA_ARGS__}), words), \
           "with %s: %s", #__VA_ARGS__, words)

static void test_options(void)
{
    GIVES("1 2 3\n2 2 4\n", "2x2 1>2 2>1 2>2", .symmetrize = 1, .drop_weights = 1);
    GIVES(BANNER "coordinate pattern symmetric\n2 2 1\n2 1\n", "2x2 1>2 2>1", .symmetrize = 1);
    GIVES("1 2 3\n1 2 4\n5 5 1\n", "3x3 1>2=3", .weight_type = GPUC_I64, .drop_loops = 1,
          .drop_duplicates = 1);
    GIVES(REAL "%\n2 3 0\n", "g:3: the matrix is 2 by 3, and a graph's must be square",
          .square = 1);
    GIVES(BANNER "array real general\n1 2\n0\n1e-999\n", "1x2 1>2", .drop_weights = 1);
    GIVES(REAL "1 1 1\n1 1 x\n", "g:3: the weight is \"x\", which is not a number",
          .drop_weights = 1);
    GIVES("1;2;0,5\n", "2x2 1>2", .drop_weights = 1);
    GIVES("1,2,2024-05-01\n", "2x2 1>2", .drop_weights = 1);
    GIVES("1 2 -2147483648\n2 1 1.5e1\n", "2x2 1>2=-2147483648 2>1=15", .weight_type = GPUC_I32);
    GIVES(BANNER "coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", "2x2 1>2=-3 2>1=3",
          .weight_type = GPUC_I32);
    GIVES("1 2 2147483648\n", "g:1: the weight is \"2147483648\", which does not fit i32",
          .weight_type = GPUC_I32);
    GIVES("1 2 0.5\n", "g:1: the weight is \"0.5\", which does not fit i64",
          .weight_type = GPUC_I64);
    GIVES("1 2 1e39\n", "g:1: the weight is \"1e39\", which does not fit f32",
          .weight_type = GPUC_F32);
    tap_ok(mentions(outcome("g.MTX", "2 2 1\n1 2 1\n", no_weights), "g.MTX:1: |banner"),
           "a line of sizes is no edge");
}

static void test_description(void)
{
    gpuc_sparse *graph;
    gpuc_sparse_file file;
    NEED(gpuc_sparse_read(stream, put("g", "7 -3 1\n"), NULL, &graph, &file));
    tap_ok(file.format == GPUC_EDGE_LIST && file.weighted && !file.mirrored &&
               file.ids.type == GPUC_I64 &&
               file.ids.buffer == gpuc_sparse_vertex_data(graph, 0).buffer &&
               gpuc_sparse_edge_data(graph, 0).type == GPUC_F64,
           "an edge list is described, and its weights are kept as f64");
    gpuc_sparse_release(graph);
    NEED(gpuc_sparse_read(stream, put("g", "p edge 2 0\n"), NULL, &graph, &file));
    tap_ok(file.format == GPUC_DIMACS && !file.weighted && file.mirrored && !file.ids.buffer,
           "so is DIMACS");
    gpuc_sparse_release(graph);

    FAILS(gpuc_sparse_read(stream, path_of("absent"), NULL, &graph, NULL), GPUC_ERROR_FILE,
          "absent: cannot be read: No such file");
    FAILS(gpuc_sparse_read(stream, folder, NULL, &graph, NULL), GPUC_ERROR_FILE, "directory");
    REFUSED(gpuc_sparse_read(stream, NULL, NULL, &graph, NULL), "path is NULL");
    REFUSED(gpuc_sparse_read(stream, "g", &(gpuc_sparse_read_options){.weight_type = GPUC_U8},
                             &graph, NULL),
            "weight_type is u8");
    REFUSED(gpuc_sparse_read(stream, "g", &(gpuc_sparse_read_options){.reserved_flags = {0, 0, 1}},
                             &graph, NULL),
            "reserved");
}

static void tests(void)
{
    test_tables();
    test_options();
    test_description();
}

int main(int count, char **arguments)
{
    return run_tests(count, arguments, tests);
}
