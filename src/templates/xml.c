#include "xml.h"

#include "../base/library.h"
#include "../base/system.h"
#include "spelling.h"

#include <pthread.h>

/* From xmlParserOption, xmlReaderTypes, xmlErrorLevel and xmlParserErrors. */
enum {
    GPUC__XML_NONET = 1 << 11,
    GPUC__XML_BIG_LINES = 1 << 22,
    GPUC__XML_ELEMENT = 1,
    GPUC__XML_TEXT = 3,
    GPUC__XML_CDATA = 4,
    GPUC__XML_DOCTYPE = 10,
    GPUC__XML_SPACE = 14,
    GPUC__XML_END = 15,
    GPUC__XML_LEVEL_ERROR = 2,
    GPUC__XML_NO_MEMORY = 2
};

/* The start of xmlError, which is the same under both sonames. */
typedef struct gpuc__xml_error {
    int domain, code;
    const char *message;
    int level;
    const char *file;
    int line;
} gpuc__xml_error;

typedef void gpuc__xml_handler(void *user, const gpuc__xml_error *error);

typedef struct gpuc__libxml2 {
    void (*xmlInitParser)(void);
    void *(*xmlReaderForMemory)(const char *bytes, int size, const char *url, const char *encoding,
                                int options);
    void (*xmlFreeTextReader)(void *reader);
    void (*xmlTextReaderSetStructuredErrorHandler)(void *reader, gpuc__xml_handler *, void *user);
    int (*xmlTextReaderRead)(void *reader);
    int (*xmlTextReaderNodeType)(void *reader);
    int (*xmlTextReaderIsEmptyElement)(void *reader);
    int (*xmlTextReaderMoveToNextAttribute)(void *reader);
    const char *(*xmlTextReaderConstName)(void *reader);
    const char *(*xmlTextReaderConstValue)(void *reader);
    void *(*xmlTextReaderCurrentNode)(void *reader);
    long (*xmlGetLineNo)(const void *node);
    /* The calling thread's handler, which gets the errors that belong to no reader. */
    gpuc__xml_handler **(*__xmlStructuredError)(void);
    void **(*__xmlStructuredErrorContext)(void);
} gpuc__libxml2;

/* Written once, under the lock. A failure is not kept, since it may be mended. */
static gpuc__libxml2 gpuc__xml;
static pthread_mutex_t gpuc__xml_lock = PTHREAD_MUTEX_INITIALIZER;

/* A copy that the process holds comes first, because two versions in one process crash. */
static void *gpuc__xml_library(void)
{
    static const char *const sonames[] = {"libxml2.so.16", "libxml2.so.2"};
    void *library = NULL;
    for (size_t i = 0; !library && i < GPUC__LENGTH(sonames); i++)
        library = gpuc__library_resident(sonames[i]);
    const char *path = gpuc__environment("GPUCORE_LIBXML2");
    if (!library && path)
        return gpuc__library_open(path);
    for (size_t i = 0; !library && i < GPUC__LENGTH(sonames); i++)
        library = gpuc__library_open(sonames[i]);
    return library;
}

static gpuc_status gpuc__xml_bind(void)
{
    static const gpuc__symbol symbols[] = {
        GPUC__SYMBOL(gpuc__libxml2, xmlInitParser),
        GPUC__SYMBOL(gpuc__libxml2, xmlReaderForMemory),
        GPUC__SYMBOL(gpuc__libxml2, xmlFreeTextReader),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderSetStructuredErrorHandler),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderRead),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderNodeType),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderIsEmptyElement),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderMoveToNextAttribute),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderConstName),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderConstValue),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderCurrentNode),
        GPUC__SYMBOL(gpuc__libxml2, xmlGetLineNo),
        GPUC__SYMBOL(gpuc__libxml2, __xmlStructuredError),
        GPUC__SYMBOL(gpuc__libxml2, __xmlStructuredErrorContext)};
    gpuc__libxml2 functions;
    void *library = gpuc__xml_library();
    if (!library || gpuc__library_bind(library, "it", symbols, GPUC__LENGTH(symbols), &functions))
        return gpuc__fail(
            GPUC_ERROR_NOT_FOUND,
            "libxml2 cannot be loaded (%s); install it, or set GPUCORE_LIBXML2 to its path",
            gpuc_last_error());
    functions.xmlInitParser();
    gpuc__xml = functions;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__xml_load(void)
{
    pthread_mutex_lock(&gpuc__xml_lock);
    const gpuc_status status = gpuc__xml.xmlInitParser ? GPUC_OK : gpuc__xml_bind();
    pthread_mutex_unlock(&gpuc__xml_lock);
    return status;
}

