/* MergeDuplicates: stores equal constants once, and computes equal results once.
 *
 *     a = Mul(x, w1); b = Mul(w2, x)   ->   a = Mul(x, w1)      where w1 and w2 are equal
 *
 * Each QuantizeLinear and DequantizeLinear stays, as runtimes match them with their own readers. */
#include "onnxclean/execute.h"
#include "onnxclean/match.h"
#include "onnxclean/seen.h"

/* A sample tells weights apart without reading them, and a full comparison settles it. */
static void add_sample(oc_seen *seen, const oc_tensor *tensor) {
    enum { SAMPLES = 32 };
    oc_dtype dtype = oc_tensor_dtype(tensor);
    int64_t count = oc_tensor_count(tensor);
    oc_key_add_int(seen, dtype);
    oc_key_add_int(seen, oc_tensor_rank(tensor));
    oc_key_add(seen, oc_tensor_dims(tensor), (size_t)oc_tensor_rank(tensor) * sizeof(int64_t));
    for (int64_t i = 0; i < count && i < SAMPLES; i++) {
        if (oc_dtype_is_float(dtype))
            oc_key_add(seen, &(double){oc_tensor_real(tensor, i)}, sizeof(double));
        else if (oc_dtype_is_integer(dtype) || dtype == OC_BOOL)
            oc_key_add_int(seen, oc_tensor_int(tensor, i));
    }
}

static oc_value *equal_constant(oc_seen *seen, oc_value *value) {
    enum { MOST_LOOK_ALIKES = 16 };
    oc_key_begin(seen);
    add_sample(seen, oc_value_constant(value));
    for (int attempt = 0; attempt < MOST_LOOK_ALIKES; attempt++) {
        oc_value *earlier = oc_seen_find(seen, oc_value_graph(value));
        if (!earlier) {
            oc_seen_put(seen, value);
            break;
        }
        if (oc_tensor_equal(oc_value_constant(earlier), oc_value_constant(value)))
            return earlier;
        oc_key_add_int(seen, attempt);
    }
    return NULL;
}

static void merge_constants(oc_rewriter *rewriter, const oc_model *model) {
    oc_seen seen = {rewriter, oc_table_new(rewriter)};
    for (oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph)) {
        OC_FOR_INITIALIZERS(value, graph) {
            if (!oc_value_constant(value) || oc_value_use_count(value) == 0 ||
                oc_value_is_annotated(value) || oc_value_is_sparse(value) ||
                oc_value_is_output(value))
                continue;
            oc_value *earlier = equal_constant(&seen, value);
            if (earlier && oc_replace(rewriter, value, earlier))
                oc_rewriter_commit(rewriter);
        }
    }
}

/* False for an attribute that is too much trouble to compare. */
static bool add_attr(oc_seen *seen, const oc_attr *attr) {
    enum { LARGEST_TENSOR = 16 };
    size_t count = oc_attr_count(attr);
    const oc_tensor *tensor = oc_attr_tensor(attr, 0);
    oc_key_add_text(seen, oc_attr_name(attr));
    oc_key_add_int(seen, (int64_t)count);
    if (oc_attr_ints(attr)) {
        oc_key_add(seen, oc_attr_ints(attr), count * sizeof(int64_t));
    } else if (oc_attr_floats(attr)) {
        oc_key_add(seen, oc_attr_floats(attr), count * sizeof(float));
    } else if (oc_attr_strings(attr)) {
        for (size_t i = 0; i < count; i++) {
            oc_key_add_int(seen, (int64_t)oc_attr_strings(attr)[i].size);
            oc_key_add(seen, oc_attr_strings(attr)[i].bytes, oc_attr_strings(attr)[i].size);
        }
    } else if (tensor && count == 1 && oc_tensor_count(tensor) <= LARGEST_TENSOR &&
               oc_tensor_dtype(tensor) != OC_STRING && oc_tensor_data(tensor)) {
        add_sample(seen, tensor);
        oc_key_add(seen, oc_tensor_data(tensor),
                   (size_t)oc_tensor_count(tensor) * oc_dtype_size(oc_tensor_dtype(tensor)));
    } else {
        return count == 0;
    }
    return true;
}

static int64_t id_of(const oc_value *value) {
    return value ? (int64_t)oc_value_id(value) : -1;
}

/* Legacy broadcasting, which has attributes, goes one way. */
static bool commutes(const oc_node *node) {
    return oc_node_has(node, OC_COMMUTATIVE) && !oc_node_has(node, OC_CHOOSES) &&
           oc_node_input_count(node) == 2 && oc_node_attr_count(node) == 0;
}

/* Which outputs a node has can change what it computes, so they are part of the key. */
static bool make_key(oc_seen *seen, const oc_node *node) {
    oc_key_begin(seen);
    oc_key_add_text(seen, oc_node_op_type(node));
    oc_key_add_int(seen, (int64_t)oc_node_input_count(node));
    bool swaps = commutes(node) && id_of(oc_node_input(node, 0)) > id_of(oc_node_input(node, 1));
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        oc_key_add_int(seen, id_of(oc_node_input(node, swaps ? 1 - i : i)));
    oc_key_add_int(seen, (int64_t)oc_node_output_count(node));
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        const oc_value *output = oc_node_output(node, i);
        if (output && oc_value_is_annotated(output))
            return false;
        oc_key_add_int(seen, output != NULL);
    }
    for (size_t i = 0; i < oc_node_attr_count(node); i++)
        if (!add_attr(seen, oc_node_attr_at(node, i)))
            return false;
    return true;
}

static bool may_merge(const oc_node *node) {
    return oc_is_open(node) && !oc_node_subgraph(node, 0) && oc_node_is_deterministic(node) &&
           !oc_node_is(node, "Identity") && !oc_node_is(node, "QuantizeLinear") &&
           !oc_node_is(node, "DequantizeLinear");
}

static oc_value *first_output(const oc_node *node) {
    OC_FOR_OUTPUTS(output, node)
        return output;
    return NULL;
}

/* Identity takes only tensors in every opset. */
static bool can_stand_in(const oc_node *earlier, const oc_node *node) {
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        const oc_value *output = oc_node_output(node, i);
        if (output && oc_type_kind(oc_value_type(output)) != OC_KIND_TENSOR &&
            oc_replace_needs_identity(output, oc_node_output(earlier, i)))
            return false;
    }
    return true;
}

static void merge_nodes(oc_rewriter *rewriter, const oc_model *model) {
    oc_seen seen = {rewriter, oc_table_new(rewriter)};
    OC_FOR_ALL_NODES(node, model) {
        if (!may_merge(node) || !first_output(node) || !make_key(&seen, node))
            continue;
        const oc_value *earlier = oc_seen_find(&seen, oc_node_graph(node));
        if (!earlier) {
            oc_seen_put(&seen, first_output(node));
            continue;
        }
        if (!can_stand_in(oc_value_producer(earlier), node))
            continue;
        for (size_t i = 0; i < oc_node_output_count(node); i++)
            if (oc_node_output(node, i))
                oc_replace(rewriter, oc_node_output(node, i),
                           oc_node_output(oc_value_producer(earlier), i));
        oc_rewriter_commit(rewriter);
    }
}

static void run(oc_rewriter *rewriter) {
    merge_constants(rewriter, oc_rewriter_model(rewriter));
    merge_nodes(rewriter, oc_rewriter_model(rewriter));
}

const oc_pass oc_merge_duplicates = {
    OC_PASS_ABI,
    "MergeDuplicates",
    "Store equal constants once, and compute equal results once",
    .run = run,
};
