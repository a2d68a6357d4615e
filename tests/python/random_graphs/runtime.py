"""onnxruntime without its optimizations, in a process that may die."""

import faulthandler
import multiprocessing
import os
import resource

import onnxruntime

PATIENCE_SECONDS = 120
MOST_BYTES = 6 << 30


class Crash(Exception):
    pass


def load(serialized):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Its reuse of buffers takes sizes of one name for equal.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        serialized, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def attempt(function, *arguments):
    """onnxruntime's errors have no common base, and do not all survive pickling."""
    try:
        return function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def load_and_run(serialized, trials):
    session = attempt(load, serialized)
    if isinstance(session, str):
        return session
    return [attempt(session.run, None, feeds) for feeds in trials]


def serve(connection, other_end):
    other_end.close()
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # for the last words of an abort
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        connection.send(attempt(function, *arguments))


class Sandbox:
    def __init__(self):
        self.process = self.connection = None

    def call(self, function, *arguments):
        """What the function returns, or the text of its error."""
        if not self.process:
            context = multiprocessing.get_context("fork")
            self.connection, theirs = context.Pipe()
            ends = theirs, self.connection
            self.process = context.Process(target=serve, args=ends, daemon=True)
            self.process.start()
            theirs.close()
        try:
            self.connection.send((function, arguments))
            if self.connection.poll(PATIENCE_SECONDS):
                return self.connection.recv()
        except (EOFError, ConnectionError):
            pass
        self.close()
        raise Crash

    def close(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.connection.close()
        self.process = None

    def run(self, serialized, trials):
        """For each trial its outputs or the text of an error. One text if the model does not load.

        After a crash, which an earlier model may have prepared, each trial is run by itself."""
        try:
            return self.call(load_and_run, serialized, trials)
        except Crash:
            return [self.run_alone(serialized, feeds) for feeds in trials]

    def run_alone(self, serialized, feeds):
        try:
            results = self.call(load_and_run, serialized, [feeds])
        except Crash:
            return "onnxruntime crashes"
        self.close()
        return results if isinstance(results, str) else results[0]
