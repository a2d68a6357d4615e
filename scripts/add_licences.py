"""Usage: add_licences.py UNPACKED_WHEEL

Copies in the licences of the libraries that the wheel bundles, as their Debian packages give them.
"""

import json
import re
import shutil
import sys
from pathlib import Path

# Debian's notices refer to these files for the text of the long licences.
COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")


def bundled_packages(dist_info: Path) -> set[str]:
    return {
        component["name"]
        for bill in dist_info.glob("sboms/*.cdx.json")
        for component in json.loads(bill.read_bytes())["components"]
        if not component["purl"].startswith("pkg:pypi/")
    }


def main(wheel: Path) -> None:
    (dist_info,) = wheel.glob("*.dist-info")
    licences = dist_info / "licenses"
    licences.mkdir(exist_ok=True)
    for package in sorted(bundled_packages(dist_info)):
        notice = Path("/usr/share/doc", package, "copyright")
        if not notice.is_file():
            print(f"warning: no {notice}, so the wheel lacks that licence", file=sys.stderr)
            continue
        shutil.copyfile(notice, licences / package)
        for text in map(Path, COMMON_LICENCE.findall(notice.read_text(encoding="utf-8"))):
            shutil.copyfile(text, licences / text.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
