/* The inside of models, graphs, nodes and values. All of it lives in the model's arena.
 *
 * A `source` is the message that a thing was loaded from, or NULL. Saving starts from a copy of it,
 * so doc strings, unknown fields and all else that the IR does not model come through untouched. */
#ifndef OC_IR_GRAPH_H
#define OC_IR_GRAPH_H

#include "base/map.h"
#include "ir/schema.h"
#include "ir/tensor.h"
#include "onnxclean/graph.h"
#include "onnxclean/model.h"
#include "onnxclean/operator.h"

/* Subgraphs within subgraphs, and function calls within functions. Recursion is bounded by this. */
enum { OC_DEEPEST_NESTING = 32 };

/* From this IR version on, an initializer need not be an input, and if it is, it is a default. */
enum { OC_IR_WITH_DEFAULTS = 4 };

typedef struct {
    const char *key, *text;
} oc_entry;

typedef OC_VECTOR(oc_entry) oc_entries;
typedef OC_VECTOR(oc_value *) oc_values;

typedef struct {
    const char *domain;
    int64_t version;
} oc_import;

typedef OC_VECTOR(oc_import) oc_imports;

struct oc_use {
    oc_value *value; /* NULL for an omitted input */
    oc_node *node;   /* NULL for an output of `graph` */
    oc_graph *graph;
    size_t index;
    oc_use *previous, *next;
};

/* All that belongs to a value's name. A replacement takes it over whole. */
typedef struct {
    const char *name;
    const char *former_name; /* before it was first renamed on purpose, or NULL */
    const oc_type *declared;
    oc_entries annotations;
    const void *source; /* its ValueInfoProto */
    size_t position;    /* in the file's value_info, from 1; else 0 */
} oc_label;

/* Symbolic elements are for tensors up to this size, of a type whose values an oc_dim can hold. */
enum { OC_MOST_SYMBOLIC_ELEMENTS = 64 };
bool oc_dtype_fits_dim(oc_dtype dtype);

/* What is known of a value, for all inputs. */
typedef struct {
    const oc_type *type;
    oc_tensor *constant; /* a reference of its own */
    const oc_dim *elements;
} oc_facts;

struct oc_value {
    size_t id;
    oc_graph *graph;
    oc_node *producer;
    oc_label label;
    oc_facts facts;
    oc_tensor *initializer;
    oc_value *previous_initializer, *next_initializer;
    oc_use *first_use, *last_use;
    size_t use_count, output_count; /* the latter are the uses as an output of a graph */
    bool is_input;
    bool is_retyped; /* an input whose type was changed on purpose */
};

struct oc_node {
    size_t id;
    oc_graph *graph;
    oc_node *previous, *next;
    bool is_inferred, is_kept, is_removed; /* beside the links, since every walk reads both */
    bool stands_in_exactly; /* for nodes whose last bits were fixed, whatever its own operator */
    const char *domain, *op_type;
    const char *name, *overload; /* NULL where the file has none */
    int64_t opset;
    const oc_schema *schema; /* NULL for an unknown operator */
    OC_VECTOR(oc_use *) inputs;
    oc_values outputs; /* NULL for an omitted one */
    OC_VECTOR(const oc_attr *) attrs;
    const char *conflict; /* why inference found that it cannot run, or NULL */
    const void *source;
};

/* What makes a graph the body of a local function. Its name is the graph's. */
typedef struct {
    const char *domain, *overload;
    OC_VECTOR(const oc_attr *) defaults;
} oc_function;

struct oc_graph {
    oc_model *model;
    oc_node *owner;
    oc_function *function;
    size_t root_index;  /* of the main graph or a function, in the model's roots */
    oc_imports imports; /* of the main graph or a function */
    const char *name;
    oc_values inputs;
    OC_VECTOR(oc_use *) outputs;
    oc_value *first_initializer, *last_initializer;
    oc_node *first_node, *last_node;
    oc_map values;         /* by name */
    size_t live_values;    /* the entries of that which are not NULL */
    bool has_shared_names; /* two values had one name at some time, and may still */
    oc_entries metadata;
    const void *source;
};

typedef enum {
    OC_RENAMED_INPUT,
    OC_RENAMED_OUTPUT,
    OC_RENAMED_VALUE,
    OC_RENAMED_NODE,
    OC_RENAMED_DIM,
} oc_rename_kind;

typedef struct {
    oc_rename_kind kind;
    const char *from, *to;
} oc_rename;

typedef enum {
    OC_INPUT_REARRANGED,
    OC_INPUT_REBATCHED,
    OC_OUTPUT_REARRANGED,
    OC_OUTPUT_CONVERTED,
    OC_OUTPUT_RANKED, /* `input` names the indices */
    OC_PRECISION_LOWERED,
    OC_TYPE_CONVERTED,
    OC_INPUT_FIXED,
    OC_TRAINING_ENDED,
    OC_MODEL_REPLACED, /* by what another tool made of it */
    /* A cut is recorded as its inputs and outputs, each named in `input`, and then its end. */
    OC_CUT_AT_INPUT,
    OC_CUT_AT_OUTPUT,
    OC_CUT_MADE,
} oc_change_kind;