typedef struct gpuc__xml_parser {
    gpuc__arena *arena;
    const char *file, *bytes;
    size_t size;
    void *reader;
    gpuc_status status;    /* of libxml2's first error */
    long line;             /* where the reader stands */
    gpuc__xml_node *open;  /* the element that is being filled */
    gpuc__xml_node **tail; /* where its next child goes */
} gpuc__xml_parser;

static void gpuc__xml_report(void *user, const gpuc__xml_error *error)
{
    gpuc__xml_parser *parser = (gpuc__xml_parser *)user;
    if (parser->status || error->level < GPUC__XML_LEVEL_ERROR)
        return;
    const char *message = error->message ? error->message : "";
    parser->status = gpuc__set_error(
        error->code == GPUC__XML_NO_MEMORY ? GPUC_ERROR_MEMORY : GPUC_ERROR_FILE,
        "%s:%ld: malformed XML: %.*s", parser->file, error->line > 0 ? error->line : parser->line,
        (int)strcspn(message, "\n"), message);
}

/* libxml2 keeps no line for a DOCTYPE. */
static long gpuc__xml_doctype_line(const gpuc__xml_parser *parser)
{
    static const char mark[] = "<!DOCTYPE";
    long line = 1;
    for (size_t at = 0; at + sizeof mark <= parser->size; at++) {
        if (!memcmp(parser->bytes + at, mark, sizeof mark - 1))
            return line;
        line += parser->bytes[at] == '\n';
    }
    return 1;
}

/* Copies what the reader stands on, which is of the type given, or an attribute for 0. */
static gpuc__xml_node *gpuc__xml_copy(gpuc__xml_parser *parser, int type)
{
    gpuc__xml_node *node = GPUC__ARENA_NEW(parser->arena, gpuc__xml_node, 1);
    if (!node)
        return NULL;
    const char *name = gpuc__xml.xmlTextReaderConstName(parser->reader);
    const char *value = gpuc__xml.xmlTextReaderConstValue(parser->reader);
    if (!value)
        value = "";
    node->line = parser->line;
    node->parent = parser->open;
    node->value = type ? gpuc__arena_print(parser->arena, "%s", value)
                       : gpuc__arena_trim(parser->arena, value, strlen(value));
    if (!node->value)
        return NULL;
    if (type && type != GPUC__XML_ELEMENT)
        return node;
    node->name = gpuc__arena_print(parser->arena, "%s", name ? name : "");
    return node->name ? node : NULL;
}

static gpuc_status gpuc__xml_add(gpuc__xml_parser *parser, int type)
{
    if (type == GPUC__XML_ELEMENT) {
        const long line =
            gpuc__xml.xmlGetLineNo(gpuc__xml.xmlTextReaderCurrentNode(parser->reader));
        if (line > 0 && line < UINT16_MAX)
            parser->line = line;
    }
    gpuc__xml_node *node = gpuc__xml_copy(parser, type);
    if (!node)
        return GPUC_ERROR_MEMORY;
    *parser->tail = node;
    parser->tail = &node->next;
    if (type != GPUC__XML_ELEMENT)
        return GPUC_OK;
    if (!gpuc__xml.xmlTextReaderIsEmptyElement(parser->reader)) {
        parser->open = node;
        parser->tail = &node->children;
    }
    for (gpuc__xml_node **tail = &node->attributes;
         gpuc__xml.xmlTextReaderMoveToNextAttribute(parser->reader) == 1; tail = &(*tail)->next) {
        *tail = gpuc__xml_copy(parser, 0);
        if (!*tail)
            return GPUC_ERROR_MEMORY;
    }
    return GPUC_OK;
}

