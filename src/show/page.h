/* The pictures of the HTML report. */
#ifndef OC_SHOW_PAGE_H
#define OC_SHOW_PAGE_H

#include "show/diff.h"

/* The <svg> element for a graph in the DOT language, or NULL. */
const char *oc_lay_out(oc_arena *arena, const char *dot, oc_error *error);

typedef struct {
    const char *dot[2]; /* in Graphviz's language. A node's class is the name of its fate. */
    size_t omitted;     /* nodes of the first model that did not fit */
} oc_pictures;

/* A large graph is drawn only around `suspect`, and around as many changes as fit. `suspect` is a
 * node of the second model, or NULL, and gets the id "suspect". */
oc_pictures oc_draw(oc_arena *arena, const oc_diff *diff, const oc_node *suspect);

#endif
