/* From a model's messages to the IR. Reading is forgiving: what exporters get wrong is repaired. */
#ifndef OC_IO_IMPORT_H
#define OC_IO_IMPORT_H

#include "io/tensors.h"
#include "ir/graph.h"

/* What a loaded model has as its `source`. */
typedef struct {
    const Onnx__ModelProto *proto;
    oc_paths data_paths;  /* the real path of each file of external data */
    oc_audience audience; /* of the model file and those */
    oc_shared *paths_owner;
} oc_origin;

/* `proto` lives in `store`, which the model comes to hold. `path` is NULL for a model in memory. */
oc_model *oc_import_model(oc_store *store, Onnx__ModelProto *proto, const char *path,
                          oc_audience audience, oc_error *error);

/* The rest is shared by the files that make up the importer. */

/* Repairs that a model may need many times over get one note, with their number. */
typedef enum {
    OC_UNTYPED_ATTRIBUTES,
    OC_MISNAMED_CONSTANTS,
    OC_UNSORTED_GRAPHS,
    OC_NEGATIVE_SIZES,
    OC_NAMELESS_GRAPHS,
    OC_CAPTURED_OUTPUTS,
    OC_STRAY_DESCRIPTIONS,
    OC_REPAIR_COUNT,
} oc_repair;

typedef struct {
    oc_model *model;
    oc_tensor_reader tensors;
    size_t repairs[OC_REPAIR_COUNT];
    int depth;
    oc_error *error;
} oc_importer;

/* The IR has "" for both of the default domain's names. */
const char *oc_import_domain(const char *domain);
bool oc_import_opsets(oc_importer *importer, oc_graph *root,
                      Onnx__OperatorSetIdProto *const *opsets, size_t count);
/* Imports the domain of a node, unless `root` has it already: as the model does, or at `version`.
 */
bool oc_import_used_domain(oc_importer *importer, oc_graph *root, const char *domain,
                           int64_t version);
/* Once all graphs are there. It also imports the domains of qonnx, which are left until then. */
bool oc_import_qonnx_nodes(oc_importer *importer);

/* Likewise. Repairs each Constant whose attribute has the wrong name for its type. */
bool oc_import_constants(oc_importer *importer);

oc_entries oc_import_entries(oc_model *model, Onnx__StringStringEntryProto *const *protos,
                             size_t count);
/* A negative size is read as unknown. */
const oc_type *oc_read_type(oc_importer *importer, const Onnx__TypeProto *proto);
bool oc_import_graph(oc_importer *importer, oc_graph *graph, const Onnx__GraphProto *proto);
bool oc_import_function(oc_importer *importer, oc_graph *body, const Onnx__FunctionProto *proto);
/* `node` is NULL for the default of a function's attribute. */
bool oc_import_attr(oc_importer *importer, oc_node *node, Onnx__AttributeProto *proto,
                    oc_attr *attr);

#endif