/* libxml2 knows only the lines of elements, and only up to 65535, so the rest are counted here. */
static void gpuc__xml_pass_lines(gpuc__xml_parser *parser)
{
    for (const char *at = gpuc__xml.xmlTextReaderConstValue(parser->reader); at && *at; at++)
        parser->line += *at == '\n';
}

static gpuc_status gpuc__xml_walk(gpuc__xml_parser *parser)
{
    int result;
    while ((result = gpuc__xml.xmlTextReaderRead(parser->reader)) == 1 && !parser->status) {
        const int type = gpuc__xml.xmlTextReaderNodeType(parser->reader);
        if (type == GPUC__XML_DOCTYPE)
            return gpuc__fail(GPUC_ERROR_FILE,
                              "%s:%ld: a DOCTYPE is not allowed, since its entities could change "
                              "any value; remove it",
                              parser->file, gpuc__xml_doctype_line(parser));
        if (type == GPUC__XML_END) {
            parser->tail = &parser->open->next;
            parser->open = parser->open->parent;
        } else if (type == GPUC__XML_ELEMENT || type == GPUC__XML_TEXT || type == GPUC__XML_CDATA ||
                   type == GPUC__XML_SPACE) {
            GPUC__TRY(gpuc__xml_add(parser, type));
        }
        if (type != GPUC__XML_ELEMENT)
            gpuc__xml_pass_lines(parser);
    }
    if (result && !parser->status)
        return gpuc__fail(GPUC_ERROR_FILE, "%s:%ld: malformed XML", parser->file, parser->line);
    return parser->status;
}

/* Without the thread's handler, libxml2 would print errors of encoding. */
static gpuc_status gpuc__xml_read_quietly(gpuc__xml_parser *parser)
{
    gpuc__xml_handler **handler = gpuc__xml.__xmlStructuredError(), *old_handler = *handler;
    void **user = gpuc__xml.__xmlStructuredErrorContext(), *old_user = *user;
    *handler = gpuc__xml_report;
    *user = parser;
    gpuc_status status;
    parser->reader = gpuc__xml.xmlReaderForMemory(parser->bytes, (int)parser->size, NULL, NULL,
                                                  GPUC__XML_NONET | GPUC__XML_BIG_LINES);
    if (parser->reader) {
        gpuc__xml.xmlTextReaderSetStructuredErrorHandler(parser->reader, gpuc__xml_report, parser);
        status = gpuc__xml_walk(parser);
        gpuc__xml.xmlFreeTextReader(parser->reader);
    } else {
        status =
            gpuc__fail(GPUC_ERROR_MEMORY, "%s: libxml2 cannot allocate a reader", parser->file);
    }
    *handler = old_handler;
    *user = old_user;
    return status;
}

GPUC__SHARED gpuc_status gpuc__xml_parse(gpuc__arena *arena, const char *file, const char *bytes,
                                         size_t size, const gpuc__xml_node **root)
{
    gpuc__xml_node *document = GPUC__ARENA_NEW(arena, gpuc__xml_node, 1);
    if (!document)
        return GPUC_ERROR_MEMORY;
    gpuc__xml_parser parser = {
        arena, file, bytes, size, NULL, GPUC_OK, 1, document, &document->children};
    size_t printed = size;
    gpuc__trim(bytes, &printed);
    if (printed)
        GPUC__TRY(gpuc__xml_read_quietly(&parser));
    *root = document->children;
    return *root ? GPUC_OK : gpuc__fail(GPUC_ERROR_FILE, "%s:1: the file is empty", file);
}
