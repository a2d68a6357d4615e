"""Cleans a model with the program, and holds the result against the original in onnxruntime.

An input that onnxruntime refuses for the original, or crashes on, is no input. For every other,
the result must run and give the same types, shapes and values, within the leeway of `leeway.py`."""

import collections
import contextlib
import json
import re
import subprocess
from dataclasses import dataclass

import onnx

from . import leeway
from .graphs import declared_sizes, input_names, names_read
from .model import STALE
from .qonnx_operators import in_standard_operators
from .runtime import Crash, Sandbox, attempt

UNCONVERTIBLE = "cannot be converted to opset"
NO_FIXED_POINT = "a second run changes it"


class Fault(Exception):
    def __init__(self, symptom, particulars="", feeds=None):
        super().__init__(symptom, particulars, feeds)
        self.symptom, self.particulars, self.feeds = symptom, particulars.strip(), feeds


@dataclass
class Original:
    model: onnx.ModelProto
    serialized: bytes
    passes_checker: bool
    expected: list  # of feeds with their outputs


def checker_complaint(model):
    return attempt(onnx.checker.check_model, model, True)


def sizes_by_name(graph, feeds):
    """None if one name has two sizes, or a size is 0."""
    known = {}
    for x in graph.input:
        if x.name in feeds:
            for name, size in zip(declared_sizes(x), feeds[x.name].shape, strict=True):
                if isinstance(name, str) and not 0 < size == known.setdefault(name, size):
                    return None
    return known


def false_declarations(graph, feeds, results):
    """By the output's position. Names bind only where the inputs keep to them and are not empty."""
    known, found = sizes_by_name(graph, feeds), {}
    for i, (y, array) in enumerate(zip(graph.output, results, strict=True)):
        for declared, size in zip(declared_sizes(y), array.shape, strict=False):
            said = declared if isinstance(declared, int) else size
            if isinstance(declared, str) and known is not None:
                with contextlib.suppress(NameError, ZeroDivisionError):
                    said = eval(declared, {"__builtins__": {"min": min, "max": max}}, known)
            if said != size:
                found[i] = f"output {i} is {array.shape}, but declares {declared_sizes(y)}"
    return found


def require_same_interface(result, original, misdeclared):
    """Defaults that are most of the initializers, or predate opset 9, may become constants. The
    outputs at the positions in `misdeclared` may get other sizes."""
    old, new = original.graph, result.graph
    if result.opset_import[0] != original.opset_import[0]:
        raise Fault("another interface", "the opset changed")
    required, defaults = input_names(old)
    stored = names_read(old) & {tensor.name for tensor in old.initializer}
    are_meant = original.opset_import[0].version >= 9 and 2 * len(defaults) <= len(stored)
    kept = set(required) | (stored if are_meant else set())
    if [x for x in new.input if x.name in kept] != [x for x in old.input if x.name in kept]:
        raise Fault("another interface", "the inputs changed")
    for i, (y, was) in enumerate(zip(new.output, old.output, strict=True)):
        pairs = [] if i in misdeclared else zip(*map(declared_sizes, (y, was)), strict=False)
        if y.name != was.name or any(before not in (None, now) for now, before in pairs):
            raise Fault("another interface", f"output '{was.name}' changed")


def paired_inputs(old, new):
    """Inputs may be renamed, but keep their order. Those with a default may be gone."""
    (required, defaults), (new_required, new_defaults) = input_names(old), input_names(new)
    if len(required) != len(new_required) or len(old.output) != len(new.output):
        raise Fault("another interface", "the number of inputs or outputs changed")
    if len(defaults) == len(new_defaults):
        required, new_required = required + defaults, new_required + new_defaults
    return dict(zip(required, new_required, strict=True))


