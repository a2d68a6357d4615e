/* Writes the data file, laid out first so that one which exists can be compared and reused. */
#include "io/export.h"

#include "base/pages.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    SMALLEST_EXTERNAL = 1024,
    ALIGNMENT = 64,
    PAGE_ALIGNMENT = 4096, /* lets a runtime map a large tensor on its own */
    LARGE = 1 << 20,
    CHUNK = 8 << 20,
};

typedef struct {
    ProtobufCBinaryData bytes;
    size_t offset;
    bool is_mapped;
} piece;

typedef struct {
    Onnx__TensorProto *proto;
    const piece *piece;
} placement;

typedef struct {
    OC_VECTOR(piece *) pieces;
    OC_VECTOR(placement) placements;
    oc_map by_address; /* so that tensors which share their elements still do */
    size_t size;
} layout;

static void place(oc_arena *arena, layout *plan, const oc_written_tensor *tensor) {
    ProtobufCBinaryData bytes = tensor->proto->raw_data;
    void **slot = oc_map_slot(arena, &plan->by_address, &bytes, sizeof bytes);
    if (!*slot) {
        size_t alignment = bytes.len >= LARGE ? PAGE_ALIGNMENT : ALIGNMENT;
        piece *added = OC_NEW(arena, piece);
        *added = (piece){bytes, (plan->size + alignment - 1) / alignment * alignment,
                         tensor->was_external && bytes.len >= OC_SMALLEST_MAPPING};
        plan->size = added->offset + bytes.len;
        OC_PUSH(arena, plan->pieces, added);
        *slot = added;
    }
    OC_PUSH(arena, plan->placements, (placement){tensor->proto, *slot});
}

/* Gives the file's contents to `take` in order, until it returns false. */
static bool stream(const layout *plan, bool (*take)(void *context, const void *bytes, size_t size),
                   void *context) {
    static const uint8_t padding[PAGE_ALIGNMENT];
    size_t end = 0;
    for (size_t i = 0; i < plan->pieces.count; i++) {
        const piece *p = plan->pieces.items[i];
        if (!take(context, padding, p->offset - end))
            return false;
        for (size_t done = 0; done < p->bytes.len; done += CHUNK) {
            size_t size = p->bytes.len - done < CHUNK ? p->bytes.len - done : CHUNK;
            if (!take(context, p->bytes.data + done, size))
                return false;
            if (p->is_mapped)
                oc_evict_pages(p->bytes.data + done, size);
        }
        end = p->offset + p->bytes.len;
    }
    return true;
}

static bool write_part(void *context, const void *bytes, size_t size) {
    oc_sink *output = context;
    oc_sink_write(output, bytes, size);
    return !output->failure;
}

static bool match_part(void *context, const void *bytes, size_t size) {
    char found[1 << 16];
    for (size_t done = 0; done < size; done += sizeof found) {
        size_t wanted = size - done < sizeof found ? size - done : sizeof found;
        if (fread(found, 1, wanted, context) != wanted ||
            memcmp(found, (const char *)bytes + done, wanted) != 0)
            return false;
    }
    return true;
}

/* A link will not do, since ONNX's own loader refuses one. Whoever wrote the file may not have
 * synced it, and it may be about to hold the only copy. */
static bool can_reuse(const layout *plan, const char *path, const struct stat *status) {
    if (!S_ISREG(status->st_mode) || status->st_nlink > 1 || (size_t)status->st_size != plan->size)
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool is_same = stream(plan, match_part, file) && oc_sync(fileno(file));
    (void)fclose(file);
    return is_same;
}

/* Fails unless it can tell that a name is free, since the file there may be another model's. */
static bool choose_path(oc_arena *arena, const layout *plan, const char *model_path,
                        oc_data_file *file, oc_error *error) {
    file->path = oc_arena_format(arena, "%s.data", model_path);
    for (size_t number = 1;; number++) {
        struct stat status;
        if (lstat(file->path, &status) != 0) {
            file->is_created = errno == ENOENT;
            return file->is_created || oc_fail_with_errno(errno, "written", error);
        }
        if (can_reuse(plan, file->path, &status))
            return true;
        file->path = oc_arena_format(arena, "%s.%zu.data", model_path, number);
        file->is_numbered = true;
    }
}

static void refer(oc_arena *arena, placement placed, const char *location) {
    Onnx__StringStringEntryProto *entries[] = {
        oc_message_new_entry(arena, "location", location),
        oc_message_new_entry(arena, "offset", oc_arena_format(arena, "%zu", placed.piece->offset)),
        oc_message_new_entry(arena, "length",
                             oc_arena_format(arena, "%zu", placed.piece->bytes.len)),
    };
    Onnx__TensorProto *proto = placed.proto;
    proto->has_raw_data = false;
    proto->has_data_location = true;
    proto->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    proto->n_external_data = OC_COUNT(entries);
    proto->external_data =
        OC_COPY_ARRAY(arena, Onnx__StringStringEntryProto *, entries, OC_COUNT(entries));
}

static void place_tensors(const oc_tensor_writer *writer, layout *plan, oc_exodus exodus) {
    for (size_t i = 0; i < writer->written.count; i++) {
        const oc_written_tensor *tensor = &writer->written.items[i];
        size_t size = tensor->proto->has_raw_data ? tensor->proto->raw_data.len : 0;
        bool may_go = tensor->is_needed_inside
                          ? exodus == OC_MOVE_AT_ANY_COST
                          : exodus >= OC_MOVE_ALL || (exodus == OC_MOVE_NEW_TOO && tensor->is_new);
        bool stays_out = tensor->was_external && !tensor->is_needed_inside;
        if ((stays_out && size > 0) || (may_go && size >= SMALLEST_EXTERNAL))
            place(writer->arena, plan, tensor);
    }
}

static void refer_all(oc_arena *arena, const layout *plan, const char *location) {
    for (size_t i = 0; i < plan->placements.count; i++)
        refer(arena, plan->placements.items[i], location);
}

bool oc_write_data_file(oc_tensor_writer *writer, const Onnx__ModelProto *model,
                        const oc_sink *model_output, oc_exodus exodus, oc_data_file *file,
                        oc_error *error) {
    layout plan = {0};
    for (;; exodus = exodus < OC_MOVE_ALL ? OC_MOVE_ALL : OC_MOVE_AT_ANY_COST) {
        place_tensors(writer, &plan, exodus);
        /* The model's own name is near enough to measure by. */
        refer_all(writer->arena, &plan, oc_path_name(model_output->path));
        if (exodus == OC_MOVE_AT_ANY_COST || oc_wire_fits(&model->base))
            break;
    }
    *file = (oc_data_file){0};
    if (plan.pieces.count == 0)
        return true;
    if (!choose_path(writer->arena, &plan, model_output->path, file, error))
        return oc_fail_within(error, "its data file '%s'", oc_path_name(file->path));
    const char *location = oc_path_name(file->path);
    refer_all(writer->arena, &plan, location);
    if (!file->is_created)
        return true;

    oc_sink output;
    file->is_created = oc_sink_open_beside(&output, writer->arena, file->path, model_output, error);
    if (file->is_created) {
        stream(&plan, write_part, &output);
        file->is_created = oc_sink_commit(&output, error);
    }
    return file->is_created || oc_fail_within(error, "its data file '%s'", location);
}
