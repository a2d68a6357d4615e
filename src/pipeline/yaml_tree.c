/* Builds the tree from libyaml's events. Its own loader would accept duplicate keys, ignore a
 * second document, and let aliases blow a small file up into a huge tree. */
#include "pipeline/yaml_tree.h"

#include "base/map.h"
#include "base/text.h"

#include <yaml.h>

typedef struct {
    oc_arena *arena;
    const char *label, *bytes;
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    oc_error *error;
} builder;

const oc_yaml *oc_yaml_entry(const oc_yaml *mapping, const char *key) {
    for (size_t i = 0; mapping->kind == OC_YAML_MAPPING && i < mapping->items.count; i++)
        if (oc_same(mapping->items.items[i]->key->text, key))
            return mapping->items.items[i];
    return NULL;
}

bool oc_yaml_blame(const oc_yaml *node, oc_error *error) {
    return oc_fail_within(error, "%s:%zu", node->label, node->line);
}

bool oc_yaml_refuse(const oc_yaml *node, oc_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return oc_fail(error, OC_ERROR_USAGE, "%s:%zu: %s", node->label, node->line, cause);
}

static bool refuse(builder *b, size_t line, const char *cause) {
    oc_fail(b->error, OC_ERROR_USAGE, "%s:%zu: %s", b->label, line, cause);
    return false;
}

static size_t line_of_offset(const builder *b, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset && i < b->size; i++)
        line += b->bytes[i] == '\n';
    return line;
}

/* Its start, which is enough to know it by. */
static const char *line_text(const builder *b, size_t line) {
    enum { LONGEST = 80 };
    size_t start = 0, size = 0;
    for (; start < b->size && line > 1; start++)
        line -= b->bytes[start] == '\n';
    while (size < LONGEST && start + size < b->size && !strchr("\r\n", b->bytes[start + size]))
        size++;
    return oc_arena_substring(b->arena, b->bytes + start, size);
}

/* What comes with pasted text, which libyaml does not name. A no-break space may fail only at the
 * next line that has text. */
static bool has_pasted_cause(builder *b, size_t line) {
    enum { MOST_BLANK_LINES = 4 };
    const char *text = line_text(b, line);
    /* The scanner's own buffer is decoded, so this holds for UTF-16 and any line ending. */
    bool stops_at_tab = b->parser.error == YAML_SCANNER_ERROR && *b->parser.buffer.pointer == '\t';
    if (stops_at_tab || text[strspn(text, " -")] == '\t')
        return !refuse(b, line, "a tab cannot indent YAML; use spaces");
    if (strncmp(text, "```", 3) == 0)
        return !refuse(b, line, "a Markdown fence is no YAML; remove the lines with ```");
    size_t near = line > 1 ? line - 1 : 1;
    while (near > 1 && line - near < MOST_BLANK_LINES && !*line_text(b, near))
        near--;
    for (; near <= line; near++)
        if (strstr(line_text(b, near), "\xc2\xa0"))
            return !refuse(b, near, "a no-break space is no space to YAML; use a plain one");
    return false;
}

static bool refuse_syntax(builder *b) {
    const yaml_parser_t *parser = &b->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return refuse(b, line_of_offset(b, parser->problem_offset),
                      oc_arena_format(b->arena, "%s; the file must be UTF-8 text", problem));
    size_t line = parser->problem_mark.line + 1;
    if (has_pasted_cause(b, line))
        return false;
    if (parser->context)
        problem = oc_arena_format(b->arena, "%s %s from line %zu", problem, parser->context,
                                  parser->context_mark.line + 1);
    const char *text = line_text(b, line);
    return refuse(b, line,
                  *text ? oc_arena_format(b->arena, "%s, at '%s'", problem, text) : problem);
}

static bool advance(builder *b) {
    yaml_event_delete(&b->event);
    return yaml_parser_parse(&b->parser, &b->event) || refuse_syntax(b);
}

