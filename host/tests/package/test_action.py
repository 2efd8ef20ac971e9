# SPDX-License-Identifier: MIT
"""The GitHub Action's steps, run as a runner would run them, and GitLab's lines."""

import hashlib
import os
import re
import shutil

import pytest
import yaml

from support.gating import REFUSED, REGRESSED, SOURCES
from support.product import BUILD, ROOT, run

pytestmark = pytest.mark.xdist_group("archive")

FOLDER = ROOT / "host/package/github-action"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```",
                              (ROOT / "Documentation/users/ci.md").read_text(), re.S)
SUITE = "[work]\ncommand = ./work\nevents = instructions:u\n"
BUILD_WORK = f"cc -O2 -g -I{ROOT}/include -o work work.c"
LOCAL_SUBMODULES = {"GIT_ALLOW_PROTOCOL": "file"}


def git(directory, *arguments):
    return run("git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@vpmu.invalid",
               *arguments, check=True, env={**os.environ, **LOCAL_SUBMODULES}).stdout.strip()


class Project:
    """Its benchmarks are in a directory below the top."""

    def __init__(self, path):
        self.path = path
        (path / "a part").mkdir(parents=True)
        git(path, "init", "--initial-branch=main")

    def commit(self, rounds=100000, suite=SUITE, source=None):
        source = source or f"#define ROUNDS {rounds}\n{(SOURCES / 'work.c').read_text()}"
        (self.path / "a part/work.c").write_text(source)
        if suite:
            (self.path / "a part/vpmu-bench.ini").write_text(suite)
        git(self.path, "add", ".")
        git(self.path, "commit", "--allow-empty", "-m", "change")
        return git(self.path, "rev-parse", "HEAD")


class Runner:
    def __init__(self, path, archive):
        self.path, self.workspace = path, path / "workspace"
        (path / "temp").mkdir()
        self.inputs = {name: about.get("default") for name, about in ACTION["inputs"].items()}
        self.inputs.update({"archive": archive.as_uri(), "build": BUILD_WORK,
                            "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
                            "working-directory": "a part"})

    def check_out(self, project):
        git(self.path, "clone", "--depth=1", "--recurse-submodules", project.path.as_uri(),
            self.workspace)

    def step(self, step, context):
        def expand(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: next(
                filter(None, map(context.get, found[1].split(" || "))), ""), text)

        added = self.path / "path"
        path = [*(added.read_text().split("\n")[:-1] if added.exists() else []), "/usr/bin:/bin"]
        env = {"PATH": ":".join(path), "HOME": os.environ["HOME"], "GITHUB_PATH": added,
               "RUNNER_TEMP": self.path / "temp", "GITHUB_ACTION_PATH": FOLDER,
               "GITHUB_STEP_SUMMARY": self.path / "summary", **LOCAL_SUBMODULES,
               **{name: expand(value) for name, value in step["env"].items()}}
        return run("bash", "-eo", "pipefail", "-c", step["run"], env=env,
                   cwd=self.workspace / expand(step.get("working-directory", ".")))

    def action(self, event, status=0, **inputs):
        """Returns the summary, and what the last step wrote to stderr."""
        context = {**{f"inputs.{name}": value for name, value in {**self.inputs, **inputs}.items()},
                   **{f"github.event.{name}": value for name, value in event.items()}}
        (self.path / "summary").write_text("")
        for step in ACTION["runs"]["steps"]:
            if "run" in step and (result := self.step(step, context)).returncode:
                break
        assert result.returncode == status, result.stderr
        return (self.path / "summary").read_text(), result.stderr


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "origin")


@pytest.fixture
def runner(tmp_path, archive):
    yield Runner(tmp_path, archive)
    shutil.rmtree(tmp_path / "temp")


def test_a_slower_pull_request_fails_and_the_summary_names_the_line(project, runner):
    base = project.commit()
    head = project.commit(rounds=110000)
    runner.check_out(project)
    summary, _ = runner.action({"pull_request.base.sha": base, "pull_request.head.sha": head},
                               status=REGRESSED)
    assert f"The base is {base}." in summary
    assert "checksum" in summary and "sum = sum * 31 + (sum >> 7);" in summary
    assert len(git(runner.workspace, "worktree", "list").splitlines()) == 1
    assert git(runner.workspace, "status", "--porcelain") == '?? "a part/work"'


def test_a_merge_is_not_blamed_for_what_its_base_has_done_since(project, runner):
    fork = project.commit()
    git(project.path, "switch", "-c", "request")
    head = project.commit(suite=SUITE + "# harmless\n")
    git(project.path, "switch", "main")
    latest = project.commit(rounds=200000)
    git(project.path, "switch", "-c", "merged")
    git(project.path, "merge", "--no-edit", "request")
    runner.check_out(project)
    summary, _ = runner.action({"pull_request.base.sha": fork, "pull_request.head.sha": head},
                               threshold="0")
    assert f"The base is {latest}." in summary and "+0.00%" in summary


def test_a_shared_build_directory_and_a_renamed_suite_hide_no_slowdown(project, runner, tmp_path):
    (project.path / "a part/Makefile").write_text(f"$(OUT): work.c\n\t{BUILD_WORK}; mv work $@\n")
    before = project.commit()
    git(project.path, "mv", "a part/vpmu-bench.ini", "a part/new.ini")
    project.commit(rounds=110000, suite=None)
    runner.check_out(project)
    runner.action({"before": before}, suite="new.ini", status=REGRESSED,
                  build=f"make OUT={tmp_path}/out; cp {tmp_path}/out work")


def test_a_suite_in_a_submodule_is_found_and_its_own_threshold_is_shown(project, runner, tmp_path):
    suites = Project(tmp_path / "suites")
    suites.commit(suite=SUITE.replace("./", "../../") + "threshold = 50\n")
    git(project.path, "submodule", "add", suites.path, "a part/suites")
    before = project.commit(suite=None)
    project.commit(rounds=110000, suite=None)
    runner.check_out(project)
    summary, _ = runner.action({"before": before}, suite="suites/a part/vpmu-bench.ini")
    assert "instructions:u passed only by the suite's threshold of 50%" in summary


def test_a_new_suite_is_only_measured_and_a_restored_archive_is_not_fetched(project, runner):
    before = project.commit(suite=None)
    project.commit()
    runner.check_out(project)
    assert "this event has no base" in runner.action({"before": "0" * 40}, status=REFUSED)[0]
    summary, _ = runner.action({"before": before}, archive="file:///gone",
                               arguments="--core flat\n--jobs 1")
    assert "has no suite yet" in summary and "`work`" in summary


def test_what_cannot_be_compared_fails_and_says_why(project, runner):
    project.commit(source="not C")
    git(project.path, "branch", "broken")
    project.commit()
    runner.check_out(project)
    assert "did not build" in runner.action({}, base="broken", status=REFUSED)[0]
    assert "could not be fetched" in runner.action({}, base="--help", status=REFUSED)[0]
    assert "lacks the suite" in runner.action({}, suite="$(false)", status=REFUSED)[0]
    assert "is the base itself" in runner.action({}, base="HEAD", status=REFUSED)[0]
    elsewhere = {"pull_request.base.sha": "broken", "pull_request.head.sha": project.commit()}
    assert "does not hold the pull request" in runner.action(elsewhere, status=REFUSED)[0]
    (runner.workspace / "a part/made.ini").write_text(SUITE)
    assert "is not committed" in runner.action({}, suite="made.ini", status=REFUSED)[0]
    assert "another SHA-256" in runner.action({}, sha256="A" * 64, status=1)[1]
    assert "64 digits" in runner.action({}, sha256="", status=1)[1]


def test_gitlabs_lines_hold_a_build_to_its_baseline(project, archive, tmp_path):
    project.commit()
    work = project.path / "a part"
    (work / "Makefile").write_text(f"work: work.c\n\t{BUILD_WORK}\n")
    run("make", cwd=work, check=True)
    run(BUILD / "bin/vpmu", "bench", "--save-baseline", "bench.json", cwd=work, check=True)
    project.commit(rounds=110000)
    [job] = yaml.safe_load(GITLAB).values()

    def run_job(sha256):
        return run("sh", "-ec", "\n".join(job["script"]), cwd=work,
                   env={**os.environ, "VPMU_ARCHIVE": archive.as_uri(), "VPMU_SHA256": sha256})

    assert "did NOT match" in run_job("a" * 64).stderr
    result = run_job(hashlib.sha256(archive.read_bytes()).hexdigest())
    assert result.returncode == REGRESSED, result.stderr
    assert all("checksum" in (work / path).read_text() for path in job["artifacts"]["paths"])


def test_actionlint_accepts_the_action_and_the_manuals_workflow(tmp_path):
    actionlint = BUILD / "tests/actionlint/bin/actionlint"
    if not actionlint.exists():
        pytest.skip("actionlint comes from conda-forge, and there is no micromamba")
    # It checks an action's steps only if they are a workflow's.
    steps = {"on": {"workflow_call": {"inputs": {name: {"type": "string"}
                                                 for name in ACTION["inputs"]}}},
             "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}}
    git(tmp_path, "init")
    shutil.copytree(FOLDER, tmp_path / re.search(r"uses: (\./\S+)", WORKFLOW)[1])
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    (workflows / "manual.yml").write_text(WORKFLOW)
    result = run(actionlint, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    (workflows / "manual.yml").write_text(WORKFLOW.replace("sha256:", "sha:"))
    assert 'missing input "sha256"' in run(actionlint, cwd=tmp_path).stdout
