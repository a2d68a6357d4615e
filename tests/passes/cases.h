/* Short forms for the suite of one pass, which defines PASS as its name. A case is an opset, the
 * graph's signature, and its initializers and nodes: before, and for a rewrite also after. */
#ifndef OC_TESTS_PASSES_CASES_H
#define OC_TESTS_PASSES_CASES_H

#include "support.h"

#define AT_OPSET(opset) "<ir_version: 10, opset_import: [\"\" : " #opset "]> g "

#define REWRITES(opset, signature, before, after)                                                  \
    assert_rewrites(PASS, AT_OPSET(opset) signature before, AT_OPSET(opset) signature after)
#define LEAVES(opset, signature, body) assert_leaves_alone(PASS, AT_OPSET(opset) signature body)

/* The nodes of an If on `c` that gives `y`, from branches that give `p` and `q`. */
#define BRANCHES(type, if_true, if_false)                                                          \
    " y = If(c) <then_branch = yes () => (" type " p) " if_true ","                                \
    " else_branch = no () => (" type " q) " if_false "> "

#endif
