# SPDX-License-Identifier: MIT
"""Which of the host's directories a guest may write, and real programs at work in them."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import product
from support.linux_guest import guest_shell
from support.ordinary_user import ordinary_user
from vm.test_run import succeeded

# Those of stress-ng's that work on files alone, and can verify what they find.
DATA_STRESSORS = "copy-file fallocate hdd iomix mmap msync readahead revio seek sync-file".split()
OTHER_STRESSORS = """access chmod dentry dir dirdeep dirmany fcntl filename flock fsize fstat link
                     locka lockf lockofd mknod rename symlink touch utime xattr""".split()


@pytest.fixture
def user():
    with ordinary_user() as somebody:
        somebody.share_snapshots()
        yield somebody


def test_throwaway_directories_show_the_hosts_files_and_keep_nothing(user):
    (user.home / "kept").write_text("from the host\n")
    os.chown(user.home / "kept", user.uid, user.gid)
    scratch = f"{user.cwd.parent}.scratch"
    assert succeeded(user.vpmu("run", "--throwaway", "/tmp", "--", "sh", "-ec", f"""
        cat ~/kept; echo changed >~/kept; cat ~/kept; touch {scratch} result""")) == \
        "from the host\nchanged\n"
    assert (user.home / "kept").read_text() == "from the host\n"
    assert not os.path.exists(scratch) and (user.cwd / "result").exists()


def test_what_the_host_does_under_an_overlay_breaks_nothing_and_lets_no_write_out(user):
    outer, inner = user.home, user.mkdir(user.cwd / "build")
    for name in "replaced", "removed":
        (outer / name).write_text("old\n")
        os.chown(outer / name, user.uid, user.gid)
    with guest_shell([user.program, "run", "--throwaway", outer, "--throwaway", inner, "--"],
                     **user.options()) as guest:
        guest.script("cat ~/replaced ~/removed; touch build/first")
        (outer / "new").write_text("new and longer\n")
        os.chown(outer / "new", user.uid, user.gid)
        (outer / "new").rename(outer / "replaced")
        (outer / "removed").unlink()
        inner.rmdir()
        user.mkdir(inner)
        # The wait outlasts the leases.
        assert guest.script("sleep 1.2; cat ~/replaced; echo mine >~/replaced; rm -f ~/removed; "
                            "cat ~/*") == "new and longer\nmine\n"
        guest.script("touch build/second || true")
    assert not os.listdir(inner) and (outer / "replaced").read_text() == "new and longer\n"


def test_running_out_of_descriptors_is_an_error_and_no_more(user):
    script = """if True:
        import errno, os, resource, time
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        opened = []
        try:
            while True:
                opened.append(os.open(f"file{len(opened)}", os.O_CREAT))
        except OSError as error:
            print(errno.errorcode[error.errno], len(opened) < 190)
        time.sleep(1.2)
        for path in "/proc/self", "/dev/null", "build/x":
            os.path.exists(path)
        list(map(os.close, opened))
        open("build/x", "w").close()
        print(os.path.exists("/proc/self"))"""
    inner = user.mkdir(user.cwd / "build")
    result = product.run("prlimit", "--nofile=200", user.program, "run", "--throwaway", inner, "--",
                         "/usr/bin/python3", "-c", script, **user.options())
    assert succeeded(result) == "EMFILE True\nTrue\n" and not os.listdir(inner)


def test_seeks_and_removals_do_not_deadlock_with_the_hosts_changes(user):
    """One process holds a file's lock in the kernel, and the other its directory's."""
    script = """if True:
        import os
        seeker = not os.fork()
        for _ in range(700):
            try:
                os.stat("other")
                if seeker:
                    fd = os.open("file", os.O_RDWR | os.O_CREAT)
                    os.write(fd, b"cached")
                    os.lseek(fd, 0, os.SEEK_HOLE)
                    os.close(fd)
                else:
                    os.unlink("file")
            except FileNotFoundError:
                pass
        seeker or os.wait()"""
    with ThreadPoolExecutor() as pool:
        run = pool.submit(user.vpmu, "run", "--smp", 2, "--", "/usr/bin/python3", "-c", script)
        while not run.done():
            (user.cwd / "new").touch()
            (user.cwd / "new").rename(user.cwd / "other")
    succeeded(run.result())


def test_a_repeatable_run_names_what_it_threw_away(user):
    elsewhere = user.mkdir(user.cwd.parent / "elsewhere")
    shutil.copy("/bin/sh", elsewhere)
    for name in "removed", "read":
        (user.home / name).touch()
    result = user.vpmu("run", "--deterministic", "--", elsewhere / "sh", "-ec", f"""
        cd; cat read; rm -f removed; touch gone; rm gone
        mkdir -p .cache/tool empty deep/__pycache__
        touch .cache/tool/entry deep/__pycache__/a.pyc deep/result
        touch {elsewhere}/'a\033b' {user.cwd}/kept
    """)
    assert result.returncode == 0, result.stderr
    *named, advice = result.stderr.splitlines()
    assert named == [f"vpmu: threw away {path}" for path in [
        f"{elsewhere}/a\\x1bb", f"{user.home}/deep/result", f"{user.home}/empty/",
        f"{user.home}/removed (its removal)"]]
    assert "--rw DIR" in advice
    assert sorted(os.listdir(user.home)) == ["read", "removed"]
    assert os.listdir(user.cwd) == ["kept"]


def test_a_repeatable_run_repeats_though_it_reads_back_what_it_wrote(user):
    script = "for n in 1 2 3 4; do echo $n >file; cat file; mv file other; " \
             "flock other cat other; echo >>other; done; rm other"

    def counts(_):
        result = user.vpmu("stat", "--deterministic", "-x,", "-e", "instructions:k", "--", "sh",
                           "-c", script)
        assert result.returncode == 0, result.stderr
        return result.stderr

    assert len(set(map(counts, range(3)))) == 1


def test_guests_that_run_at_once_have_other_process_ids(user):
    # Each waits until all have started.
    script = "mkdir $$ && until [ $(ls | wc -l) = 3 ]; do sleep 0.1; done"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: succeeded(user.vpmu("run", "--", "sh", "-c", script)), range(3)))
    assert len({int(name) // 32768 for name in os.listdir(user.cwd)}) == 3


def test_what_was_written_outlasts_a_panic(user):
    result = user.vpmu("run", "--root", "--", "sh", "-c",
                       "exec 3<>file; echo written >&3; echo c >/proc/sysrq-trigger")
    assert result.returncode == 125 and (user.cwd / "file").read_text() == "written\n"


def test_a_command_may_end_while_its_child_waits_for_a_lock(user):
    result = product.run("flock", "lock", user.program, "run", "--", "sh", "-c",
                         "flock -n lock true; echo $?; flock lock touch got & sleep 1",
                         **user.options())
    assert succeeded(result) == "1\n" and not (user.cwd / "got").exists()


def test_git_finds_nothing_changed_and_many_files_need_few_descriptors(user):
    def on_host(script):
        subprocess.run(["sh", "-ec", script], check=True, **user.options())

    on_host("""git init -q; for a in $(seq 40); do mkdir $a; (cd $a; seq 50 | split -l 1); done
               touch -d yesterday */*; git add .""")
    index = (user.cwd / ".git/index").stat()
    result = product.run("prlimit", "--nofile=128", user.program, "run", "--", "sh", "-ec",
                         "git status --porcelain | cut -c-2 | uniq -c; grep -rx 50 [0-9]* | wc -l",
                         **user.options())
    assert succeeded(result).split() == ["2000", "A", "40"]
    assert (user.cwd / ".git/index").stat().st_mtime_ns == index.st_mtime_ns


@pytest.mark.parametrize("kernel", ["6.12", pytest.param("6.1", marks=pytest.mark.full_only)])
@pytest.mark.parametrize("stressors", [
    pytest.param(DATA_STRESSORS, id="data"),
    pytest.param(OTHER_STRESSORS, id="others", marks=pytest.mark.full_only)])
def test_stress_ng_verifies_its_files(user, kernel, stressors):
    sizes = [f"--{name}-bytes=4M" for name in ("fallocate", "hdd", "iomix", "mmap", "msync",
                                               "readahead", "revio", "sync-file")]
    result = user.vpmu("run", "--kernel", kernel, "--", "stress-ng", "--sequential=1",
                       "--timeout=1", "--verify", "--metrics-brief", "--mmap-file", *sizes,
                       "--seek-size=4M", *(f"--{name}=1" for name in stressors))
    # Where it reports depends on its version.
    said = result.stdout + result.stderr
    assert result.returncode == 0 and not re.search(r"fail(?!ed: 0$)", said, re.M), said
    # How many operations each gets through depends on the machine.
    done = dict(re.findall(r"metrc: \S+ (\S+) +(\d+) ", said))
    assert set(done) == set(stressors) and any(map(int, done.values()))
