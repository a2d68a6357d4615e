/* Pictures of two models side by side, with their changes marked. */
#include "show/page.h"

/* Past these a picture is slow to lay out, and of little use. */
enum { MOST_FOR_WHOLE = 200, MOST_FOR_PART = 100, MOST_NEIGHBOURS = 6, MOST_EDGES = 12 };
enum { LONGEST_LABEL = 28, LONGEST_TOOLTIP = 400 };

typedef struct {
    oc_arena *arena;
    const oc_diff *diff;
    const oc_node *suspect;
    bool *is_chosen[2]; /* by node id */
    size_t chosen[2];
} painter;

/* Like an initializer, a Constant is only an operand. */
static bool is_drawable(const oc_node *node) {
    return node && !oc_node_is(node, "Constant");
}

static void choose(painter *p, int side, const oc_node *node) {
    if (!is_drawable(node) || p->is_chosen[side][node->id])
        return;
    p->is_chosen[side][node->id] = true;
    p->chosen[side]++;
    choose(p, !side, p->diff->pairing.partners[side][node->id]);
}

static void choose_around(painter *p, int side, const oc_node *node) {
    choose(p, side, node);
    for (size_t i = 0; i < node->inputs.count && i < MOST_NEIGHBOURS; i++)
        if (oc_node_input(node, i))
            choose(p, side, oc_node_input(node, i)->producer);
    const oc_use *use = oc_node_output(node, 0) ? oc_node_output(node, 0)->first_use : NULL;
    for (size_t i = 0; use && i < MOST_NEIGHBOURS; i++, use = use->next)
        choose(p, side, use->node);
}

/* What was added next to a chosen node belongs in the picture with what it replaced. */
static bool touches_chosen(const painter *p, const oc_node *added) {
    for (size_t i = 0; i < added->inputs.count; i++) {
        const oc_value *input = oc_node_input(added, i);
        if (input && input->producer && p->is_chosen[1][input->producer->id])
            return true;
    }
    return false;
}

static bool has_room(const painter *p, int side) {
    return p->chosen[side] < MOST_FOR_PART;
}

static void choose_changes(painter *p) {
    if (p->suspect)
        choose_around(p, 1, p->suspect);
    const oc_node_change *changes = p->diff->changes.items;
    for (size_t i = 0; i < p->diff->changes.count; i++) {
        int side = changes[i].fate == OC_NODE_ADDED;
        const oc_node *node = changes[i].nodes[side];
        if (changes[i].fate == OC_NODE_RENAMED || !is_drawable(node))
            continue;
        if (has_room(p, 0) && has_room(p, 1))
            choose_around(p, side, node);
        else if (side && p->chosen[1] < MOST_FOR_WHOLE && touches_chosen(p, node))
            choose(p, side, node);
    }
}

static size_t count_drawable(const oc_model *model) {
    size_t count = 0;
    OC_FOR_ALL_NODES(node, model)
        count += is_drawable(node);
    return count;
}

/* Graphviz reads both backslashes and entities in a string. */
static const char *escaped_for_dot(oc_arena *arena, const char *text) {
    oc_text escaped = {arena};
    for (const char *c = oc_escape(arena, text); *c; c++) {
        oc_text_add(&escaped, *c == '"' || *c == '\\' ? "\\" : "");
        oc_text_append(&escaped, c, 1);
        oc_text_add(&escaped, *c == '&' ? "amp;" : "");
    }
    return oc_text_string(&escaped);
}

/* Cuts between characters, and keeps the end of a name, which says most. */
static const char *shortened(oc_arena *arena, const char *text, size_t longest) {
    if (strlen(text) <= longest)
        return escaped_for_dot(arena, text);
    const char *tail = text + strlen(text) - longest;
    while ((*tail & 0xC0) == 0x80)
        tail++;
    return oc_arena_format(arena, "…%s", escaped_for_dot(arena, tail));
}

