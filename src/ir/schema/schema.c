/* Look-ups in the table of operators. */
#include "ir/schema.h"

#include "base/integer.h"
#include "base/text.h"
#include "ir/dtype.h"
#include "ir/schema/onnxruntime.h"
#include "onnxclean/graph.h"
#include "onnxclean/model.h"

_Static_assert(OC_DTYPE_COUNT <= 32, "a type set has one bit for each element type");

static const oc_domain *find_domain(const char *name) {
    for (const oc_domain *domain = oc_domains; domain->name; domain++)
        if (oc_same(domain->name, name))
            return domain;
    return NULL;
}

const char *oc_domain_name(const char *domain) {
    return *domain ? domain : "ai.onnx";
}

int64_t oc_newest_opset(const char *domain) {
    const oc_domain *standard = find_domain(domain);
    return standard ? standard->newest_opset : 0;
}

int64_t oc_ir_version_for_opset(const char *domain, int64_t opset) {
    const oc_domain *standard = find_domain(domain);
    return standard ? standard->ir_versions[oc_clamp(opset, 1, standard->newest_opset) - 1] : 3;
}

static int compare_operator(const oc_schema *schema, const char *domain, const char *op_type) {
    int order = oc_order(schema->domain, domain);
    return order != 0 ? order : oc_order(schema->op_type, op_type);
}

static const oc_schema *search(const char *domain, const char *op_type, int64_t opset) {
    size_t low = 0, high = oc_schema_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_operator(&oc_schemas[middle], domain, op_type);
        if (order < 0 || (order == 0 && oc_schemas[middle].version <= opset))
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low > 0 && compare_operator(&oc_schemas[low - 1], domain, op_type) == 0;
    return is_found ? &oc_schemas[low - 1] : NULL;
}

/* Exporters have written the operators of qonnx under each of these domains. */
static const char *home_of(const char *domain) {
    static const char *const aliases[] = {"finn", "finn.custom_op.general", "hawq2qonnx",
                                          "onnx.brevitas"};
    return oc_place_among(aliases, OC_COUNT(aliases), domain) < OC_COUNT(aliases) ? OC_QONNX
                                                                                  : domain;
}

bool oc_domain_is_of_qonnx(const char *domain) {
    return oc_same(home_of(domain), OC_QONNX) || oc_same(domain, OC_CHANNELS_LAST);
}

const oc_schema *oc_schema_find(const char *domain, const char *op_type, int64_t opset) {
    const oc_domain *standard = find_domain(domain);
    if (!standard)
        return search(home_of(domain), op_type, INT64_MAX);
    return opset <= standard->newest_opset ? search(domain, op_type, opset) : NULL;
}

const oc_schema *oc_schema_for_node(const char *domain, const char *op_type, int64_t opset) {
    const oc_schema *schema = oc_schema_find(domain, op_type, opset);
    bool may_be_unofficial = !schema && !*domain && opset <= oc_newest_opset("");
    return may_be_unofficial ? search(OC_UNOFFICIAL, op_type, opset) : schema;
}

bool oc_schema_is_of_onnxruntime(const oc_schema *schema) {
    return schema &&
           (oc_same(schema->domain, OC_MICROSOFT) || oc_same(schema->domain, OC_UNOFFICIAL));
}

bool oc_schema_is_standard(const oc_schema *schema) {
    return schema && find_domain(schema->domain);
}

const oc_schema_attr *oc_schema_attr_find(const oc_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->attr_count; i++)
        if (oc_same(schema->attrs[i].value.name, name))
            return &schema->attrs[i];
    return NULL;
}

static const oc_parameter *parameter_at(const oc_parameter *list, size_t count, size_t index) {
    if (index < count)
        return &list[index];
    return count > 0 && list[count - 1].presence == OC_VARIADIC ? &list[count - 1] : NULL;
}

const oc_parameter *oc_schema_input(const oc_schema *schema, size_t index) {
    return parameter_at(schema->inputs, schema->input_count, index);
}

const oc_parameter *oc_schema_output(const oc_schema *schema, size_t index) {
    return parameter_at(schema->outputs, schema->output_count, index);
}

static bool has_dtype(uint32_t dtypes, oc_dtype dtype) {
    if (dtype == OC_UNDEFINED)
        return dtypes != 0;
    return (unsigned)dtype < OC_DTYPE_COUNT && (dtypes >> dtype & 1U);
}

bool oc_type_set_allows(const oc_type_set *set, const oc_type *type) {
    switch (type->kind) {
    case OC_KIND_UNKNOWN:
        return set->tensors || set->sequences || set->optional_tensors || set->optional_sequences ||
               set->maps;
    case OC_KIND_TENSOR:
    case OC_KIND_SPARSE_TENSOR: return has_dtype(set->tensors, type->dtype);
    case OC_KIND_MAP: return set->maps;
    case OC_KIND_SEQUENCE:
        return oc_type_set_allows(&(oc_type_set){.tensors = set->sequences, .maps = set->maps},
                                  type->element);
    case OC_KIND_OPTIONAL:
        return oc_type_set_allows(
            &(oc_type_set){.tensors = set->optional_tensors, .sequences = set->optional_sequences},
            type->element);
    default: return false;
    }
}
