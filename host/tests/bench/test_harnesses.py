# SPDX-License-Identifier: MIT
"""Under `vpmu bench` a harness's case has a cost for one iteration. `vpmu stat` refuses it."""

import shutil

import pytest

from support.gating import REFUSED, REGRESSED, SOURCES, bench
from support.profiling import Place

full = pytest.mark.full_only
DEBIANS_CRATES = """
[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "/usr/share/cargo/registry"
"""
GOOGLE = "c++ -O2 -g -o google google.cc -lbenchmark -pthread"


@pytest.fixture
def place(tmp_path):
    shutil.copytree(SOURCES, tmp_path, dirs_exist_ok=True)
    place = Place(tmp_path)
    (tmp_path / "home/.cargo").mkdir()
    (tmp_path / "home/.cargo/config.toml").write_text(DEBIANS_CRATES)
    for name in "CARGO_HOME", "GOFLAGS", "GOROOT", "PYTEST_XDIST_WORKER":
        place.options["env"].pop(name, None)
    return place


@pytest.mark.parametrize("source, build, command, case, culprit, program", [
    pytest.param("google.cc", GOOGLE, "./google", "sums", "checksum", "./google", id="google"),
    pytest.param("go/gated_test.go", "go test -c -o gated", "go test -bench .", "BenchmarkSums",
                 "checksum", "./gated -test.bench=Sums", id="go", marks=full),
    pytest.param("rust/benches/gated.rs",
                 "cargo bench --no-run; cp $(find target -type f -perm -1 -name 'gated-*') gated",
                 "cargo bench", "sums", "checksum",
                 "./gated --bench --warm-up-time 1 --measurement-time 1 --nresamples 1001 sums",
                 id="criterion", marks=full),
    pytest.param("python/cases.py", "true", "pytest cases.py", "cases.py::test_sums",
                 "_PyEval_EvalFrameDefault", "pytest cases.py -k sums", id="pytest", marks=full)])
def test_half_as_much_work_again_fails_by_that_much(place, source, build, command, case, culprit,
                                                    program):
    path = place.path / source
    place.options["cwd"] = place.path / source.split("/")[0] if "/" in source else place.path
    words = ["--filter", case, "--", *command.split()]
    place.sh(build)
    bench(place, "--save-baseline", "base.json", *words)
    path.write_text(path.read_text().replace("= 1000", "= 1500"))
    place.sh(build)
    [slower] = bench(place, "--baseline", "base.json", *words, status=REGRESSED).values()
    assert slower["per-iteration"] and list(slower["measures"]) == ["nanoseconds", "instructions"]
    for measure in slower["measures"].values():
        assert measure["change"] == pytest.approx(50, abs=4)
        assert culprit in measure["blame"][0]["function"]
    if source != "python/cases.py":
        # A round is a shift, a subtraction and an addition in a row, at 3.4 GHz.
        assert slower["measures"]["nanoseconds"]["value"] == pytest.approx(1500 * 3 / 3.4, rel=0.03)
    said = place.vpmu("stat", "--deterministic", "-e", "instructions:u", "--save-baseline",
                      "stat.json", "--", *program.split(), status=REFUSED).stderr
    assert "use 'vpmu bench'" in said


SLEEPER = """//go:build wanted
package inner

import (
    "testing"
    "time"
)

func sleeps(b *testing.B) {
    for i := 0; i < b.N; i++ {
        time.Sleep(5 * time.Millisecond)
    }
}

func BenchmarkSkips(b *testing.B) { b.Skip() }

func BenchmarkSlashes(b *testing.B) {
    b.Run("a", func(b *testing.B) { print("a note") })
    b.Run("a/b", sleeps)
}
"""


def test_go_has_packages_and_inner_cases_and_waiting_is_no_work(place):
    (place.path / "go/inner").mkdir()
    (place.path / "go/inner/sleeper_test.go").write_text(SLEEPER)
    (place.path / "vpmu-bench.ini").write_text(
        "[go]\ndirectory = go\nenv = GOFLAGS=-tags=wanted\n"
        "command = go test -bench 'Sl|Sk' -benchtime 3x -vet off ./...\n")
    cases = bench(place)
    assert list(cases) == ["go/inner/BenchmarkSlashes/a", "go/inner/BenchmarkSlashes/a/b"]
    assert cases["go/inner/BenchmarkSlashes/a"]["measures"]["nanoseconds"]["value"] < 1e6
    [(measure, sleep)] = cases["go/inner/BenchmarkSlashes/a/b"]["measures"].items()
    assert (measure, sleep["value"]) == ("nanoseconds", pytest.approx(5.5e6, abs=0.6e6))


AWKWARD = """
#include <ctime>
static void fails(benchmark::State &state) { state.SkipWithError("no data"); }
BENCHMARK(fails);
BENCHMARK(sums)->Name("plain");
BENCHMARK(sums)->Name("f<a[1]>(x|y)^2$")->Unit(benchmark::kMillisecond)->Repetitions(2);
static int banner = printf("A banner, %ld\\nand ", (long)clock());
"""


@full
def test_google_benchmark_has_odd_names_units_and_failures(place):
    with open(place.path / "google.cc", "a") as source:
        source.write(AWKWARD)
    place.sh(GOOGLE)
    cases = bench(place, "--", "./google", status=REFUSED)
    assert list(cases) == ["and sums", "f<a[1]>(x|y)^2$/repeats:2", "fails", "plain", "sorts/100"]
    assert "end that with a newline" in cases["and sums"]["remarks"][0]
    assert cases["fails"]["remarks"][0].startswith("no data")
    odd, plain = (cases[name]["measures"]["nanoseconds"]["value"]
                  for name in ("f<a[1]>(x|y)^2$/repeats:2", "plain"))
    assert odd == pytest.approx(plain, rel=0.01)
