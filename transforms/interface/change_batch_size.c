/* ChangeBatchSize: gives the inputs another size on axis 0, even if the model has fixed it.
 *
 *     Reshape(x[1,2,3], [1, 6])   ->   Reshape(x[8,2,3], [8, 6])      with bsize 8
 *
 * Each sample then gets what the original gives for it. Where that is not certain the pass fails,
 * before it has changed anything. */
#include "rebatch.h"

static oc_value *first_with_axes(const oc_graph *graph) {
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (!oc_value_initializer(input) && oc_value_rank(input) > 0)
            return input;
    return NULL;
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_value *first = first_with_axes(oc_model_graph(model));
    if (!first) {
        oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "no input has an axis for a batch");
        return;
    }
    oc_dim declared = oc_type_dims(oc_value_declared_type(first))[0];
    int64_t old_size = 0;
    int64_t new_size = oc_option_int(rewriter, "bsize");
    if (oc_dim_is_number(oc_value_dim(first, 0), &old_size)) {
        oc_batch batch;
        if (old_size == new_size ||
            !oc_plan_batch(&batch, rewriter, oc_model_graph(model), old_size, new_size))
            return;
        oc_apply_batch(&batch, oc_model_graph(model), oc_dim_of(new_size));
    } else if (oc_dim_text(oc_value_dim(first, 0))) {
        oc_model_replace_dim(model, oc_dim_text(declared), oc_dim_of(new_size));
    } else {
        oc_value_rebatch_input(first, oc_dim_of(new_size));
    }
    oc_rewriter_commit(rewriter);
    oc_declare_anew(rewriter);
}

static void check_options(oc_rewriter *rewriter) {
    int64_t size = oc_option_int(rewriter, "bsize");
    if (size < 1 || size > INT32_MAX)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "bsize must be given, from 1 to %d", INT32_MAX);
}

const oc_pass oc_change_batch_size = {
    OC_PASS_ABI,
    "ChangeBatchSize",
    "Give the inputs another size on axis 0, even if the model has fixed it",
    (const oc_option[]){
        {"bsize", OC_OPTION_INT, NULL, "the new batch size"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
