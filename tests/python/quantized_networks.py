"""Random quantized networks, of the nodes that Brevitas exports."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

QONNX = "qonnx.custom_op.general"
MODES = ["ROUND", "ROUND", "ROUND", "FLOOR", "CEIL", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


class Network:
    """If `dyadic`, constants are short binary fractions. No sum then rounds, and ties abound."""

    def __init__(self, rng, dyadic):
        self.rng, self.dyadic = rng, dyadic
        self.nodes, self.constants = [], []
        self.shape = [1, self.pick(1, 3), *[self.pick(6, 8)] * self.pick(1, 2, 2)]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def constant(self, data, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(data, dtype), name))
        return name

    def numbers(self, shape, spread=1.0):
        drawn = self.rng.normal(0, spread, shape)
        return self.constant(np.round(drawn * 8) / 8 if self.dyadic else drawn)

    def scale(self, typical, shape=()):
        exponents = np.log2(typical) + self.rng.uniform(-0.7, 0.7, shape)
        return self.constant(2 ** (np.round(exponents) if self.dyadic else exponents))

    def node(self, op_type, *inputs, outputs=1, **attributes):
        names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        domain = QONNX if op_type in ("Quant", "BipolarQuant", "Trunc") else ""
        self.nodes.append(helper.make_node(op_type, inputs, names, domain=domain, **attributes))
        return names[0] if outputs == 1 else names

    def quant(self, x, scale, bits, zero=0, signed=1, narrow=0, mode="ROUND"):
        operands = x, scale, self.constant(zero), self.constant(bits)
        return self.node("Quant", *operands, signed=signed, narrow=narrow, rounding_mode=mode)

    def weights(self, shape, output_axis):
        fan_in = np.prod(shape) / shape[output_axis]
        stored = self.constant(self.rng.normal(0, fan_in**-0.5, shape))
        per_channel = [size if axis == output_axis else 1 for axis, size in enumerate(shape)]
        scale_shape = self.pick((), per_channel)
        if self.rng.random() < 0.2:
            return self.node("BipolarQuant", stored, self.scale(fan_in**-0.5, scale_shape))
        bits = self.pick(2, 3, 4, 8)
        scale = self.scale(4 * fan_in**-0.5 / 2**bits, scale_shape)
        return self.quant(stored, scale, bits, narrow=self.pick(0, 1))

    def activation(self, x):
        if self.rng.random() < 0.12:
            return self.node("BipolarQuant", x, self.scale(1))
        functions = ["", "", "Relu", "Relu", "LeakyRelu"]
        function = self.pick(*functions, *([] if self.dyadic else ["Tanh", "Sigmoid", "HardSwish"]))
        if function:
            x = self.node(function, x, **({"alpha": 0.125} if function == "LeakyRelu" else {}))
        bits = self.pick(2, 3, 4, 4, 8)
        signed = self.pick(0, 1, 1)
        zero = self.pick(0, 0, 0, 1) if signed else self.pick(0, 0, 2 ** (bits - 1))
        scale = self.scale(4 / 2**bits)
        return self.quant(x, scale, bits, zero, signed, self.pick(0, 0, 1), self.pick(*MODES))

    def normalized(self, x):
        if self.rng.random() < 0.4:
            return x
        channels = [self.shape[1]]
        variance = self.rng.choice([0.25, 1, 4], channels)
        statistics = self.numbers(channels, 0.3), self.constant(variance)
        affine = self.numbers(channels), self.numbers(channels, 0.5)
        epsilon = 0.0 if self.dyadic else 1e-5
        return self.node("BatchNormalization", x, *affine, *statistics, epsilon=epsilon)

    def conv(self, x, keeps_shape=False):
        _, channels, *image = self.shape
        is_depthwise = channels > 1 and self.rng.random() < 0.25
        outputs = channels if keeps_shape or is_depthwise else self.pick(2, 4, 6)
        kernel = self.pick(1, 3) if min(image) >= 3 else 1
        pad = kernel // 2 if keeps_shape else self.pick(0, kernel // 2)
        stride = 1 if keeps_shape else self.pick(1, 1, 2)
        shape = [outputs, 1 if is_depthwise else channels, *[kernel] * len(image)]
        bias = [self.numbers([outputs], 0.3)] * self.pick(0, 1)
        self.shape = [1, outputs, *[(size + 2 * pad - kernel) // stride + 1 for size in image]]
        window = {"pads": [pad] * 2 * len(image), "strides": [stride] * len(image)}
        group = channels if is_depthwise else 1
        return self.normalized(
            self.node("Conv", x, self.weights(shape, 0), *bias, group=group, **window)
        )

    def pool(self, x, op_type):
        image = self.shape[2:]
        if min(image) < 2:
            return x
        self.shape[2:] = [size // 2 for size in image]
        return self.node(op_type, x, kernel_shape=[2] * len(image), strides=[2] * len(image))

    def plain_block(self, x):
        return self.activation(self.conv(x))

    def pool_before_quantizer(self, x):
        return self.activation(self.pool(self.conv(x), "MaxPool"))

    def max_pool(self, x):
        return self.pool(x, "MaxPool")

    def average_pool(self, x):
        return self.activation(self.pool(x, "AveragePool"))

    def residual(self, x):
        scale = self.scale(0.25)
        terms = [self.quant(term, scale, 4) for term in (x, self.conv(x, keeps_shape=True))]
        return self.activation(self.node(self.pick("Add", "Add", "Sub", "Mul"), *terms))

    def concat(self, x):
        scale = self.scale(0.25)
        parts = [self.quant(self.conv(x, keeps_shape=True), scale, 4) for _ in range(2)]
        self.shape[1] *= 2
        return self.node("Concat", *parts, axis=1)

    def split(self, x):
        if self.shape[1] % 2:
            return x
        self.shape[1] //= 2
        return self.activation(self.node("Add", *self.node("Split", x, axis=1, outputs=2)))

    def dense(self, x, outputs):
        bias = [self.numbers([outputs], 0.3)] * self.pick(0, 1)
        weights = self.weights([outputs, self.shape[1]], 0)
        self.shape = [1, outputs]
        return self.node("Gemm", x, weights, *bias, transB=1)

    def model(self):
        source = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)
        blocks = [self.plain_block] * 3 + [self.pool_before_quantizer, self.max_pool]
        blocks += [self.average_pool, self.residual, self.concat, self.split]
        x = self.plain_block(self.activation("x"))
        for _ in range(self.pick(1, 2, 3)):
            x = self.pick(*blocks)(x)
        x = self.node("Flatten", x)
        self.shape = [1, int(np.prod(self.shape))]
        if self.pick(False, True):
            x = self.activation(self.normalized(self.dense(x, 8)))
        sink = helper.make_tensor_value_info(self.dense(x, 5), TensorProto.FLOAT, [1, 5])
        graph = helper.make_graph(self.nodes, "network", [source], [sink], self.constants)
        opsets = [helper.make_opsetid("", 14), helper.make_opsetid(QONNX, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)
