/* RenameInterface: gives inputs and outputs the names that the user asks for.
 *
 *     y = Relu(x)   ->   scores = Relu(image)      with names [x=image, y=scores]
 *
 * An inner value that has such a name gets another. */
#include "onnxclean/naming.h"

#include <string.h>

/* OLD may hold '=', since it is not the user's choice. */
static const char *split(oc_rewriter *rewriter, const char *pair, const char **old_name) {
    const char *sign = strrchr(pair, '=');
    if (!sign || sign == pair || !sign[1]) {
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is not of the form OLD=NEW", pair);
        return NULL;
    }
    *old_name = oc_scratch_format(rewriter, "%.*s", (int)(sign - pair), pair);
    return sign + 1;
}

static bool is_port(const oc_graph *graph, const oc_value *value) {
    return value && oc_value_graph(value) == graph &&
           (oc_value_is_input(value) || oc_value_is_output(value));
}

static void read_names(oc_rewriter *rewriter, const oc_graph *graph, const char **wanted) {
    const char *pair = NULL, *old_name = NULL;
    for (size_t i = 0; (pair = oc_option_item(rewriter, "names", i)); i++) {
        const char *new_name = split(rewriter, pair, &old_name);
        const oc_value *value = new_name ? oc_graph_find_value(graph, old_name) : NULL;
        if (!is_port(graph, value))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "there is no input or output '%s'%s",
                             old_name, value ? "" : oc_suggest_value(graph, old_name));
        else if (wanted[oc_value_id(value)])
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is renamed twice", old_name);
        else
            wanted[oc_value_id(value)] = new_name;
    }
}

static void run(oc_rewriter *rewriter) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    oc_value **values = oc_list_values(rewriter, graph);
    const char **wanted = oc_no_names(rewriter);
    read_names(rewriter, graph, wanted);
    oc_name_pool pool = oc_new_name_pool(rewriter);
    for (oc_value **value = values; *value; value++) {
        const char **name = &wanted[oc_value_id(*value)];
        if (!is_port(graph, *value))
            continue;
        *name = *name ? *name : oc_value_name(*value);
        if (*oc_name_holder(&pool, *name))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "two inputs or outputs would be called '%s'",
                             *name);
        *oc_name_holder(&pool, *name) = *value;
    }
    if (!oc_rewriter_has_failed(rewriter))
        oc_rename_values(rewriter, values, wanted);
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_option_item(rewriter, "names", 0))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "say what to rename, as in names=OLD=NEW");
    const char *old_name = NULL;
    for (size_t i = 0; oc_option_item(rewriter, "names", i); i++)
        split(rewriter, oc_option_item(rewriter, "names", i), &old_name);
}

const oc_pass oc_rename_interface = {
    OC_PASS_ABI,
    "RenameInterface",
    "Give inputs and outputs other names",
    (const oc_option[]){{"names", OC_OPTION_LIST, NULL, "each as OLD=NEW"}, {0}},
    .run = run,
    .check_options = check_options,
};
