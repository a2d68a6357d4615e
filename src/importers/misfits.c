/* Tells why a model does not fit its target: each place, its reason, and what would help. */
#include "base/text.h"
#include "importers/findings.h"
#include "onnxclean/match.h"

/* Beyond these, nodes are only counted. */
enum { MOST_NAMED = 100 };

typedef OC_VECTOR(const char *) text_list;

typedef struct {
    oc_arena *arena;
    const oc_profile *profile;
    oc_model *model;
    const oc_model *original;
    oc_misfit_explainer *explain;
    void *context;
} inquiry;

static const char *obstacle_at(const inquiry *q, const oc_importer_finding *finding,
                               const oc_place *place) {
    if (finding->rule->about == OC_ABOUT_MODEL)
        return finding->rule->is_about_opset ? oc_why_opset_stays(q->arena, q->profile, q->model)
                                             : NULL;
    if (place->value && (place->value->is_input || oc_value_is_output(place->value)))
        return "it is part of the model's interface";
    return place->node && !finding->rule->is_about_spelling ? q->explain(q->context, place->node)
                                                            : NULL;
}

/* A line for each run of places that have the same obstacle. */
static void describe(const inquiry *q, const oc_importer_finding *finding, text_list *lines) {
    size_t count = finding->places.count, named = count < MOST_NAMED ? count : MOST_NAMED;
    oc_text places = {q->arena};
    const char *next = obstacle_at(q, finding, &finding->places.items[0]);
    for (size_t i = 0; i < named; i++) {
        const char *obstacle = next;
        oc_text_format(&places, "%s%s", places.size ? ", " : "",
                       finding->places.items[i].description);
        next = i + 1 < named ? obstacle_at(q, finding, &finding->places.items[i + 1]) : NULL;
        if (i + 1 < named && oc_same(oc_or_empty(next), oc_or_empty(obstacle)))
            continue;
        if (i + 1 == named && named < count)
            oc_text_format(&places, " and %zu more", count - named);
        oc_text_format(&places, ": %s", finding->reason);
        if (obstacle)
            oc_text_format(&places, "; %s", obstacle);
        if (finding->rule->advice)
            oc_text_format(&places, "; %s", finding->rule->advice);
        OC_PUSH(q->arena, *lines, places.bytes);
        places = (oc_text){q->arena};
    }
}

static const char *help_by_sizes(const inquiry *q) {
    oc_prognosis sized = oc_prognosis_of_sizes(q->arena, q->profile, q->model);
    return !sized.failure && oc_count_faults(&sized.remaining) == 0
               ? oc_arena_format(q->arena, "It fits once its sizes are fixed: %s", sized.options)
               : NULL;
}

static oc_node *in_main_graph(oc_node *node) {
    while (node && node->graph->owner)
        node = node->graph->owner;
    return node;
}

/* Marks the nodes that do not fit, and all that depend on them, or that they depend on. */
static size_t spread(const inquiry *q, bool *is_lost, bool is_forwards) {
    const oc_graph *graph = oc_model_graph(q->model);
    size_t count = 0;
    for (oc_node *node = is_forwards ? graph->first_node : graph->last_node; node;
         node = is_forwards ? node->next : node->previous) {
        OC_FOR_OUTPUTS(output, node) {
            OC_FOR_USES(use, output) {
                const oc_node *reader = in_main_graph(use->node);
                if (reader && is_forwards)
                    is_lost[reader->id] |= is_lost[node->id];
                else if (reader)
                    is_lost[node->id] |= is_lost[reader->id];
            }
        }
        count += is_lost[node->id];
    }
    return count;
}

/* The cut is made before any lowering, so it can only be at a value that the user's file has. */
static bool is_in_original(const inquiry *q, const oc_value *value) {
    return oc_graph_find_value(oc_model_graph(q->original), oc_first_name(value));
}

/* The values that pass between the lost nodes and the others. */
static oc_values find_cut(const inquiry *q, const bool *is_lost, bool keeps_start) {
    oc_values cut = {0};
    OC_FOR_NODES(node, oc_model_graph(q->model)) {
        OC_FOR_OUTPUTS(output, node) {
            bool crosses = keeps_start && oc_value_is_output(output);
            OC_FOR_USES(use, output)
                crosses |= use->node && is_lost[in_main_graph(use->node)->id] == keeps_start;
            if (crosses && is_lost[node->id] != keeps_start && !oc_value_constant(output))
                OC_PUSH(q->arena, cut, output);
        }
    }
    return cut;
}

