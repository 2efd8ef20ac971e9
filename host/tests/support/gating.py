# SPDX-License-Identifier: MIT
"""What the tests of baselines and of `vpmu bench` share."""

import json

from support.product import ROOT

REGRESSED, REFUSED = 123, 125
SOURCES = ROOT / "guest-tests/linux/gated"


def build_work(place, **macros):
    definitions = " ".join(f"-D{name}={value}" for name, value in macros.items())
    place.sh(f"cp {SOURCES}/work.c .; cc -O2 -g -I{ROOT}/include {definitions} -o work work.c")


def bench(place, *arguments, status=0):
    """Each benchmark, by its name."""
    result = place.vpmu("bench", "--json", "-", *arguments, status=status)
    return {each["name"]: each for each in json.loads(result.stdout)["benchmarks"]}


def results(benchmarks):
    return {name: each["result"] for name, each in benchmarks.items()}


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
