/* The list of built-in passes, which the pipeline layer registers. */
#include "onnxclean/pass.h"

#define PASSES(X)                                                                                  \
    X(oc_densify_initializers)                                                                     \
    X(oc_empty_filled_roi)                                                                         \
    X(oc_fill_empty_roi)                                                                           \
    X(oc_fold_constants)                                                                           \
    X(oc_infer_shapes)                                                                             \
    X(oc_remove_identity)                                                                          \
    X(oc_remove_static_graph_inputs)                                                               \
    X(oc_remove_unused)                                                                            \
    X(oc_rename_idents)                                                                            \
    X(oc_set_input_shapes)                                                                         \
    X(oc_split_to_slices)                                                                          \
    X(oc_upgrade_opset)

#define DECLARE(pass) extern const oc_pass pass;
#define LIST(pass) &(pass),

PASSES(DECLARE)

const oc_pass *const oc_builtin_passes[] = {PASSES(LIST) NULL};
