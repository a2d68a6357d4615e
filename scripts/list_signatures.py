"""Write the C types of each public function, result first: list_signatures.py HEADERS OUT.json

The Python package declares its functions from this, so that it cannot drift from the headers.
"""

import json
import re
import sys
from pathlib import Path

NOISE = re.compile(r"/\*.*?\*/|^#(?:\\\n|[^\n])*|OC_PRINTF\(\d, \d\)|OC_BEGIN_API", re.S | re.M)
PROTOTYPE = re.compile(r"^(?!typedef)(\w[\w *]*[ *])(oc_\w+)\(([^;]*)\)\s*;", re.M)


def type_of(declaration: str) -> str:
    """All pointers are alike, but for text that is only read."""
    if re.fullmatch(r"const char \*\w*", declaration):
        return "text"
    return "pointer" if re.search(r"[*\[]", declaration) else declaration.split()[0]


def signature(result: str, parameters: str) -> list[str]:
    listed = [each.strip() for each in re.sub(r"\([^()]*\)", "*", parameters).split(",")]
    return [type_of(each) for each in [result, *listed] if each not in ("void", "...")]


if __name__ == "__main__":
    text = "".join(header.read_text() for header in sorted(Path(sys.argv[1]).glob("*.h")))
    found = PROTOTYPE.findall(NOISE.sub("", text))
    table = {name: signature(result, parameters) for result, name, parameters in found}
    Path(sys.argv[2]).write_text(json.dumps(table))
