/* The whole public API. */
#ifndef ONNXCLEAN_ONNXCLEAN_H
#define ONNXCLEAN_ONNXCLEAN_H

#include "onnxclean/annotation.h"
#include "onnxclean/attribute.h"
#include "onnxclean/axes.h"
#include "onnxclean/cost.h"
#include "onnxclean/datum.h"
#include "onnxclean/diff.h"
#include "onnxclean/emit.h"
#include "onnxclean/error.h"
#include "onnxclean/execute.h"
#include "onnxclean/graph.h"
#include "onnxclean/importer.h"
#include "onnxclean/match.h"
#include "onnxclean/model.h"
#include "onnxclean/naming.h"
#include "onnxclean/operator.h"
#include "onnxclean/pass.h"
#include "onnxclean/pipeline.h"
#include "onnxclean/plugin.h"
#include "onnxclean/program.h"
#include "onnxclean/quantizer.h"
#include "onnxclean/ranges.h"
#include "onnxclean/rewrite.h"
#include "onnxclean/seen.h"
#include "onnxclean/show.h"
#include "onnxclean/tensor.h"
#include "onnxclean/type.h"
#include "onnxclean/verify.h"
#include "onnxclean/window.h"

#endif
