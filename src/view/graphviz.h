/* Has Graphviz lay out a graph. */
#ifndef OC_VIEW_GRAPHVIZ_H
#define OC_VIEW_GRAPHVIZ_H

#include "base/arena.h"
#include "onnxclean/error.h"

/* The <svg> element for a graph in the DOT language, or NULL. */
const char *oc_lay_out(oc_arena *arena, const char *dot, oc_error *error);
/* Fit to stand between the quotes of a label or a tooltip. */
const char *oc_dot_escape(oc_arena *arena, const char *text);

#endif
