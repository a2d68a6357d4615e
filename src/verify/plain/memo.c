/* Lets the result of a trial reuse what the original computed: where a costly node is the same on
 * both sides and is given the same bits, its kernel would only give the same bits again. */
#include "verify/plain/runs.h"

#include "base/text.h"
#include "verify/pairing/pairing.h"

/* A larger result, such as the scores of attention, would crowd out many that cost more. */
static const size_t most_held_bytes = (size_t)128 << 20, largest_entry = (size_t)32 << 20;

typedef struct {
    const oc_node *node;
    oc_datum *output;
} entry;

/* Hashing the inputs of any other would take about as long as running it. */
static bool is_costly(const oc_visit *visit) {
    return oc_node_class(visit->node) == OC_LAYER && visit->node->outputs.count == 1 &&
           !oc_node_has_reference(visit->node);
}

/* Both models share their weights, so those need not be read. */
static uint64_t hash_input(const oc_visit *visit, size_t index, uint64_t seed) {
    const oc_value *value = oc_node_input(visit->node, index);
    const oc_tensor *tensor = visit->inputs[index] ? oc_datum_tensor(visit->inputs[index]) : NULL;
    if (!tensor)
        return oc_hash(&visit->inputs[index], sizeof(void *), seed);
    if (oc_value_is_stored_constant(value) && !value->is_input)
        return oc_hash(&value->initializer, sizeof(void *), seed);
    return oc_tensor_hash(tensor, seed);
}

static uint64_t key_of(const oc_visit *visit) {
    uint64_t key = (uintptr_t)visit->node->schema;
    for (size_t i = 0; i < visit->node->inputs.count; i++)
        key = hash_input(visit, i, key);
    return key;
}

void oc_memo_record(oc_trial *t, const oc_visit *visit) {
    if (!is_costly(visit) || !visit->outputs[0])
        return;
    size_t bytes = sizeof(oc_tensor) + oc_tensor_bytes(oc_datum_tensor(visit->outputs[0]));
    if (bytes > largest_entry || bytes > most_held_bytes - t->memo_bytes)
        return;
    t->memo_bytes += bytes;
    entry made = {visit->node, oc_datum_retain(visit->outputs[0])};
    OC_PUSH(&t->arena, t->held, made.output);
    uint64_t key = key_of(visit);
    *oc_map_slot(&t->arena, &t->memo, &key, sizeof key) = OC_COPY_ARRAY(&t->arena, entry, &made, 1);
}

void oc_memo_recall(const oc_trial *t, oc_visit *visit) {
    if (visit->is_done || !is_costly(visit))
        return;
    uint64_t key = key_of(visit);
    const entry *found = oc_map_find(&t->memo, &key, sizeof key);
    if (found && oc_same_operation(found->node, visit->node)) {
        visit->outputs[0] = oc_datum_retain(found->output);
        visit->is_done = true;
    }
}