/* Gives up the nodes on the kept side of each value at which no cut can be made. */
static bool move_cut(const inquiry *q, oc_values cut, bool *is_lost, bool keeps_start) {
    bool has_moved = false;
    for (size_t i = 0; i < cut.count; i++) {
        if (is_in_original(q, cut.items[i]))
            continue;
        has_moved = true;
        is_lost[cut.items[i]->producer->id] = true;
        OC_FOR_USES(use, cut.items[i])
            if (use->node && !keeps_start)
                is_lost[in_main_graph(use->node)->id] = true;
    }
    spread(q, is_lost, keeps_start);
    return has_moved;
}

static const char *cut_spec(const inquiry *q, oc_values cut, bool keeps_start, bool is_as_first) {
    oc_text spec = {q->arena};
    for (size_t i = 0; i < cut.count; i++) {
        oc_text_format(&spec,
                       "%s%s=", i ? "," : "ExtractSubgraph:", keeps_start ? "outputs" : "inputs");
        const oc_value *value = cut.items[i];
        for (const char *c = is_as_first ? oc_first_name(value) : value->label.name; *c; c++)
            oc_text_format(&spec, "%s%c", strchr(",\\", *c) ? "\\" : "", *c);
    }
    return spec.bytes;
}

/* It is advised only once it has been tried. */
static const char *advise_cut(const inquiry *q, bool *is_lost, bool keeps_start) {
    enum { MOST_VALUES = 8, MOST_MOVES = 64 };
    oc_values cut = find_cut(q, is_lost, keeps_start);
    for (int moves = 0; move_cut(q, cut, is_lost, keeps_start); moves++) {
        if (moves == MOST_MOVES)
            return NULL;
        cut = find_cut(q, is_lost, keeps_start);
    }
    if (cut.count == 0 || cut.count > MOST_VALUES ||
        !oc_fits_after_pass(q->profile, q->model, cut_spec(q, cut, keeps_start, false)))
        return NULL;
    return oc_arena_format(
        q->arena, "The part %s that fits. To keep only that part, run --pass %s first",
        keeps_start ? "in front of" : "behind", cut_spec(q, cut, keeps_start, true));
}

static const char *help_by_cut(const inquiry *q, const oc_importer_findings *findings) {
    bool *behind = OC_NEW_ARRAY(q->arena, bool, q->model->node_ids);
    for (size_t i = 0; i < oc_count_faults(findings); i++) {
        for (size_t j = 0; j < findings->items[i]->places.count; j++) {
            const oc_node *node = in_main_graph(findings->items[i]->places.items[j].node);
            if (!node || findings->items[i]->rule->is_about_spelling)
                return NULL;
            behind[node->id] = true;
        }
    }
    bool *ahead = OC_COPY_ARRAY(q->arena, bool, behind, q->model->node_ids);
    bool keeps_start = spread(q, behind, true) <= spread(q, ahead, false);
    const char *advice = advise_cut(q, keeps_start ? behind : ahead, keeps_start);
    return advice ? advice : advise_cut(q, keeps_start ? ahead : behind, !keeps_start);
}

static bool refuse(const inquiry *q, const oc_importer_findings *findings,
                   oc_finding_handler *handler, oc_error *error) {
    enum { LONGEST_QUOTE = 500 };
    text_list lines = {0};
    for (size_t i = 0; i < oc_count_faults(findings); i++)
        describe(q, findings->items[i], &lines);
    const char *help = help_by_sizes(q);
    help = help ? help : help_by_cut(q, findings);

    oc_text quoted = {q->arena};
    for (size_t i = 0; i < lines.count && quoted.size <= LONGEST_QUOTE; i++)
        oc_text_format(&quoted, "%s%s", i ? ". " : "", lines.items[i]);
    bool is_cut_short = quoted.size > LONGEST_QUOTE;
    for (size_t i = 0; is_cut_short && i < lines.count; i++)
        handler(q->context, lines.items[i]);
    bool is_wrong = findings->items[0]->rule->effect == OC_EFFECT_WRONG;
    return oc_fail(error, is_wrong ? OC_ERROR_MISCOMPUTED : OC_ERROR_UNFIT,
                   "the model does not fit %s. %s%s%s", q->profile->name,
                   is_cut_short ? oc_arena_format(q->arena, "%s, and the notes say more",
                                                  findings->items[0]->text)
                                : quoted.bytes,
                   help ? ". " : "", oc_or_empty(help));
}

bool oc_profile_demand(const oc_profile *profile, oc_model *model, const oc_model *original,
                       oc_misfit_explainer *explain, oc_finding_handler *handler, void *context,
                       oc_error *error) {
    if (!oc_model_infer(model, error))
        return false;
    oc_arena arena = {0};
    oc_importer_findings findings = oc_find_faults(&arena, profile, model);
    bool fits = oc_count_faults(&findings) == 0 ||
                refuse(&(inquiry){&arena, profile, model, original, explain, context}, &findings,
                       handler, error);
    oc_arena_clear(&arena);
    return fits;
}
