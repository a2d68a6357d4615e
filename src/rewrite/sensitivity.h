/* Which details of each float a model reads: the ground on which a rule may round. */
#ifndef OC_REWRITE_SENSITIVITY_H
#define OC_REWRITE_SENSITIVITY_H

#include "ir/graph.h"
#include "onnxclean/rewrite.h"

/* Beside OC_LAST_BITS: they may decide a jump, and are not just magnified near a pole. */
enum { OC_DECIDES_JUMP = OC_SPREADS_NON_FINITE << 1 };

typedef struct {
    bool is_blurred;     /* runtimes differ in its last bits already */
    unsigned char reads; /* oc_float_detail flags */
} oc_value_sensitivity;

typedef struct {
    oc_arena *arena;
    OC_VECTOR(oc_value_sensitivity) values; /* by id */
    bool has_grown;
} oc_sensitivity;

oc_sensitivity *oc_sensitivity_new(oc_arena *arena, oc_model *model);
unsigned oc_sensitivity_of(oc_sensitivity *analysis, const oc_value *value);
/* Follows a rewrite: `replacement` is now read as `value` was. */
void oc_sensitivity_inherit(oc_sensitivity *analysis, const oc_value *replacement,
                            const oc_value *value);
/* Follows a rewrite that made or changed these nodes, the new ones in order. */
void oc_sensitivity_update(oc_sensitivity *analysis, size_t count, oc_node *const *nodes);

#endif
