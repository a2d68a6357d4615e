"""Run another cleaner with its defaults: peers.py NAME IN OUT

Each imports only what it needs, as its users' own scripts would.
"""

import sys


def onnxslim(source, target):
    from onnxslim import slim

    slim(source, target)


def onnxsim(source, target):
    import onnx
    from onnxsim import simplify

    onnx.save(simplify(source)[0], target)


def onnxscript(source, target):
    import onnx_ir
    from onnxscript.optimizer import optimize

    onnx_ir.save(optimize(onnx_ir.load(source)), target)


def onnxruntime(source, target):
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = target
    ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


PEERS = {peer.__name__: peer for peer in (onnxslim, onnxsim, onnxscript, onnxruntime)}

if __name__ == "__main__":
    PEERS[sys.argv[1]](*sys.argv[2:])
