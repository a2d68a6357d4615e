/* Matching and respelling names. */
#include "importers/names.h"

#include "base/text.h"
#include "onnxclean/match.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

static void *allocate(size_t size, void *arena) {
    return oc_arena_alloc(arena, size);
}

static void leave_to_arena(void *memory, void *arena) {
    (void)memory;
    (void)arena;
}

const oc_pattern *oc_pattern_new(oc_arena *arena, const char *text, oc_error *error) {
    pcre2_compile_context *context =
        pcre2_compile_context_create(pcre2_general_context_create(allocate, leave_to_arena, arena));
    int cause = 0;
    PCRE2_SIZE offset = 0;
    const pcre2_code *pattern =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_DOLLAR_ENDONLY | PCRE2_DOTALL,
                      &cause, &offset, context);
    if (!pattern)
        oc_fail(error, OC_ERROR_USAGE, "the pattern '%s' is not valid at byte %zu", text, offset);
    return pattern;
}

/* On the heap, as PCRE2 would otherwise take each match's memory from the pattern's arena. */
typedef struct {
    pcre2_match_data *data;
    pcre2_match_context *context;
} matcher;

static matcher start_matching(void) {
    enum { MOST_GROUPS = 16 };
    return (matcher){pcre2_match_data_create(MOST_GROUPS, NULL), pcre2_match_context_create(NULL)};
}

static void stop_matching(matcher m) {
    pcre2_match_data_free(m.data);
    pcre2_match_context_free(m.context);
}

bool oc_pattern_finds(const oc_pattern *pattern, const char *name) {
    matcher m = start_matching();
    int result =
        pcre2_match(pattern, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, m.data, m.context);
    stop_matching(m);
    return result >= 0;
}

/* Each substitution could multiply the name's length, so one that finds no room is left out. */
static const char *respell(oc_arena *arena, const oc_respelling *respelling, const char *name) {
    enum { MOST_GROWTH = 16, SPARE = 256 };
    size_t room = MOST_GROWTH * strlen(name) + SPARE;
    char *buffers = oc_alloc(2 * room);
    matcher m = start_matching();
    for (size_t i = 0; i < respelling->count; i++) {
        oc_substitution change = respelling->items[i];
        char *respelled = name == buffers ? buffers + room : buffers;
        if (pcre2_substitute(change.pattern, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0,
                             PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED, m.data, m.context,
                             (PCRE2_SPTR)change.replacement, PCRE2_ZERO_TERMINATED,
                             (PCRE2_UCHAR *)respelled, &(PCRE2_SIZE){room}) >= 0)
            name = respelled;
    }
    stop_matching(m);
    name = oc_arena_string(arena, name);
    free(buffers);
    return name;
}

oc_values oc_gather_values(oc_arena *arena, const oc_model *model) {
    oc_values values = {0};
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        oc_graph_collect_values(arena, graph, &values);
    return values;
}

/* For each name, the number of those that share its respelled form. */
typedef struct {
    oc_map by_name, by_form;
} tally;

static void count_name(oc_arena *arena, tally *t, const oc_respelling *respelling,
                       const char *name) {
    const char *form = respell(arena, respelling, name);
    size_t *count = oc_map_get(&t->by_form, form);
    if (!count)
        oc_map_put(arena, &t->by_form, form, count = OC_NEW(arena, size_t));
    ++*count;
    oc_map_put(arena, &t->by_name, name, count);
}

static tally *count_names(const oc_census *census, const oc_respelling *respelling,
                          oc_name_kind kind) {
    tally *t = OC_NEW(census->arena, tally);
    if (kind == OC_NODE_NAMES) {
        OC_FOR_ALL_NODES(node, census->model)
            if (*oc_node_name(node))
                count_name(census->arena, t, respelling, oc_node_name(node));
        return t;
    }
    oc_values values = oc_gather_values(census->arena, census->model);
    /* Separate subgraphs may use one name. */
    for (size_t i = 0; i < values.count; i++)
        if (!oc_map_get(&t->by_name, oc_value_name(values.items[i])))
            count_name(census->arena, t, respelling, oc_value_name(values.items[i]));
    return t;
}

bool oc_name_clashes(oc_census *census, const oc_respelling *respelling, oc_name_kind kind,
                     const char *name) {
    uintptr_t key = (uintptr_t)respelling;
    void **slot = oc_map_slot(census->arena, &census->counts, &key, sizeof key);
    if (!*slot)
        *slot = count_names(census, respelling, kind);
    const size_t *count = oc_map_get(&((const tally *)*slot)->by_name, name);
    return count && *count > 1;
}
