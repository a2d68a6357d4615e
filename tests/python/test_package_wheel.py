"""What an installed wheel carries besides the package."""

from pathlib import Path

import pytest


def test_each_bundled_library_comes_with_its_licence(oc):
    site = Path(oc.__file__).parents[1]
    libraries = [path.name.split("-")[0] for path in site.glob("onnxclean.libs/*")]
    if not libraries:
        pytest.skip("needs an installed wheel")
    licences = [path.name for path in site.glob("onnxclean-*.dist-info/licenses/lib*")]
    for library in libraries:
        assert any(licence.startswith(library) for licence in licences), library
