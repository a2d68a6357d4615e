"""Write pipeline files as the rows of a C table: embed_pipelines.py OUT.inc FILE.yaml..."""

import sys
from pathlib import Path


def literal(line: bytes) -> str:
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in line)
    return '"' + "".join(plain) + '"'


def row(path: Path) -> str:
    lines = path.read_bytes().splitlines(keepends=True)
    return f'{{"{path.stem}",\n ' + "\n ".join(map(literal, lines)) + "},\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(row(Path(name)) for name in sorted(sys.argv[2:])))
