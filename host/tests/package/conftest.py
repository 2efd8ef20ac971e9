# SPDX-License-Identifier: MIT
"""The archive, for the tests of the group "archive"."""

import os
from pathlib import Path

import pytest

from support.product import BUILD, ROOT, run


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """As `make dist` packs it, but with the ordinary QEMU. VPMU_ARCHIVE names another."""
    if "VPMU_ARCHIVE" in os.environ:
        return Path(os.environ["VPMU_ARCHIVE"]).resolve()
    out = tmp_path_factory.mktemp("archive")
    result = run(ROOT / "scripts/build-archive", BUILD, out, "x86_64",
                 env={**os.environ, "GZIP_LEVEL": "1"})
    assert result.returncode == 0, result.stderr
    [packed] = out.glob("*.tar.gz")
    return packed
