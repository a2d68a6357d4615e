/* onnxclean pipelines: the shipped pipelines. */
#include "cli/cli.h"

/* NULL after a failure. */
static json_t *pipeline_json(oc_cli *cli, const char *name) {
    const char *text = oc_shipped_pipeline_text(name, &cli->error);
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    json_t *json = NULL;
    if (text && oc_pipeline_add_text(pipeline, text, strlen(text), &cli->error))
        json = json_pack("{ss ss ss}", "name", name, "description",
                         oc_pipeline_description(pipeline), "text", text);
    oc_pipeline_free(pipeline);
    return json;
}

static const char *field(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static oc_exit show(oc_cli *cli, const char *name) {
    json_t *json = pipeline_json(cli, name);
    if (!json)
        return oc_cli_fail(cli);
    if (oc_cli_flag(cli, OC_FLAG_JSON))
        oc_cli_print_json(json_incref(json));
    else
        fputs(field(json, "text"), stdout);
    json_decref(json);
    return OC_EXIT_DONE;
}

static oc_exit list(oc_cli *cli) {
    json_t *rows = json_array();
    bool ok = true;
    for (size_t i = 0; ok && oc_shipped_pipeline_name(i); i++)
        ok = json_array_append_new(rows, pipeline_json(cli, oc_shipped_pipeline_name(i))) == 0;
    if (ok && oc_cli_flag(cli, OC_FLAG_JSON))
        oc_cli_print_json(json_incref(rows));
    else
        for (size_t i = 0; i < json_array_size(rows); i++)
            oc_cli_print(stdout, "%-14s %s", field(json_array_get(rows, i), "name"),
                         field(json_array_get(rows, i), "description"));
    json_decref(rows);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

static oc_exit pipelines(oc_cli *cli) {
    return cli->operands.count ? show(cli, cli->operands.items[0]) : list(cli);
}

const oc_command oc_pipelines_command = {
    .name = "pipelines",
    .operands = "[NAME]",
    .help = "List the shipped pipelines, or print one.",
    .most_operands = 1,
    .flags = OC_TAKES(JSON),
    .run = pipelines,
};
