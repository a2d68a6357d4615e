"""Both pipelines keep the meaning of random models, without help from verification.

ONNXCLEAN_GRAPHS=COUNT or COUNT@FIRST chooses the seeds. With a count of 1, the model and its
results stay in pytest's temporary folder."""

import itertools
import os

from random_graphs.judge import judge

MOST_FAILURES = 20


def test_random_graphs(program, tmp_path):
    count, _, first = os.environ.get("ONNXCLEAN_GRAPHS", "500").partition("@")
    passed, refused, failures = 0, [], []
    for seed in itertools.count(int(first or 0)):
        try:
            if judge(program, tmp_path, seed):
                passed += 1
            else:
                refused.append(seed)
        except Exception as error:
            failures.append(f"ONNXCLEAN_GRAPHS=1@{seed}: {error}")
            print(failures[-1], flush=True)
        assert len(refused) <= 2 + passed // 500, f"too many models are invalid: {refused}"
        if passed + len(failures) == int(count) or len(failures) == MOST_FAILURES:
            break
    print(f"{passed} graphs passed; ONNX or onnxruntime refused the originals of {refused}")
    assert not failures, "\n".join(failures)
