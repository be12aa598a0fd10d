#include "preamble.h"

#include "../../base/host.h"

/* In the order in which they are tried: a later one may be part of a field between earlier ones. */
static const char gpuc__separators[] = ";\t,| ";

/* What a column's name says that it holds. */
enum {
    GPUC__NAMED_WEIGHT = 2,
    GPUC__NAMED_MEASURE,
    GPUC__NAMED_TIME,
    GPUC__NAMED_ASIDE,
    GPUC__UNKNOWN_NAME
};

static int gpuc__role_of(gpuc__field name)
{
    /* In the order of the roles. */
    static const char *const names[] = {
        "source* src* from* origin originid start startid startnode* node1* id1 u ",
        "target* dst* dest* to tonode* toid tovertex* end endid endnode* node2* id2 v ",
        "weight* edgeweight* ", "w wgt cost* length* dist* value* capacity* rating* ", "time ",
        /* The first is the empty name, of a data frame's index. */
        " id edgeid index key timestamp* date* year* unix* type* label* name* note* comment* "};
    int role = 0;
    while (role < GPUC__UNKNOWN_NAME && !gpuc__which_word(name, names[role]))
        role++;
    return role;
}

/* An end that is not named is guessed to be the first column whose name is unknown. */
static bool gpuc__find_names(gpuc__header *header, const gpuc__fields *fields)
{
    int columns[GPUC__UNKNOWN_NAME] = {-1, -1, -1, -1, -1, -1}, unknown[3] = {-1, -1, -1};
    bool known = false, numbers = false;
    for (int column = (int)gpuc__min((uint64_t)fields->count, GPUC__KEPT_FIELDS); column--;) {
        const int role = gpuc__role_of(fields->items[column]);
        if (role == GPUC__UNKNOWN_NAME)
            memmove(unknown + 1, unknown, 2 * sizeof *unknown);
        *(role == GPUC__UNKNOWN_NAME ? unknown : &columns[role]) = column;
        known |= role != GPUC__UNKNOWN_NAME && column < fields->filled;
        numbers |= gpuc__is_real(fields->items[column]);
    }
    int guesses = 0;
    for (int end = 0; end < 2; end++)
        header->ends[end] = columns[end] >= 0 ? columns[end] : unknown[guesses++];
    header->guessed = guesses;
    header->fields = fields->count;
    header->weight =
        columns[columns[GPUC__NAMED_WEIGHT] >= 0 ? GPUC__NAMED_WEIGHT : GPUC__NAMED_MEASURE];
    header->other = unknown[guesses] >= 0 ? unknown[guesses] : columns[GPUC__NAMED_TIME];
    return !guesses || (known && !numbers && unknown[guesses - 1] >= 0);
}

/* Prose has "from" and "to" in it too, so between blanks they must stand side by side. */
static bool gpuc__read_header(gpuc__header *header, gpuc__field line)
{
    header->in_comment = gpuc__is_idle(line);
    if (header->in_comment)
        line.start += strspn(line.start, "#%/ ");
    for (const char *separator = gpuc__separators; *separator; separator++) {
        gpuc__fields fields;
        gpuc__split_line(&fields, line, header->separator = *separator);
        if (!gpuc__find_names(header, &fields) ||
            (header->guessed && (header->in_comment || *separator == ' ')))
            continue;
        return *separator != ' ' || header->ends[0] + header->ends[1] == 1 ||
               (!header->in_comment && abs(header->ends[0] - header->ends[1]) == 1);
    }
    return false;
}

/* After such a header the next line is an edge, however broken. Any other may be prose, and counts
 * only if that line fits it. */
static bool gpuc__is_certain(const gpuc__header *header)
{
    return header->line && !header->in_comment && !header->guessed && header->separator != ' ';
}

/* Finds the separator with which these two columns hold numbers. */
static char gpuc__split_edge(gpuc__fields *fields, gpuc__field line, const int ends[2])
{
    const char *separator = gpuc__separators;
    for (gpuc__decimal number; *separator; separator++) {
        gpuc__split_line(fields, line, *separator);
        if (gpuc__field_to_decimal(gpuc__field_at(fields, ends[0]), &number) &&
            gpuc__field_to_decimal(gpuc__field_at(fields, ends[1]), &number))
            break;
    }
    return *separator;
}

static bool gpuc__follow_header(const gpuc__header *header, gpuc__syntax *syntax,
                                gpuc__fields *fields, gpuc__field line)
{
    char separator = gpuc__split_edge(fields, line, header->ends);
    if (!gpuc__is_certain(header) &&
        (!separator || fields->filled > header->fields || fields->count < header->fields))
        return false;
    if (!separator)
        gpuc__split_line(fields, line, separator = header->separator);
    syntax->separator = separator;
    syntax->fields = header->fields;
    memcpy(syntax->ends, header->ends, sizeof syntax->ends);
    const bool numeric = gpuc__is_numeric(gpuc__field_at(fields, header->other));
    syntax->weight = header->weight < 0 && numeric ? header->other : header->weight;
    syntax->label = syntax->weight < 0 ? header->other : -1;
    return true;
}

