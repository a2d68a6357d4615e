"""Both pipelines keep the meaning of random models, without help from verification.

ONNXCLEAN_GRAPHS=COUNT or COUNT@FIRST chooses the seeds. With a count of 1, the model and its
results stay in pytest's temporary folder."""

import os

from random_graphs.judge import judge

MOST_FAILURES = 20


def test_random_graphs(program, tmp_path):
    count, _, first = os.environ.get("ONNXCLEAN_GRAPHS", "500").partition("@")
    failures = []
    for seed in range(int(first or 0), int(first or 0) + int(count)):
        try:
            judge(program, tmp_path, seed)
        except Exception as error:
            failures.append(f"ONNXCLEAN_GRAPHS=1@{seed}: {error}")
        if len(failures) == MOST_FAILURES:
            break
    assert not failures, "\n".join(failures)