/* A deliberate change of the interface, other than a name or a size. */
typedef struct {
    oc_change_kind kind;
    const char *input; /* its first name */
    size_t output;     /* its index */
    int64_t rank;
    const int64_t *axes;
    oc_dtype dtype;
    double rtol, atol;
    oc_ranking ranking;
    oc_dtype former_dtype;
    const oc_tensor *tensor; /* the model holds it */
} oc_change;

/* How the rewriter hears of edits. */
typedef struct {
    void *context;
    void (*node_changed)(void *context,
                         oc_node *node); /* new, or with other inputs or attributes */
    void (*use_dropped)(void *context, oc_value *value);
} oc_listener;

/* Work on a model is to end once `requests` has moved on from `seen`. Zeroed, it never is. */
typedef struct {
    const _Atomic size_t *requests;
    size_t seen;
} oc_cancellation;

static inline bool oc_may_go_on(oc_cancellation cancellation, oc_error *error) {
    return !cancellation.requests || *cancellation.requests == cancellation.seen ||
           oc_fail(error, OC_ERROR_CANCELLED, "the run was cancelled");
}

/* ONNX's checker rejects a file for a defect. */
typedef enum { OC_REMARK, OC_DEFECT } oc_note_kind;

typedef struct {
    const char *text;
    oc_note_kind kind;
} oc_remark;

/* What a file may have that some of its readers cannot take, and that saving puts right. */
typedef enum {
    OC_QUIRK_NO_OPSET_IMPORT,
    OC_QUIRK_SPELLED_DOMAIN, /* "ai.onnx" for "" */
    OC_QUIRK_UNSORTED,
    OC_QUIRK_COUNT,
} oc_quirk;

struct oc_model {
    oc_arena arena;
    oc_arena node_arena, value_arena; /* apart, so that a walk reads memory in order */
    oc_dim_table *dims;
    int64_t ir_version;
    OC_VECTOR(oc_graph *) roots; /* the main graph, then the functions */
    oc_map functions;
    oc_entries metadata;
    bool has_plain_storage, is_stripped;
    oc_external_data external_data;
    bool never_trains; /* its nodes are run for inference, whatever they say; a clone's are not */
    bool has_training_info; /* it refers to values by name, so such a model is not transformed */

    oc_values values; /* by id, removed ones too */
    size_t node_ids;
    OC_VECTOR(oc_shared *) held;
    oc_map value_names, node_names;     /* every name ever used; see oc_model_value_names */
    size_t named_values;                /* how many of `values` have their name in that yet */
    oc_map value_numbers, node_numbers; /* the last number put after a name that was taken */
    OC_VECTOR(const char *) dim_names;
    size_t dim_names_revision;

    size_t revision;          /* counts edits */
    size_t inferred_revision; /* at which all facts were up to date, or 0 */
    bool has_stale_calls;     /* since the body of a function was edited */
    /* Whether it has ever had any. Most models have none, which spares them many walks. */
    bool has_subgraphs, has_annotations;
    oc_listener listener;
    OC_VECTOR(oc_rename) renames; /* those made on purpose, in order */
    OC_VECTOR(oc_change) changes; /* likewise */
    OC_VECTOR(oc_remark) notes;
    bool quirks[OC_QUIRK_COUNT]; /* a clone has none */
    OC_VECTOR(const oc_operator *) outside_operators;
    oc_map operators; /* a cache for the operator registry */
    oc_cancellation cancellation;
    double folding_work; /* the steps spent on its constants; a clone starts anew */
    struct {
        size_t file, counted; /* as it was loaded: all of the file, and oc_model_counted_bytes */
        int64_t folded;       /* what folds have added since */
    } bytes;
    const void *source;
};

/* Over all initializers and tensor attributes. */
size_t oc_sum_over_tensors(const oc_model *model, size_t (*measure)(const oc_tensor *));
/* Those of its tensors and of the names in its nodes, which is most of a file. */
size_t oc_model_counted_bytes(const oc_model *model);
/* Without sparse tensors, which a small file can make as large as it likes. */
size_t oc_model_dense_weight_bytes(const oc_model *model);

/* For loading. The model starts with an empty main graph. Set a root's imports before its nodes. */

oc_model *oc_model_new(int64_t ir_version);
/* Takes over a reference, until the model is freed. Clones hold it too. */
void oc_model_hold(oc_model *model, oc_shared *shared);
void oc_model_add_note(oc_model *model, oc_note_kind kind, const char *format, ...) OC_PRINTF(3, 4);
/* Returns its body, or NULL if the model has that function already. */
oc_graph *oc_model_add_function(oc_model *model, const char *domain, const char *name,
                                const char *overload);
/* An empty subgraph, which is then to be put in an attribute of `owner`. */
oc_graph *oc_graph_new(oc_node *owner);

