/* --dim and --shape, which run SetInputShapes. */
#include "cli/cli.h"

#include <inttypes.h>

static void add_spec_item(oc_text *spec, const char *key, const char *name, const char *value) {
    oc_text_format(spec, "%s%s=", spec->size ? "," : "SetInputShapes:", key);
    for (const char *c = oc_arena_format(spec->arena, "%s=%s", name, value); *c; c++)
        oc_text_format(spec, "%s%c", *c == ',' || *c == '\\' ? "\\" : "", *c);
}

const char *oc_cli_sizing_pass(oc_cli *cli) {
    oc_text spec = {&cli->arena};
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        if (given->flag == OC_FLAG_DIM)
            add_spec_item(&spec, "dims", given->name,
                          oc_arena_format(&cli->arena, "%" PRId64, given->integer));
        if (given->flag == OC_FLAG_SHAPE)
            add_spec_item(&spec, "shapes", given->name, given->text);
    }
    return spec.bytes;
}

bool oc_cli_add_fixed_sizes(oc_cli *cli, oc_pipeline *pipeline) {
    const char *spec = oc_cli_sizing_pass(cli);
    return !spec || oc_pipeline_add_pass(pipeline, spec, &cli->error);
}

oc_model *oc_cli_load_sized(oc_cli *cli, const char *path) {
    if (!oc_cli_sizing_pass(cli))
        return oc_cli_load(cli, path);
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    oc_model *loaded = oc_cli_add_fixed_sizes(cli, pipeline) ? oc_cli_load(cli, path) : NULL;
    oc_model *sized = NULL;
    if (loaded)
        oc_report_free(oc_pipeline_run(pipeline, loaded, &sized, &cli->error));
    oc_model_free(loaded);
    oc_pipeline_free(pipeline);
    return sized;
}