class Judge:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.sandbox, self.tally = Sandbox(), collections.Counter()
        self.importers = {name for name in self.pipelines() if self.is_for_importer(name)}

    def ask(self, *words):
        command = [self.program, *words]
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)

    def pipelines(self):
        return [line.split()[0] for line in self.ask("pipelines").stdout.splitlines()]

    def is_for_importer(self, pipeline):
        return "CheckImporter" in self.ask("pipelines", pipeline).stdout

    def original(self, model, trials):
        """None if onnxruntime takes none of the trials."""
        serialized = model.SerializeToString()
        results = self.sandbox.run(serialized, trials)
        if isinstance(results, str):
            return None
        expected = [pair for pair in zip(trials, results, strict=True) if isinstance(pair[1], list)]
        is_valid = not checker_complaint(serialized)
        return Original(model, serialized, is_valid, expected) if expected else None

    def clean(self, serialized, pipeline, *options):
        """The finished process, and what it wrote."""
        source, target = self.folder / "in.onnx", self.folder / "out.onnx"
        source.write_bytes(serialized)
        target.unlink(missing_ok=True)
        done = self.ask("-p", pipeline, *options, source, target)
        return done, target.read_bytes() if target.exists() else None

    def changing_passes(self, serialized, pipeline):
        done, result = self.clean(serialized, pipeline, "--verify", "off", "--json")
        passes = json.loads(done.stdout)["passes"] if result else []
        return [entry["name"] for entry in passes if entry["changed"]]

    def check(self, original, pipeline, is_verified=False, options=()):
        """Raises a Fault. False if the pipeline refuses the model, as it may."""
        unverified = ("--verify", "off", *options)
        done, result = self.clean(original.serialized, pipeline, *unverified)
        if done.returncode:
            if done.returncode == 1 and result is None and pipeline in self.importers:
                self.tally[f"refused by {pipeline}, whose importer would miscompute it"] += 1
                return False
            if result is None and UNCONVERTIBLE in done.stderr:
                self.tally[f"refused by {pipeline}, whose opset cannot express it"] += 1
                return False
            raise Fault(f"status {done.returncode}", done.stderr)
        self.compare(original, onnx.load_from_string(result), pipeline)
        done, again = self.clean(result, pipeline, *unverified)
        if again != result:
            passes = ", ".join(self.changing_passes(result, pipeline))
            raise Fault(NO_FIXED_POINT, passes if again else done.stderr)
        if is_verified:
            done, again = self.clean(original.serialized, pipeline, "-v", *options)
            if done.returncode:
                raise Fault("verification objects", done.stderr.splitlines()[-1])
            if "the rewrite is not made" in done.stderr:
                self.compare(original, onnx.load_from_string(again), pipeline)
                self.tally["results in which verification left out a rewrite"] += 1
            elif again != result:
                raise Fault("a verified run gives other bytes")
            self.tally["results also made with verification"] += 1
        self.tally[f"right after {pipeline}"] += 1
        return True

    def compare(self, original, cleaned, pipeline):
        names = paired_inputs(original.model.graph, cleaned.graph)
        if pipeline == "simplify":
            graph, runs = original.model.graph, original.expected
            wrong = {i for run in runs for i in false_declarations(graph, *run)}
            require_same_interface(cleaned, original.model, wrong)
        runnable = in_standard_operators(cleaned).SerializeToString()
        if original.passes_checker and (complaint := checker_complaint(runnable)):
            runs = original.expected
            if any(self.replay(leeway.is_standard, original.serialized, x) for x, _ in runs):
                raise Fault("the checker refuses it", complaint)
            self.tally["results of a model that ONNX refuses on every input"] += 1
            return
        expected = [pair for pair in original.expected if pair[0].keys() <= names.keys()]
        trials = [{names[name]: x for name, x in feeds.items()} for feeds, _ in expected]
        outcomes = self.sandbox.run(runnable, trials)
        if isinstance(outcomes, str):
            raise Fault("does not load", outcomes)
        # A declaration may follow from a false one of the original.
        is_stale = original.model.doc_string == STALE
        for (feeds, wanted), renamed, results in zip(expected, trials, outcomes, strict=True):
            self.tally["inputs compared"] += 1
            if leeway.difference(results, wanted):
                self.require_excuse(original, feeds, results, wanted)
            elif not is_stale and (claims := false_declarations(cleaned.graph, renamed, results)):
                for i in claims.keys() - false_declarations(original.model.graph, feeds, wanted):
                    if self.replay(leeway.is_standard, original.serialized, feeds):
                        raise Fault("a false declaration", claims[i], feeds)

    def replay(self, function, serialized, feeds, *arguments):
        try:
            answer = self.sandbox.call(function, serialized, feeds, *arguments)
        except Crash:
            answer = "onnxruntime crashes"
        if isinstance(answer, str):
            raise Fault("a difference that the judge cannot replay", answer, feeds)
        return answer

    def require_excuse(self, original, feeds, results, wanted):
        found, excuse = self.replay(leeway.weigh, original.serialized, feeds, results, wanted)
        if found:
            raise Fault(*found, feeds)
        self.tally[f"inputs with a difference that is no fault: {excuse}"] += 1

    def fault(self, original, pipeline, is_verified=False):
        try:
            self.check(original, pipeline, is_verified)
        except Fault as fault:
            return fault
        except Exception as error:  # such as a timeout, which must not end a long run
            return Fault("the judge is stopped", repr(error))
        return None

    def suspects(self, original, pipeline, fault):
        """The passes without which the symptom is gone, in the pipeline's order."""
        if fault.symptom == NO_FIXED_POINT:
            return re.findall(r"\b(?:[A-Z][a-z]+){2,}\b", fault.particulars)[:1]
        if fault.symptom == "the judge is stopped":
            return []
        found, is_verified = [], "verif" in fault.symptom
        for name in self.changing_passes(original.serialized, pipeline):
            try:
                is_cured = self.check(original, pipeline, is_verified, ("--skip", name))
            except Exception as other:
                is_cured = isinstance(other, Fault) and other.symptom == NO_FIXED_POINT
            found += [name] * is_cured
        return found
