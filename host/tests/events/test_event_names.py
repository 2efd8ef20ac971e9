# SPDX-License-Identifier: MIT
"""libpfm4's names mean to the host all that they say."""

import re
import subprocess

import pytest

from support.product import INTEL_MODELS, MODELS, ROOT, run, vpmu
from events.test_uarch_counts import SPINNER, counts

TABLES = {"core2": "core", "haswell": "hsw", "skylake": "skl", "icelake": "icx",
          "p4": "netburst_p", "k8": "amd64_k8_revf", "zen2": "amd64_fam17h_zen2",
          "zen4": "amd64_fam19h_zen4", "broadwell": "bdw", "sapphirerapids": "spr"}


@pytest.fixture(scope="module")
def lister(tmp_path_factory):
    program = tmp_path_factory.mktemp("names") / "lister"
    subprocess.run(["gcc", "-o", program, ROOT / "host/tests/events/library-events.c", "-lpfm"],
                   check=True)
    return program


def described(model, names):
    result = vpmu("list", "events", "--pmu", model, "-v", *names)
    assert result.returncode == 0, result.stderr
    return [dict(re.findall(r"^  (\S+(?: \S+)?)  +(.*)", block, re.M))
            for block in result.stdout.split("\n\n")]


@pytest.mark.parametrize("model", [*MODELS, "p4"])
def test_every_name_keeps_its_codes_and_its_meaning_in_each_spelling(lister, model):
    listing = run("env", f"LIBPFM_FORCE_PMU={TABLES[model]}", lister).stdout
    # libpfm4 takes Sapphire Rapids's event for AMX for an off-core one, and gives it a second code.
    names, selects, seconds = zip(*(line.split() for line in listing.splitlines()
                                    if not re.match("EXE[ :]", line)))
    assert len(names) > 100
    # The second spelling is one that only libpfm4 understands.
    plain, modified = described(model, names), described(model, [f"{name}:u=1" for name in names])
    for name, select, second, one, other in zip(names, selects, seconds, plain, modified,
                                                strict=True):
        assert not one["encoding"].startswith("rffffffff"), name
        assert (one["counts"], one["fidelity"]) == (other["counts"], other["fidelity"]), name
        # Most of libpfm4's codes for top-down slots lack their event number.
        if model != "p4" and not re.fullmatch(r"TOPDOWN:\w+_SLOTS", name):
            assert other["encoding"].startswith(f"r{int(select, 16) & ~0x530000:x},"), name
            assert one.get("second code", "config1=0") == f"config1={second}", name


@pytest.mark.parametrize("model", INTEL_MODELS)
def test_reference_cycles_have_linuxs_code(model):
    names = ["UNHALTED_REFERENCE_CYCLES", "UNHALTED_REFERENCE_CYCLES:u=1", "ref-cycles", "r300"]
    for rows in described(model, names):
        assert (rows["encoding"].partition(",")[0], rows["counts"]) == ("r300", "ref-cycles")


def test_a_second_code_says_what_is_counted():
    found = counts(["OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE",
                    "OFFCORE_RESPONSE_1:DMND_RFO:L3_MISS_LOCAL:SNP_ANY",
                    "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=100", "loads-from-l3",
                    "loads-from-memory", "stores-from-memory"], *SPINNER)
    reads, writes, slow, from_l3, from_memory, to_memory = found.values()
    assert from_l3 and from_memory and to_memory
    assert (reads, writes, slow) == (from_l3 + from_memory, to_memory, from_memory)


@pytest.mark.parametrize("model, name, meaning", [
    ("skylake", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "loads-from-l3 + loads-from-memory"),
    ("skylake", "cpu/config1=0x10002,event=0xbb,umask=1/u", "stores-from-l3 + stores-from-memory"),
    ("haswell", "cpu/event=0xcd,umask=1,ldlat=100/", "loads-from-memory"),
    ("icelake", "OCR:DEMAND_DATA_RD_L3_HIT", "loads-from-l3"),
    ("icelake", "INST_RETIRED:PREC_DIST", "instructions"),
    ("icelake", "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=100", "loads-from-memory"),
    ("icelake", "TOPDOWN:BACKEND_BOUND_SLOTS", "memory-bound-slots + core-bound-slots"),
    ("icelake", "TOPDOWN:BR_MISPREDICT_SLOTS", None),
    ("sapphirerapids", "spr::topdown:bad_spec_slots:u=1", "wrong-path-slots + recovery-slots"),
    ("sapphirerapids", "OCR:DEMAND_DATA_RD_L3_HIT", "loads-from-l3"),
    ("skylake", "OFFCORE_RESPONSE_0:DMND_DATA_RD:t=1", None),
    ("skylake", "OFFCORE_RESPONSE_0:DMND_DATA_RD:c=2", None),
    ("skylake", "FRONTEND_RETIRED:DSB_MISS", None),
    ("p4", "replay_event:L1_LD_MISS", None),
    ("zen2", "r300", None),
])
def test_an_event_is_all_that_was_asked_or_absent(model, name, meaning):
    [rows] = described(model, [name])
    assert rows["counts"] == (meaning or "nothing")
    assert (rows["fidelity"] == "absent") == (not meaning)
