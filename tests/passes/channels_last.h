/* What the suites of ConvertToChannelsLast share. */
#ifndef OC_TESTS_PASSES_CHANNELS_LAST_H
#define OC_TESTS_PASSES_CHANNELS_LAST_H

#include "annotated.h"
#include "shipped.h"

#define PASS "ConvertToChannelsLast"

/* A layer that keeps the shape of an image, and needs no weights. */
#define POOL "MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> "
#define QUANT QONNX "Quant <signed = 1, narrow = 0> "

/* The verified result has these operators, and a second run changes nothing. */
static inline void assert_converts(const char *pass, const char *text, const char *operators) {
    assert_operators(transform(pass, text), operators);
    assert_annotates(pass, text, "", "");
}

#define CONVERTS(opset, graph, operators) assert_converts(PASS, AT_OPSET(opset) graph, operators)
/* The nodes make `y` from `p`, which a layer makes from an image of 4 channels, 3 by 6. */
#define AFTER_LAYER(opset, result, constants, nodes, operators)                                    \
    CONVERTS(opset,                                                                                \
             "(float[2,4,3,6] x) => (float[" result "] y) " constants "{ p = " POOL "(x) " nodes   \
             "}",                                                                                  \
             "Transpose MaxPool " operators)

#endif
