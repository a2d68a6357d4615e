/* A run's report as one page of HTML, which has no scripts and loads nothing. */
#include "show/page.h"

#include "io/file.h"
#include "io/save.h"
#include "pipeline/report.h"

#include <math.h>
#include <stdlib.h>

/* More would make the page slow to open. */
enum { MOST_ROWS = 5000 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n<style>\n"
    "body { font: 15px/1.4 system-ui, sans-serif; color: #1c2128; background: white;"
    " max-width: 80rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.5rem } h2 { font-size: 1.15rem; margin: 1.6rem 0 .5rem }\n"
    "h3 { font-size: 1rem; margin: .3rem 0 } summary { cursor: pointer; margin: .6rem 0 }\n"
    "table { border-collapse: collapse } th { text-align: left; white-space: nowrap }\n"
    "th, td { padding: .15rem 1rem .15rem 0; border-bottom: 1px solid #e3e6ea;"
    " vertical-align: top }\n"
    "details td { font: 12px/1.4 monospace } details td:first-child { white-space: nowrap }\n"
    ".figures :is(th, td):not(:first-child) { text-align: right }\n"
    ".verdict { padding: .7rem 1rem; border-radius: 6px; font-size: 1.1rem }\n"
    ".pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(24rem, 1fr));"
    " gap: 0 2rem } .pair > * { min-width: 0 }\n"
    ".picture { overflow: auto; max-height: 90vh; border: 1px solid #d0d7de; padding: .5rem }\n"
    ".picture svg { display: block; margin: auto }\n"
    ".bar { height: 7px; margin: 2px 0; background: #9aa4b0 } .bar + .bar { background: #1f6feb }\n"
    ".key span { padding: .1rem .5rem; border: 1px solid #57606a; white-space: nowrap }\n"
    ".node :is(polygon, path) { fill: var(--tint); stroke: #57606a }\n"
    ".verdict, .key span { background: var(--tint) }\n"
    ".same, .renamed { --tint: white } .port { --tint: #ddebff }\n"
    ".added, .verified { --tint: #c6efce } .removed, .mismatch { --tint: #ffd0cc }\n"
    ".changed, .unverified { --tint: #ffeaa0 }\n"
    ".node.removed polygon { stroke-dasharray: 3 2 } .key .removed { border-style: dashed }\n"
    ".node.suspect polygon { stroke: #cf222e; stroke-width: 4 }\n"
    "#suspect { scroll-margin: 10rem }\n"
    ".key .suspect { border: 3px solid #cf222e }\n</style>\n";

/* Fit for an element's content and for a quoted attribute. */
static const char *escaped_for_html(oc_arena *arena, const char *text) {
    oc_text escaped = {arena};
    for (const char *c = oc_escape(arena, text); *c; c++) {
        if (strchr("&<>\"'", *c))
            oc_text_format(&escaped, "&#%d;", *c);
        else
            oc_text_append(&escaped, c, 1);
    }
    return oc_text_string(&escaped);
}

static void add_element(oc_text *html, const char *tag, const char *text) {
    oc_text_format(html, "<%s>%s</%s>", tag, escaped_for_html(html->arena, text), tag);
}

/* A row of `tag` cells, which end in NULL. */
static void add_row(oc_text *html, const char *tag, const char *const *cells) {
    oc_text_add(html, "<tr>");
    for (; *cells; cells++)
        add_element(html, tag, *cells);
    oc_text_add(html, "</tr>\n");
}

#define ADD_ROW(html, tag, ...) add_row(html, tag, (const char *const[]){__VA_ARGS__, NULL})

static const char *number(oc_text *html, size_t count) {
    return oc_arena_format(html->arena, "%zu", count);
}

static void add_list(oc_text *html, const char *heading, const char *const *lines, size_t count) {
    if (!count)
        return;
    add_element(html, "h2", heading);
    oc_text_add(html, "<ul>");
    for (size_t i = 0; i < count && i < MOST_ROWS; i++)
        add_element(html, "li", lines[i]);
    oc_text_add(html, "</ul>\n");
}

static void add_verdict(oc_text *html, const oc_report *report) {
    static const char *const classes[] = {
        [OC_VERIFIED] = "verified", [OC_MISMATCH] = "mismatch", [OC_NOT_VERIFIED] = "unverified"};
    const char *line = oc_verdict_line(html->arena, report->comparison, oc_report_reason(report));
    oc_text_format(html, "<p class='verdict %s'>%s</p>\n", classes[oc_report_verdict(report)],
                   escaped_for_html(html->arena, line));
    oc_text_format(html, "<p>Nodes: %zu → %zu. Weights: %zu → %zu bytes.</p>\n",
                   report->before.nodes, report->after.nodes, report->before.weight_bytes,
                   report->after.weight_bytes);
}

static void add_sizes(oc_text *html, const oc_comparison *comparison) {
    oc_lines sizes = {0};
    oc_map seen = {0};
    for (size_t i = 0; i < comparison->trials.count; i++) {
        const char *trial = comparison->trials.items[i];
        if (oc_add_name(html->arena, &seen, trial))
            OC_PUSH(html->arena, sizes, *trial ? trial : "those that the model fixes");
    }
    add_list(html, "Sizes at which the two agreed", sizes.items, sizes.count);
}

static const char *figure(oc_text *html, int digits, double value) {
    return isnan(value) ? "" : oc_arena_format(html->arena, "%.*g", digits, value);
}

static void add_layers(oc_text *html, const oc_comparison *comparison) {
    if (!comparison->layers.count)
        return;
    oc_text_add(html, "<details><summary>The error, layer by layer</summary><table class=figures>");
    ADD_ROW(html, "th", "Value", "Largest error");
    for (size_t i = 0; i < comparison->layers.count && i < MOST_ROWS; i++)
        ADD_ROW(html, "td", comparison->layers.items[i].name,
                figure(html, 2, comparison->layers.items[i].scores.error));
    oc_text_add(html, "</table></details>\n");
}

static void add_comparison(oc_text *html, const oc_comparison *comparison) {
    if (!comparison || comparison->verdict == OC_NOT_VERIFIED)
        return;
    oc_text_add(html, "<div class=pair><div><h2>Outputs</h2><table class=figures>");
    ADD_ROW(html, "th", "Output", "Largest error", "Cosine", "Top-1 agreement");
    for (size_t i = 0; i < comparison->outputs.count && i < MOST_ROWS; i++)
        ADD_ROW(html, "td", comparison->outputs.items[i].name,
                figure(html, 2, comparison->outputs.items[i].scores.error),
                figure(html, 6, oc_comparison_cosine(comparison, i)),
                figure(html, 4, oc_comparison_top_1(comparison, i)));
    oc_text_add(html, "</table></div><div>");
    add_sizes(html, comparison);
    oc_text_add(html, "</div></div>\n");
    add_layers(html, comparison);
}

static void add_chart(oc_text *html, const oc_model *original, const oc_model *result) {
    oc_operator_counts all = oc_count_operators(html->arena, original, result);
    size_t most = 1;
    for (size_t i = 0; i < 2 * all.count; i++)
        most = all.items[i / 2]->counts[i % 2] > most ? all.items[i / 2]->counts[i % 2] : most;
    oc_text_add(html, "<h2>Operators</h2><table class=figures>");
    ADD_ROW(html, "th", "Operator", "Before", "After", "Before in grey, after in blue");
    for (size_t i = 0; i < all.count && i < MOST_ROWS; i++) {
        const size_t *counts = all.items[i]->counts;
        oc_text_format(html,
                       "<tr><td>%s<td>%zu<td>%zu<td><div class=bar style='width: %zu%%'></div>"
                       "<div class=bar style='width: %zu%%'></div>\n",
                       escaped_for_html(html->arena, all.items[i]->name), counts[0], counts[1],
                       (100 * counts[0] + most - 1) / most, (100 * counts[1] + most - 1) / most);
    }
    oc_text_add(html, "</table>\n");
}

static void add_passes(oc_text *html, const oc_report *report) {
    oc_text_add(html, "<h2>Passes</h2><table class=figures>");
    ADD_ROW(html, "th", "Pass", "Runs", "Rewrites", "Milliseconds");
    for (size_t i = 0; i < report->passes.count; i++) {
        const oc_pass_record *record = report->passes.items[i];
        ADD_ROW(html, "td", record->pass->name, number(html, record->runs),
                number(html, record->rewrites),
                oc_arena_format(html->arena, "%.1f", record->seconds * 1e3));
    }
    ADD_ROW(html, "td", "(verification)", "", "",
            oc_arena_format(html->arena, "%.1f", report->verify_seconds * 1e3));
    oc_text_add(html, "</table>\n");
}

/* The node of the result at which the two models part. */
static const oc_node *find_suspect(const oc_comparison *comparison, const oc_model *result) {
    OC_FOR_NODES(node, oc_model_graph(result))
        for (size_t i = 0; comparison && comparison->place && i < node->outputs.count; i++)
            if (node->outputs.items[i] &&
                oc_same(node->outputs.items[i]->label.name, comparison->place))
                return node;
    return NULL;
}

static void add_key(oc_text *html, const oc_diff *diff, const oc_node *suspect) {
    oc_text_add(html, "<p class=key>");
    for (oc_fate fate = 0; fate < OC_FATE_COUNT; fate++)
        oc_text_format(html, "<span class=%s>%zu %s</span> ", oc_fate_names[fate],
                       diff->counts[fate], oc_fate_names[fate]);
    oc_text_add(html, suspect ? "<span class=suspect>first to differ</span></p>\n" : "</p>\n");
}

static void add_pictures(oc_text *html, const oc_diff *diff, const oc_node *suspect) {
    oc_text_add(html, "<h2>Graphs</h2>");
    add_key(html, diff, suspect);
    oc_pictures drawing = oc_draw(html->arena, diff, suspect);
    oc_error error;
    const char *before = oc_lay_out(html->arena, drawing.dot[0], &error);
    const char *after = before ? oc_lay_out(html->arena, drawing.dot[1], &error) : NULL;
    if (!after) {
        add_element(html, "p",
                    oc_arena_format(html->arena, "There are no drawings: %s.", error.message));
        return;
    }
    if (drawing.omitted)
        oc_text_format(
            html,
            "<p>The graph is large, so these show the surroundings of its first changes, "
            "and leave out %zu other nodes.</p>",
            drawing.omitted);
    oc_text_format(html,
                   "<p>Constants are not drawn. Point at a node to see it in full.</p>"
                   "<div class=pair><div><h3>Before</h3><div class=picture>%s</div></div>"
                   "<div><h3>After</h3><div class=picture>%s</div></div></div>\n",
                   before, after);
}

static void open_table(oc_text *html, const char *summary, size_t rows, const char *command) {
    oc_text_format(html, "<details><summary>%s (%zu)</summary>", summary, rows);
    if (rows > MOST_ROWS)
        oc_text_format(html, "<p>These are the first %d; <code>%s</code> gives all.</p>", MOST_ROWS,
                       command);
    oc_text_add(html, "<table>");
}

static void add_node_changes(oc_text *html, const oc_diff *diff) {
    size_t rows = 0;
    open_table(html, "Nodes changed, removed or added",
               diff->changes.count - diff->counts[OC_NODE_RENAMED], "onnxclean diff");
    for (size_t i = 0; i < diff->changes.count; i++) {
        const oc_node_change *change = &diff->changes.items[i];
        if (change->fate != OC_NODE_RENAMED && rows++ < MOST_ROWS)
            ADD_ROW(html, "td", oc_fate_names[change->fate], oc_spell_change(html->arena, change),
                    change->how);
    }
    oc_text_add(html, "</table></details>\n");
}

static void add_name_map(oc_text *html, const oc_report *report) {
    open_table(html, "Names changed", report->renames.count, "--json");
    for (size_t i = 0; i < report->renames.count && i < MOST_ROWS; i++) {
        const oc_rename *rename = &report->renames.items[i];
        ADD_ROW(html, "td", oc_rename_kinds[rename->kind], rename->from, rename->to);
    }
    oc_text_add(html, "</table></details>\n");
}

static char *page_of(const oc_report *report, const oc_model *original, const oc_model *result,
                     const char *title) {
    oc_diff *diff = oc_diff_new(original, result);
    oc_text html = {&(oc_arena){0}};
    oc_text_add(&html, head);
    title = oc_arena_format(html.arena, "onnxclean: %s", title);
    add_element(&html, "title", title);
    add_element(&html, "h1", title);
    add_verdict(&html, report);
    const oc_node *suspect = find_suspect(report->comparison, result);
    if (suspect)
        oc_text_add(&html, "<p><a href=#suspect>Go to the first node that differs</a></p>\n");
    add_comparison(&html, report->comparison);
    add_list(&html, "Notes", report->notes.items, report->notes.count);
    add_list(&html, "Changes to the interface", diff->interface.items, diff->interface.count);
    oc_text_add(&html, "<div class=pair><div>");
    add_chart(&html, original, result);
    oc_text_add(&html, "</div><div>");
    add_passes(&html, report);
    oc_text_add(&html, "</div></div>\n");
    add_pictures(&html, diff, suspect);
    add_node_changes(&html, diff);
    add_name_map(&html, report);
    oc_text_add(&html, "</html>");
    oc_diff_free(diff);
    return oc_text_finish(&html);
}

bool oc_pipeline_expect_report(oc_pipeline *pipeline, const char *path, oc_error *error) {
    if (oc_ends_with(path, ".html"))
        oc_verifier_set_layers(oc_pipeline_verifier(pipeline), true);
    return oc_ends_with(path, ".html") || oc_ends_with(path, ".json") ||
           oc_fail(error, OC_ERROR_USAGE, "the report's name must end in .json or .html, unlike %s",
                   path);
}

bool oc_report_save(const oc_report *report, const oc_model *original, const oc_model *result,
                    const char *title, const char *path, oc_error *error) {
    char *text = oc_ends_with(path, ".html")
                     ? page_of(report, original, result ? result : report->rejected, title)
                     : oc_report_json(report);
    size_t size = text ? strlen(text) + 1 : 0;
    if (text)
        text[size - 1] = '\n';
    bool ok = text ? oc_write_file(path, text, size, oc_model_audience(original), error)
                   : oc_fail(error, OC_ERROR_LIMIT, "there is not enough memory");
    free(text);
    return ok || oc_fail_within(error, "cannot write the report");
}
