/* The parts of the HTML report: text that stays text, and pictures. */
#ifndef OC_SHOW_PAGE_H
#define OC_SHOW_PAGE_H

#include "show/diff.h"

/* Fit for an element's content and for a quoted attribute. */
const char *oc_html_escape(oc_arena *arena, const char *text);
/* <tag>text</tag> */
void oc_html_element(oc_text *html, const char *tag, const char *text);
/* A row of `tag` cells, which end in NULL. */
void oc_html_row(oc_text *html, const char *tag, const char *const *cells);

#define OC_HTML_ROW(html, tag, ...) oc_html_row(html, tag, (const char *const[]){__VA_ARGS__, NULL})

/* The <svg> element for a graph in the DOT language, or NULL. */
const char *oc_lay_out(oc_arena *arena, const char *dot, oc_error *error);
/* Fit to stand between the quotes of a label or a tooltip. */
const char *oc_dot_escape(oc_arena *arena, const char *text);

typedef struct {
    const char *dot[2]; /* in Graphviz's language. A node's class is the name of its fate. */
    size_t omitted;     /* nodes of the first model that did not fit */
} oc_pictures;

/* A large graph is drawn only around `suspect`, and around as many changes as fit. `suspect` is a
 * node of the second model, or NULL, and gets the id "suspect". */
oc_pictures oc_draw(oc_arena *arena, const oc_diff *diff, const oc_node *suspect);

#endif
