/* ---- Telling the formats apart, and the heads of Matrix Market and DIMACS ---- */
#include "../../base/host.h"
#include "preamble.h"

/* Takes the field in `column` as one of `words`. */
static gpuc_status gpuc__take_word(const gpuc__fields *fields, int column, const char *what,
                                   const char *words, const char *rule, int *which)
{
    const gpuc__field field = gpuc__field_at(fields, column);
    if (field.start == field.end)
        return gpuc__malformed("the banner ends before the %s, which must be %s", what, rule);
    if (!(*which = gpuc__which_word(field, words)))
        return gpuc__malformed("the %s is %s, and must be %s", what, gpuc__excerpt_of(field).text,
                               rule);
    return GPUC_OK;
}

static gpuc_status gpuc__read_banner(gpuc__syntax *syntax, const gpuc__fields *fields)
{
    enum { PATTERN = 1, INTEGER, UNSIGNED };
    int object, form, field, symmetry;
    GPUC__TRY(gpuc__take_word(fields, 1, "object", "matrix ", "matrix", &object));
    GPUC__TRY(
        gpuc__take_word(fields, 2, "format", "coordinate array ", "coordinate or array", &form));
    GPUC__TRY(gpuc__take_word(fields, 3, "field", "pattern integer unsignedinteger real double ",
                              "real, integer or pattern", &field));
    GPUC__TRY(gpuc__take_word(fields, 4, "symmetry", "general skewsymmetric symmetric hermitian ",
                              "general, symmetric or skew-symmetric", &symmetry));
    syntax->format = GPUC_MATRIX_MARKET;
    syntax->array = form == 2;
    syntax->integers = field == INTEGER || field == UNSIGNED;
    syntax->symmetry = symmetry == 1 ? GPUC__GENERAL : symmetry == 2 ? GPUC__SKEW : GPUC__SYMMETRIC;
    syntax->fields = (syntax->array ? 0 : 2) + (field != PATTERN);
    syntax->weight = field == PATTERN ? -1 : syntax->fields - 1;
    return syntax->fields ? GPUC_OK : gpuc__malformed("an array cannot be a pattern");
}

static gpuc_status gpuc__take_count(const gpuc__fields *fields, int column, const char *what,
                                    uint64_t *count)
{
    int64_t value;
    GPUC__TRY(gpuc__parse_id(gpuc__field_at(fields, column), what, &value));
    if (value < 0)
        return gpuc__malformed("the %s is %" PRId64 ", which is negative", what, value);
    if (value > INT32_MAX)
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED, "the %s is %" PRId64 ", and the most is 2^31 - 1",
                          what, value);
    *count = (uint64_t)value;
    return GPUC_OK;
}

static gpuc_status gpuc__read_sizes(gpuc__syntax *syntax, const gpuc__fields *fields,
                                    const gpuc_sparse_read_options *options)
{
    GPUC__TRY(gpuc__take_count(fields, 0, "number of rows", &syntax->sizes[0]));
    GPUC__TRY(gpuc__take_count(fields, 1, "number of columns", &syntax->sizes[1]));
    const uint64_t rows = syntax->sizes[0], columns = syntax->sizes[1];
    if (rows != columns && (syntax->symmetry || options->square || options->symmetrize))
        return gpuc__malformed("the matrix is %" PRIu64 " by %" PRIu64 ", and %s must be square",
                               rows, columns, syntax->symmetry ? "a symmetric one" : "a graph's");
    if (fields->filled > 3 - syntax->array)
        return gpuc__malformed("the line of sizes has %d fields, and must have %d", fields->filled,
                               3 - syntax->array);
    if (!syntax->array)
        return gpuc__take_count(fields, 2, "number of entries", &syntax->entries);
    syntax->entries = !syntax->symmetry
                          ? rows * columns
                          : rows * (syntax->symmetry == GPUC__SKEW ? rows - 1 : rows + 1) / 2;
    return GPUC_OK;
}

/* The problems of the DIMACS challenges that are a graph: shortest paths and flows have arcs with
 * weights, cliques and colourings have edges, and PACE's problems have bare pairs. */
static gpuc_status gpuc__read_problem(gpuc__syntax *syntax, const gpuc__fields *fields)
{
    int problem;
    GPUC__TRY(gpuc__take_word(fields, 1, "problem", "sp max edge* col tw tdp ds cep ",
                              "sp, max, edge, col, tw, tdp, ds or cep", &problem));
    const bool arcs = problem <= 2, marked = problem <= 4;
    syntax->format = GPUC_DIMACS;
    syntax->symmetry = arcs ? GPUC__GENERAL : GPUC__SYMMETRIC;
    syntax->marker = (char)(arcs ? 'a' : marked ? 'e' : 0);
    syntax->ends[0] = marked;
    syntax->ends[1] = marked + 1;
    syntax->weight = arcs ? 3 : -1;
    syntax->fields = 2 + marked + arcs;
    GPUC__TRY(gpuc__take_count(fields, 2, "number of vertices", &syntax->sizes[0]));
    syntax->sizes[1] = syntax->sizes[0];
    return gpuc__take_count(fields, 3, "number of edges", &syntax->entries);
}