static void add_port(oc_text *dot, const oc_value *value) {
    const char *shown = oc_spell_port(dot->arena, value);
    oc_text_format(dot,
                   "v%zu [class=port, style=\"filled,rounded\", label=\"%s\", tooltip=\"%s\"]\n",
                   value->id, shortened(dot->arena, shown, (size_t)2 * LONGEST_LABEL),
                   shortened(dot->arena, shown, LONGEST_TOOLTIP));
}

static void add_edges(const painter *p, int side, oc_text *dot, const oc_node *node) {
    for (size_t i = 0; i < node->inputs.count && i < MOST_EDGES; i++) {
        const oc_value *input = oc_node_input(node, i);
        if (input && input->producer && p->is_chosen[side][input->producer->id]) {
            oc_text_format(dot, "n%zu -> n%zu\n", input->producer->id, node->id);
        } else if (input && input->is_input && !input->initializer) {
            add_port(dot, input);
            oc_text_format(dot, "v%zu -> n%zu\n", input->id, node->id);
        }
    }
    for (size_t i = 0; i < node->outputs.count && i < MOST_EDGES; i++) {
        const oc_value *output = node->outputs.items[i];
        if (output && oc_value_is_output(output)) {
            add_port(dot, output);
            oc_text_format(dot, "n%zu -> v%zu\n", node->id, output->id);
        }
    }
}

static void add_node(const painter *p, int side, oc_text *dot, const oc_node *node) {
    const char *name = oc_node_name(node);
    if (!*name && oc_node_output(node, 0))
        name = oc_node_output(node, 0)->label.name;
    oc_text_format(
        dot, "n%zu [class=\"%s%s\", label=\"%s\\n%s\", tooltip=\"%s\"]\n", node->id,
        oc_fate_names[p->diff->fates[side][node->id]], node == p->suspect ? " suspect" : "",
        shortened(p->arena, node->op_type, LONGEST_LABEL), shortened(p->arena, name, LONGEST_LABEL),
        shortened(p->arena, oc_spell_node(p->arena, node), LONGEST_TOOLTIP));
    if (node == p->suspect)
        oc_text_format(dot, "n%zu [id=suspect]\n", node->id);
    add_edges(p, side, dot, node);
}

static const char *dot_of(const painter *p, int side) {
    oc_text dot = {p->arena};
    oc_text_add(&dot, "strict digraph \"\" {\n"
                      "graph [bgcolor=transparent, ranksep=0.22, nodesep=0.15, nslimit=20, "
                      "pack=12, packmode=array_t1]\n"
                      "node [shape=box, style=filled, fontname=Helvetica, fontsize=9, height=0.3, "
                      "margin=\"0.06,0.03\"]\n"
                      "edge [arrowsize=0.5, color=\"#777777\"]\n");
    OC_FOR_ALL_NODES(node, p->diff->pairing.models[side])
        if (p->is_chosen[side][node->id])
            add_node(p, side, &dot, node);
    oc_text_add(&dot, "}\n");
    return oc_text_string(&dot);
}

oc_pictures oc_draw(oc_arena *arena, const oc_diff *diff, const oc_node *suspect) {
    const oc_model *const *models = diff->pairing.models;
    painter p = {arena,
                 diff,
                 suspect,
                 {OC_NEW_ARRAY(arena, bool, models[0]->node_ids),
                  OC_NEW_ARRAY(arena, bool, models[1]->node_ids)}};
    size_t drawable = count_drawable(models[0]);
    bool is_small = drawable <= MOST_FOR_WHOLE && count_drawable(models[1]) <= MOST_FOR_WHOLE;
    for (int side = 0; is_small && side < 2; side++)
        OC_FOR_ALL_NODES(node, models[side])
            choose(&p, side, node);
    choose_changes(&p);
    return (oc_pictures){{dot_of(&p, 0), dot_of(&p, 1)}, drawable - p.chosen[0]};
}