static bool gpuc__follow_order(gpuc__syntax *syntax, gpuc__fields *fields, gpuc__field line)
{
    syntax->separator = gpuc__split_edge(fields, line, syntax->ends);
    if (!syntax->separator)
        return false;
    const bool numeric = gpuc__is_numeric(gpuc__field_at(fields, 2));
    syntax->fields = fields->count;
    syntax->weight = numeric ? 2 : -1;
    syntax->label = !numeric && fields->count > 2 ? 2 : -1;
    return true;
}

static gpuc__title gpuc__title_of(gpuc__field line, uint64_t number)
{
    gpuc__title title = {number, 0, 0, gpuc__excerpt_of(line)};
    const char *const between = ";\t,| \"\r\n";
    for (gpuc__field word = {line.start, line.start}; word.end < line.end;) {
        word.start = word.end + strspn(word.end, ";\t,| \"");
        word.end = word.start + strcspn(word.start, between);
        gpuc__decimal unused;
        title.words += word.start < word.end;
        title.numbers += gpuc__field_to_decimal(word, &unused);
        word.end += word.start == word.end;
    }
    return title;
}

static gpuc_status gpuc__no_edge(const gpuc__title *title, gpuc__place *place)
{
    place->line = title->line;
    return gpuc__malformed("%s is not an edge, which starts with two whole numbers; if it is a "
                           "title, put a # before it",
                           title->excerpt.text);
}

/* No line that could be a broken edge is passed over in silence. The one just before the edges is
 * refused if it has numbers in it, and is a header of unknown names if it has none. */
static gpuc_status gpuc__judge_titles(const gpuc__preamble *preamble, int fields, bool named,
                                      gpuc__place *place)
{
    const gpuc__title *const last = preamble->titles + preamble->title_count;
    for (const gpuc__title *title = preamble->titles; title < last; title++) {
        const bool before_edges = title + 1 == last && !named;
        if (named && title->line == preamble->header.line)
            continue;
        if (before_edges && title->numbers &&
            (title->words == fields || 2 * title->numbers >= title->words))
            return gpuc__no_edge(title, place);
        if (title->numbers || (!named && !before_edges && title->words == fields))
            gpuc__log(place->host, GPUC_LOG_WARNING, "%s:%" PRIu64 ": %s is taken for a title",
                      place->path, title->line, title->excerpt.text);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__start_edges(const gpuc__preamble *preamble, gpuc__syntax *syntax,
                                     const gpuc__fields *fields, bool named, gpuc__place *place)
{
    const gpuc__header *const header = &preamble->header;
    syntax->format = GPUC_EDGE_LIST;
    syntax->named = named;
    syntax->other_columns = fields->filled > 2 + (syntax->weight >= 0);
    if (named && header->guessed && (header->ends[0] != 0 || header->ends[1] != 1))
        gpuc__log(place->host, GPUC_LOG_WARNING,
                  "%s:%" PRIu64 ": column %d is taken for the source, and %d for the target",
                  place->path, header->line, header->ends[0] + 1, header->ends[1] + 1);
    for (int column = 2; syntax->separator == ' ' && !named && column < fields->count; column++)
        syntax->ragged |= !gpuc__is_real(gpuc__field_at(fields, column));
    if (!named && !syntax->ragged && fields->filled > 4)
        gpuc__log(place->host, GPUC_LOG_WARNING,
                  "%s:%" PRIu64
                  ": of %d columns, the first are taken for source, target and weight",
                  place->path, place->line, fields->filled);
    return gpuc__judge_titles(preamble, fields->filled, named, place);
}

GPUC__SHARED gpuc_status gpuc__take_preamble(gpuc__preamble *preamble, gpuc__syntax *syntax,
                                             gpuc__place *place, gpuc__field line)
{
    gpuc__header *const kept = &preamble->header, header = {.line = place->line};
    gpuc__fields fields;
    const bool is_header = !gpuc__split_edge(&fields, line, syntax->ends) &&
                           gpuc__read_header(&header, line) &&
                           !(header.guessed && kept->line && !kept->guessed && !kept->in_comment);
    if (is_header && (!header.in_comment || !kept->line || kept->in_comment))
        *kept = header;
    if (gpuc__is_idle(line))
        return GPUC_OK;
    if (!is_header) {
        const bool named = kept->line && gpuc__follow_header(kept, syntax, &fields, line);
        if (named || gpuc__follow_order(syntax, &fields, line))
            return gpuc__start_edges(preamble, syntax, &fields, named, place);
        if (kept->guessed)
            kept->line = 0;
    }
    /* DIMACS has any number of comments before the line that makes it known. */
    gpuc__split_line(&fields, line, ' ');
    if (preamble->title_count < GPUC__MOST_TITLES)
        preamble->titles[preamble->title_count++] = gpuc__title_of(line, place->line);
    else if (!gpuc__which_word(gpuc__field_at(&fields, 0), "c "))
        return gpuc__no_edge(preamble->titles + (preamble->titles->line == kept->line), place);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__end_preamble(const gpuc__preamble *preamble, gpuc__place *place)
{
    const int count = preamble->title_count;
    if (!count ||
        (preamble->titles[count - 1].line == preamble->header.line && !preamble->header.guessed))
        return gpuc__judge_titles(preamble, 0, true, place);
    return gpuc__no_edge(
        preamble->titles + (count > 1 && preamble->titles->line == preamble->header.line), place);
}
