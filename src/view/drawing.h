/* Pictures of two models side by side, with their changes marked. */
#ifndef OC_VIEW_DRAWING_H
#define OC_VIEW_DRAWING_H

#include "view/diff.h"

typedef struct {
    const char *dot[2]; /* in Graphviz's language. A node's class is the name of its fate. */
    size_t omitted;     /* nodes of the first model that did not fit */
} oc_drawing;

/* A large graph is drawn only around `suspect`, and around as many changes as fit. `suspect` is a
 * node of the second model, or NULL, and gets the id "suspect". */
oc_drawing oc_draw(oc_arena *arena, const oc_diff *diff, const oc_node *suspect);

#endif