static bool read_scalar(builder *b, oc_yaml *node) {
    size_t size = b->event.data.scalar.length;
    const char *text = oc_arena_substring(b->arena, (char *)b->event.data.scalar.value, size);
    bool is_null = b->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (size == 0 || oc_same(text, "~") || oc_same(text, "null"));
    node->kind = is_null ? OC_YAML_NOTHING : OC_YAML_SCALAR;
    node->text = text;
    node->is_block = b->event.data.scalar.style >= YAML_LITERAL_SCALAR_STYLE;
    return strlen(text) == size || refuse(b, node->line, "text cannot hold a NUL");
}

static oc_yaml *read_node(builder *b, int depth);

static bool check_key(builder *b, oc_map *seen, const oc_yaml *key) {
    if (key->kind != OC_YAML_SCALAR)
        return refuse(b, key->line, "a key must be a name");
    const oc_yaml *first = oc_map_get(seen, key->text);
    oc_map_put(b->arena, seen, key->text, key);
    return !first || oc_yaml_refuse(key, b->error, "duplicate key '%s', first given on line %zu",
                                    key->text, first->line);
}

static bool read_items(builder *b, oc_yaml *node, oc_yaml_kind kind, int depth) {
    if (depth > OC_YAML_DEEPEST)
        return refuse(b, node->line, "lists and mappings are nested too deeply");
    node->kind = kind;
    oc_map seen = {0};
    while (advance(b)) {
        if (b->event.type == YAML_SEQUENCE_END_EVENT || b->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const oc_yaml *key = NULL;
        if (kind == OC_YAML_MAPPING &&
            !((key = read_node(b, depth)) && check_key(b, &seen, key) && advance(b)))
            return false;
        oc_yaml *item = read_node(b, depth);
        if (!item)
            return false;
        item->key = key;
        OC_PUSH(b->arena, node->items, item);
    }
    return false;
}

/* Reads from the current event up to the last one of the node that it starts. */
static oc_yaml *read_node(builder *b, int depth) {
    oc_yaml *node = OC_NEW(b->arena, oc_yaml);
    *node = (oc_yaml){.label = b->label, .line = b->event.start_mark.line + 1};
    bool ok = false;
    switch (b->event.type) {
    case YAML_SCALAR_EVENT: ok = read_scalar(b, node); break;
    case YAML_SEQUENCE_START_EVENT: ok = read_items(b, node, OC_YAML_LIST, depth + 1); break;
    case YAML_MAPPING_START_EVENT: ok = read_items(b, node, OC_YAML_MAPPING, depth + 1); break;
    default: refuse(b, node->line, "an alias is not allowed; write it out, or use 'include'");
    }
    return ok ? node : NULL;
}

/* A stray "---" at the end of a file opens an empty document, which does no harm. */
static const oc_yaml *read_stream(builder *b) {
    oc_yaml *root = OC_NEW(b->arena, oc_yaml);
    *root = (oc_yaml){.label = b->label, .line = 1};
    while (advance(b)) {
        if (b->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (b->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        oc_yaml *document = advance(b) ? read_node(b, 0) : NULL;
        if (!document)
            return NULL;
        if (document->kind == OC_YAML_NOTHING)
            continue;
        if (root->kind != OC_YAML_NOTHING) {
            refuse(b, document->line, "a second document starts here; a file holds only one");
            return NULL;
        }
        root = document;
    }
    return NULL;
}

const oc_yaml *oc_yaml_parse(oc_arena *arena, const char *label, const char *bytes, size_t size,
                             oc_error *error) {
    if (size > OC_YAML_LARGEST) {
        oc_fail(error, OC_ERROR_USAGE, "%s: too large; the file may have %d bytes", label,
                OC_YAML_LARGEST);
        return NULL;
    }
    builder b = {.arena = arena, .label = label, .bytes = bytes, .size = size, .error = error};
    if (!yaml_parser_initialize(&b.parser)) {
        refuse_syntax(&b);
        return NULL;
    }
    yaml_parser_set_input_string(&b.parser, (const unsigned char *)oc_or_empty(bytes), size);
    const oc_yaml *root = read_stream(&b);
    yaml_event_delete(&b.event);
    yaml_parser_delete(&b.parser);
    return root;
}
