/* Gathers and scatters the lanes of a tensor. */
#include "ops/math/lanes.h"

static oc_lanes lanes_of(const oc_tensor *tensor, int64_t first, int64_t end) {
    if (tensor->count == 0)
        return (oc_lanes){0};
    int64_t length = oc_product(tensor->dims + first, end - first);
    return (oc_lanes){tensor->count / length, length,
                      oc_product(tensor->dims + end, tensor->rank - end)};
}

bool oc_lanes_new(oc_call *call, const oc_tensor *tensor, int64_t first, int64_t end,
                  oc_lanes *lanes) {
    *lanes = lanes_of(tensor, first, end);
    lanes->elements = oc_call_scratch(call, lanes->length, sizeof(double));
    lanes->staging = oc_call_scratch(call, lanes->stride > 1 ? lanes->length : 0, sizeof(double));
    return lanes->elements && lanes->staging;
}

int64_t oc_lane_start(const oc_lanes *lanes, int64_t lane) {
    return lane / lanes->stride * lanes->stride * lanes->length + lane % lanes->stride;
}

static void copy_spaced(char *target, int64_t target_stride, const char *source,
                        int64_t source_stride, size_t size, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        char *to = target + (size_t)(i * target_stride) * size;
        const char *from = source + (size_t)(i * source_stride) * size;
        if (size == sizeof(float)) /* a single move, where the other is a call */
            memcpy(to, from, sizeof(float));
        else
            memcpy(to, from, size);
    }
}

void oc_lane_read(const oc_lanes *lanes, const oc_tensor *tensor, int64_t lane, oc_dtype dtype) {
    size_t size = oc_dtype_size(tensor->dtype);
    const char *source = (const char *)tensor->data + (size_t)oc_lane_start(lanes, lane) * size;
    if (lanes->stride > 1) {
        copy_spaced(lanes->staging, 1, source, lanes->stride, size, lanes->length);
        source = lanes->staging;
    }
    oc_convert(dtype, lanes->elements, tensor->dtype, source, lanes->length);
}

void oc_lane_write(const oc_lanes *lanes, oc_tensor *tensor, int64_t lane, oc_dtype dtype) {
    size_t size = oc_dtype_size(tensor->dtype);
    char *target = (char *)tensor->data + (size_t)oc_lane_start(lanes, lane) * size;
    oc_convert(tensor->dtype, lanes->stride > 1 ? lanes->staging : target, dtype, lanes->elements,
               lanes->length);
    if (lanes->stride > 1)
        copy_spaced(target, lanes->stride, lanes->staging, 1, size, lanes->length);
}

typedef struct {
    oc_lanes lanes;
    const oc_tensor *x;
    void (*apply)(double *elements, int64_t length);
    oc_tensor *y;
} mapping;

static void map_some_lanes(const void *context, int64_t first, int64_t end, void *room) {
    const mapping *m = context;
    oc_lanes lanes = m->lanes;
    lanes.elements = room;
    lanes.staging = (double *)room + lanes.length;
    for (int64_t lane = first; lane < end; lane++) {
        oc_lane_read(&lanes, m->x, lane, OC_DOUBLE);
        m->apply(lanes.elements, lanes.length);
        oc_lane_write(&lanes, m->y, lane, OC_DOUBLE);
    }
}

bool oc_map_lanes(oc_call *call, const oc_tensor *x, int64_t first, int64_t end,
                  void (*apply)(double *elements, int64_t length), oc_tensor *y) {
    mapping m = {lanes_of(x, first, end), x, apply, y};
    return oc_call_share_out(call, (oc_job){m.lanes.count, (double)x->count, map_some_lanes, &m},
                             m.lanes.length * (m.lanes.stride > 1 ? 2 : 1));
}
