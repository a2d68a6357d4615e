/* Splits a file into directives, and groups those into cases and trials. */
#include "case_file.h"
#include "expectations.h"

#include "base/text.h"

static const char spaces[] = " \t\r\n";

char *single_spaced(oc_arena *arena, const char *text) {
    char *words = oc_arena_alloc(arena, strlen(text) + 1), *end = words;
    for (bool follows_space = false; *text; text++) {
        bool is_space = strchr(spaces, *text);
        if (!is_space && follows_space && end > words)
            *end++ = ' ';
        if (!is_space)
            *end++ = *text;
        follows_space = is_space;
    }
    return words;
}

const char *next_word(oc_arena *arena, const char **text) {
    size_t size = strcspn(*text, " ");
    const char *word = oc_arena_substring(arena, *text, size);
    *text += size + strspn(*text + size, " ");
    return word;
}

typedef struct {
    oc_arena *arena;
    const char *path;
    test_cases *cases;
    size_t first_case;
    trial defaults, settings;
    directives untried; /* the settings since the last expectation */
    const char *complaint;
} reader;

OC_PRINTF(3, 4) static bool refuse(reader *r, size_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    r->complaint = oc_arena_format(r->arena, "%s:%zu: %s", r->path, line,
                                   oc_arena_vformat(r->arena, format, arguments));
    va_end(arguments);
    return false;
}

static test_case *current_case(const reader *r) {
    return r->cases->count > r->first_case ? &r->cases->items[r->cases->count - 1] : NULL;
}

static bool refuse_untried(reader *r, directive setting) {
    return refuse(r, setting.line, "nothing is expected of this '%s'", setting.word);
}

static bool end_case(reader *r) {
    const test_case *c = current_case(r);
    if (!c)
        r->defaults = r->settings;
    else if (c->trials.count == 0)
        return refuse(r, c->line, "the case expects nothing");
    else if (r->untried.count)
        return refuse_untried(r, r->untried.items[0]);
    r->settings = r->defaults;
    r->untried.count = 0;
    return true;
}

static bool start_case(reader *r, directive d) {
    if (!end_case(r))
        return false;
    const char *name = single_spaced(r->arena, d.text);
    for (size_t i = r->first_case; i < r->cases->count; i++)
        if (oc_same(name, r->cases->items[i].name))
            return refuse(r, d.line, "the case at line %zu has the same name",
                          r->cases->items[i].line);
    OC_PUSH(r->arena, *r->cases, (test_case){r->path, name, d.line});
    return true;
}

static directive *setting_for(trial *settings, const char *word) {
    bool is_run = oc_same(word, "run") || oc_same(word, "pipeline") || oc_same(word, "target") ||
                  oc_same(word, "compare");
    return is_run                     ? &settings->run
           : oc_same(word, "opset")   ? &settings->opset
           : oc_same(word, "imports") ? &settings->imports
           : oc_same(word, "model")   ? &settings->model
                                      : NULL;
}

static bool set(reader *r, directive *setting, directive d) {
    if (r->untried.count && setting->line >= r->untried.items[0].line)
        return refuse_untried(r, *setting);
    *setting = d;
    if (setting == &r->settings.model)
        r->settings.given = (directives){0};
    OC_PUSH(r->arena, r->untried, d);
    return true;
}

static bool give(reader *r, directive d) {
    if (!current_case(r) || !r->untried.count || r->settings.model.line < r->untried.items[0].line)
        return refuse(r, d.line, "'given' belongs between a case's model and what is expected");
    OC_PUSH(r->arena, r->settings.given, d);
    return true;
}

static bool expect(reader *r, directive d, bool needs_run) {
    test_case *c = current_case(r);
    if (!c || !r->settings.model.word || (needs_run && !r->settings.run.word))
        return refuse(r, d.line, "'%s' needs a case%s and a model above it", d.word,
                      needs_run ? ", a run" : "");
    if (r->untried.count || c->trials.count == 0)
        OC_PUSH(r->arena, c->trials, r->settings);
    r->untried.count = 0;
    OC_PUSH(r->arena, c->trials.items[c->trials.count - 1].expected, d);
    return true;
}

static bool take(reader *r, directive d) {
    directive *setting = setting_for(&r->settings, d.word);
    const expectation *kind = find_expectation(d.word);
    bool is_case = oc_same(d.word, "case"), is_given = oc_same(d.word, "given");
    if (!setting && !kind && !is_case && !is_given)
        return refuse(r, d.line, "there is no directive '%s'", d.word);
    unsigned traits = kind ? kind->traits : 0;
    bool stands_alone = traits & STANDS_ALONE;
    if (!(traits & MAY_STAND_ALONE) && stands_alone != !*single_spaced(r->arena, d.text))
        return refuse(r, d.line, "%s must follow '%s'", stands_alone ? "nothing" : "something",
                      d.word);
    return setting    ? set(r, setting, d)
           : is_case  ? start_case(r, d)
           : is_given ? give(r, d)
                      : expect(r, d, !(traits & NEEDS_NO_RUN));
}

static const char *next_line(const char *text, size_t *line) {
    text += strcspn(text, "\n");
    ++*line;
    return *text ? text + 1 : text;
}

static bool read_directives(reader *r, const char *text) {
    for (size_t line = 1; *text;) {
        char first = text[strspn(text, " \t\r")];
        if (first == '#' || first == '\n' || first == '\0') {
            text = next_line(text, &line);
            continue;
        }
        if (first != *text)
            return refuse(r, line, "an indented line needs a directive above it");
        const char *rest = text + strcspn(text, spaces);
        directive d = {oc_arena_substring(r->arena, text, (size_t)(rest - text)), .line = line};
        do
            text = next_line(text, &line);
        while (*text && strchr(spaces, *text));
        d.text = oc_arena_substring(r->arena, rest, (size_t)(text - rest));
        if (!take(r, d))
            return false;
    }
    return current_case(r) ? end_case(r) : refuse(r, 1, "the file has no case");
}

const char *read_cases(oc_arena *arena, const char *path, const char *text, test_cases *cases) {
    reader r = {arena, path, cases, cases->count};
    return read_directives(&r, text) ? NULL : r.complaint;
}
