#include "ir/datum.h"

#include "base/arena.h"
#include "ir/tensor.h"

#include <stdlib.h>

struct oc_datum {
    oc_shared shared;
    oc_kind kind;
    oc_tensor *tensor;
    oc_charge charge;
    size_t count;
    oc_datum *items[];
};

static void destroy(oc_shared *shared) {
    oc_datum *datum = (oc_datum *)shared;
    oc_tensor_release(datum->tensor);
    for (size_t i = 0; i < datum->count; i++)
        oc_datum_release(datum->items[i]);
    oc_charge_refund(&datum->charge);
    free(datum);
}

static oc_datum *new_datum(oc_kind kind, size_t count, oc_datum *const *items) {
    oc_datum *datum = oc_alloc(sizeof *datum + count * sizeof(oc_datum *));
    datum->shared.destroy = destroy;
    datum->kind = kind;
    datum->count = count;
    for (size_t i = 0; i < count; i++)
        datum->items[i] = oc_datum_retain(items[i]);
    return datum;
}

oc_datum *oc_datum_new_tensor(const oc_tensor *tensor) {
    oc_datum *datum = new_datum(OC_KIND_TENSOR, 0, NULL);
    datum->tensor = oc_tensor_retain(tensor);
    return datum;
}

oc_datum *oc_datum_new_sequence(size_t count, oc_datum *const *items) {
    return new_datum(OC_KIND_SEQUENCE, count, items);
}

oc_datum *oc_datum_new_optional(oc_datum *item) {
    return new_datum(OC_KIND_OPTIONAL, item != NULL, &item);
}

oc_datum *oc_datum_new_map(const oc_tensor *keys, const oc_tensor *values) {
    oc_datum *halves[] = {oc_datum_new_tensor(keys), oc_datum_new_tensor(values)};
    oc_datum *map = new_datum(OC_KIND_MAP, 2, halves);
    oc_datum_release(halves[0]);
    oc_datum_release(halves[1]);
    return map;
}

bool oc_datum_is_sole_owner(const oc_datum *datum) {
    const oc_tensor *tensor = datum->tensor;
    return tensor && tensor->owns_data && datum->shared.extra_owners == 0 &&
           tensor->shared.extra_owners == 0;
}

oc_datum *oc_datum_retain(const oc_datum *datum) {
    return (oc_datum *)oc_shared_retain((const oc_shared *)datum);
}

void oc_datum_release(oc_datum *datum) {
    oc_shared_release((oc_shared *)datum);
}

oc_kind oc_datum_kind(const oc_datum *datum) {
    return datum->kind;
}

const oc_tensor *oc_datum_tensor(const oc_datum *datum) {
    return datum->tensor;
}

size_t oc_datum_count(const oc_datum *datum) {
    return datum->count;
}

oc_datum *oc_datum_item(const oc_datum *datum, size_t index) {
    return index < datum->count ? datum->items[index] : NULL;
}

oc_charge *oc_datum_charge(oc_datum *datum) {
    return datum->shared.extra_owners == 0 ? &datum->charge : NULL;
}

double oc_datum_bytes(const oc_datum *datum) {
    double bytes = datum && datum->tensor ? (double)oc_tensor_bytes(datum->tensor) : 0;
    for (size_t i = 0; datum && i < datum->count; i++)
        bytes += oc_datum_bytes(datum->items[i]);
    return bytes;
}

oc_datum *oc_datum_adopting(oc_tensor *tensor) {
    oc_datum *datum = tensor ? oc_datum_new_tensor(tensor) : NULL;
    oc_tensor_release(tensor);
    return datum;
}