/* KONECT and SNAP say in a comment what an edge list cannot. */
static void gpuc__heed_comment(const gpuc__fields *fields, const gpuc__place *place,
                               const gpuc_sparse_read_options *options)
{
    const int word = gpuc__which_word(gpuc__field_at(fields, 0), "bip sym undirected ");
    if (word == 1 || (word && !options->symmetrize))
        gpuc__log(place->host, GPUC_LOG_WARNING, "%s:%" PRIu64 ": the file says that it is %s",
                  place->path, place->line,
                  word == 1 ? "bipartite, but an id is the same vertex in both columns"
                            : "undirected, but is read as directed");
}

typedef struct gpuc__head {
    gpuc__syntax *syntax;
    gpuc__place *place;
    const gpuc_sparse_read_options *options;
    gpuc__preamble preamble;
    bool has_text, done;
} gpuc__head;

static gpuc_status gpuc__take_head_line(gpuc__head *head, gpuc__field line)
{
    gpuc__syntax *const syntax = head->syntax;
    const bool idle = gpuc__is_idle(line);
    gpuc__fields fields;
    const gpuc__field bare = {line.start + strspn(line.start, idle ? "#% \t" : " \t"), line.end};
    gpuc__split_line(&fields, bare, ' ');
    head->has_text |= line.start + strspn(line.start, " \t") != line.end;
    if (syntax->format) {
        head->done = !idle;
        return idle ? GPUC_OK : gpuc__read_sizes(syntax, &fields, head->options);
    }
    if (gpuc__which_word(gpuc__field_at(&fields, 0), "matrixmarket* ") &&
        ((bare.start != line.start && bare.start[-1] == '%') ||
         gpuc__which_word(gpuc__field_at(&fields, 1), "matrix ")))
        return gpuc__read_banner(syntax, &fields);
    if (!idle && gpuc__which_word(gpuc__field_at(&fields, 0), "p ") &&
        gpuc__has_digit(gpuc__field_at(&fields, 2))) {
        head->done = true;
        return gpuc__read_problem(syntax, &fields);
    }
    /* A line of sizes would pass for an edge. */
    if (!idle && gpuc__which_extension(head->place->path, "mtx mm "))
        return gpuc__malformed("a Matrix Market file starts with a banner, such as "
                               "%%%%MatrixMarket matrix coordinate real general");
    if (idle && head->place->line == 1)
        gpuc__heed_comment(&fields, head->place, head->options);
    const gpuc_status status = gpuc__take_preamble(&head->preamble, syntax, head->place, line);
    head->done = syntax->format;
    return status;
}

static gpuc_status gpuc__end_head(gpuc__head *head)
{
    head->place->line = gpuc__max(head->place->line, 1);
    if (head->syntax->format)
        return gpuc__malformed("the file ends before the line of sizes");
    if (!head->has_text)
        return gpuc__malformed("the file is empty");
    if (gpuc__which_extension(head->place->path, "mtx mm "))
        return gpuc__malformed("the file has no Matrix Market banner");
    head->syntax->format = GPUC_EDGE_LIST;
    return gpuc__end_preamble(&head->preamble, head->place);
}

GPUC__SHARED gpuc_status gpuc__read_head(gpuc__syntax *syntax, gpuc__input *input,
                                         gpuc__place *place, char text[GPUC__PIECE_ROOM],
                                         const gpuc_sparse_read_options *options)
{
    const gpuc_type kept = options->weight_type ? options->weight_type : (gpuc_type)GPUC_F64;
    gpuc__head head = {.syntax = syntax, .place = place, .options = options};
    *syntax = (gpuc__syntax){.separator = ' ',
                             .ends = {0, 1},
                             .weight = -1,
                             .label = -1,
                             .sizes = {UINT64_MAX, UINT64_MAX},
                             .entries = UINT64_MAX,
                             .type = options->drop_weights ? 0 : kept};
    gpuc__powers_init(&syntax->powers);
    const char *at = text, *end = text;
    while (!head.done) {
        const char *const start = at == end ? text : at;
        place->line++;
        if (at == end) {
            size_t length;
            GPUC__TRY(gpuc__input_take(input, text, &length));
            place->line -= !length;
            if (!length)
                return gpuc__end_head(&head);
            at = text, end = text + length;
        }
        const gpuc__field line = gpuc__take_line(&at);
        if (memchr(start, 0, (size_t)(at - start)) || *start == '\x1f')
            return gpuc__malformed("this is not ASCII or UTF-8 text; if it is compressed, unpack "
                                   "it, and if it is UTF-16 or a workbook, save it as CSV");
        GPUC__TRY(gpuc__take_head_line(&head, line));
        if (syntax->format == GPUC_EDGE_LIST)
            at = start, place->line--;
        else if (!syntax->format)
            syntax->separator = ' ';
    }
    gpuc__input_return(input, at, (size_t)(end - at));
    return GPUC_OK;
}