/* These keep the strings they are given, uncopied, and take names exactly as they are. */
oc_value *oc_value_new(oc_graph *graph, const char *name);
void oc_graph_append_input(oc_graph *graph, oc_value *value);
oc_node *oc_node_new(oc_graph *graph, const char *domain, const char *op_type, const char *name);
void oc_node_append_input(oc_node *node, oc_value *value);
void oc_node_append_output(oc_node *node, oc_value *value);
/* Puts a node in its graph's order, or moves it there: before `before`, or last if that is NULL. */
void oc_node_place(oc_node *node, oc_node *before);
/* Like oc_value_set_initializer, for any value without a producer and with no effect on the IR
 * version. */
void oc_value_store(oc_value *value, const oc_tensor *tensor);

/* For the layers above. */

/* NULL if its root does not import the domain. */
oc_import *oc_graph_find_import(const oc_graph *graph, const char *domain);
/* The version of the import, which is made if there is none. */
int64_t oc_graph_require_import(oc_graph *graph, const char *domain);
/* Whether `inner` is `outer` or lies within it. */
bool oc_graph_encloses(const oc_graph *outer, const oc_graph *inner);
/* Whether its initializer cannot be overridden. Before IR version 4 none can. */
bool oc_value_is_stored_constant(const oc_value *value);
/* What it holds as an initializer or in a Constant node; else NULL. `value` may be NULL. */
const oc_tensor *oc_stored_tensor(const oc_value *value);
/* Whether it is still in its graph. */
bool oc_value_is_live(const oc_value *value);
/* Adds its inputs, initializers and results to `values`, but not those of its subgraphs. */
void oc_graph_collect_values(oc_arena *arena, const oc_graph *graph, oc_values *values);
/* What the recorded renames from that one on have made of the name of a size. */
const char *oc_dim_name_now(const oc_model *model, size_t first_rename, const char *name);
/* Every name that a value has ever had. It is filled in on demand, as most copies never ask. */
oc_map *oc_model_value_names(oc_model *model);
/* The name that a value had before any renaming. */
const char *oc_first_name(const oc_value *value);
/* Adds a copy of it to the model's record. */
void oc_record_change(oc_model *model, oc_change change);
/* oc_value_fix_input with no record. */
void oc_make_input_constant(oc_value *value, const oc_tensor *tensor);
/* oc_model_rank_output with no record. The indices get a fresh name made from `name`. */
oc_value *oc_append_ranking(oc_model *model, size_t output, oc_ranking ranking, const char *name,
                            oc_error *error);
/* Exchanges the labels of two values of one graph. */
void oc_value_swap_labels(oc_value *a, oc_value *b);
/* Changes a name for the IR's own reasons, with no record of it. */
void oc_value_relabel(oc_value *value, const char *name);
/* Has it inferred again, and the nodes that hold it. It may be NULL. */
void oc_node_invalidate(oc_node *node);
/* Counts an edit of the node, and has it inferred again. */
void oc_node_touch(oc_node *node);
/* Leaves nothing known of the value. Its readers are not told. */
void oc_value_forget_facts(oc_value *value);
/* Has the nodes that read the value inferred again. */
void oc_value_invalidate_readers(const oc_value *value);
/* Leaving IR version 3 takes the initializers off the inputs, so that they stay constants. */
void oc_model_raise_ir_version(oc_model *model, int64_t version);
/* Copies the initializers and nodes of `body` to just before `caller`, with these inputs and the
 * caller's attributes in place of its own. `results` gets what stands for each of its outputs. */
void oc_graph_splice(const oc_graph *body, oc_node *caller, oc_value *const *inputs,
                     oc_value **results);
/* Whether they have the same nodes in the same order, and differ at most in names, declared types,
 * annotations and metadata. */
bool oc_models_alike(const oc_model *a, const oc_model *b);
/* By the root index of each function of `a`: whether `b` has it alike, and all that it calls. */
const bool *oc_find_alike_functions(oc_arena *arena, const oc_model *a, const oc_model *b);
oc_graph *oc_model_find_function(const oc_model *model, const char *domain, const char *name,
                                 const char *overload);
/* Renames the values of subgraphs that would hide, or be hidden by, a value in view outside. */
void oc_model_unshadow(oc_model *model);
/* Orders the nodes so that each follows all it reads, captures included, moving as few as it can.
 * Fails on a cycle. */
bool oc_graph_sort(oc_graph *graph, bool *moved, oc_error *error);
/* Add to `reads` the captures of the node's subgraphs, or its inputs too, repeats included. */
void oc_node_collect_captures(oc_arena *arena, const oc_node *node, oc_values *reads);
void oc_node_collect_reads(oc_arena *arena, const oc_node *node, oc_values *reads);

const char *oc_entries_get(const oc_entries *entries, const char *key);
void oc_entries_set(oc_arena *arena, oc_entries *entries, const char *key, const char *text);

#endif
