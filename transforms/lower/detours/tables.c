/* The detours, as rows among the lowerings. */
#include "detours.h"

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_detour_lowerings[] = {
    {"Resize", oc_resize_nearest_by_gathers, FIRST_OPSET},
    {"Resize", oc_resize_linear_by_gathers, FIRST_OPSET, .changes = OC_LAST_BITS},
    {0},
};

const oc_decomposition oc_detour_forms[] = {
    {"ScatterND", oc_scatter_from_start, FIRST_OPSET},
    {"ScatterND", oc_scatter_by_reduction, FIRST_OPSET},
    {0},
};
