# SPDX-License-Identifier: MIT
"""A command in a guest finds the host's files as it would on the host."""

import os
import random
import shutil
import signal
import subprocess
from collections import Counter

import pytest

from support import product
from support.linux_guest import PROGRAMS
from support.peers import guest, host, peers, place, setting  # noqa: F401

OPERATIONS = 4000

# More files than the server keeps descriptors for.
CROWD = """
    os.mkdir("crowd")
    for number in range(600):
        Path(f"crowd/{number}").touch()
"""


def test_random_operations_give_what_they_give_on_the_host(setting, host, guest, request):
    ours = PROGRAMS / "files/random-operations"
    theirs = PROGRAMS / "files/powerpc" / ours.name if setting.architecture == "power" else ours
    programs = {host: shutil.copy(ours, setting.user.cwd / "ours"),
                guest: shutil.copy(theirs, setting.user.cwd / "theirs")}

    def transcript(peer, directory, *arguments):
        return peer(f"""
            os.makedirs({directory!r}, exist_ok=True)
            subprocess.check_output({[str(programs[peer]), *map(str, arguments)]},
                                    cwd={directory!r}, text=True).splitlines()""")

    for seed in range(1, 6 if request.config.getoption("--full") else 2):
        wanted = transcript(host, f"host{seed}", seed, OPERATIONS)
        assert len(wanted) > OPERATIONS
        assert transcript(guest, f"guest{seed}", seed, OPERATIONS) == wanted
        assert transcript(host, f"guest{seed}", "--describe") == wanted[wanted.index("tree:"):]


def test_a_write_is_on_the_host_when_it_returns(guest, place):
    for flags in "os.O_WRONLY", "os.O_RDWR":
        guest.do(f"fd = os.open({flags!r}, os.O_CREAT | {flags}); os.write(fd, b'bytes')")
        assert (place / flags).read_text() == "bytes"


@pytest.mark.parametrize("access", ["O_WRONLY", "O_RDWR"])
def test_appends_from_both_sides_stay_whole(host, guest, place, access):
    """The lines cross pages. The host appends for as long as the guest does."""
    line = "(name + ' ' * 3000 + '\\n').encode()"
    for peer, name in (host, "host"), (guest, "guest"):
        peer.do(f"name = {name!r}; fd = os.open('log', os.{access} | os.O_CREAT | os.O_APPEND)")
    host.start(f"""
        count = 0
        while count < 50 or not os.path.exists("done"):
            count += os.write(fd, {line}) > 0
            time.sleep(0.0002)
        count""")
    guest.do(f"for _ in range(200): os.write(fd, {line})\nPath('done').touch()")
    wanted = {"host": host.result(), "guest": 200}
    lines = (place / "log").read_text().splitlines()
    assert Counter(lines) == {name + " " * 3000: count for name, count in wanted.items()}


def test_an_open_file_outlasts_its_name(host, guest, place):
    host.do("Path('file').write_bytes(b'o' * 400000); Path('new').write_bytes(b'n')")
    guest.do("""
        fd = os.open("file", os.O_RDONLY)
        mapping = mmap.mmap(fd, 0, prot=mmap.PROT_READ)""")
    mode = (place / "new").stat().st_mode
    host.do("os.rename('new', 'file')")
    guest.do(CROWD)
    assert guest("os.fstat(fd).st_size, os.fstat(fd).st_nlink, mapping[-1:] == b'o'") == \
        [400000, 0, True]
    assert guest("os.read(fd, 500000) == b'o' * 400000")
    guest.do("os.fchmod(fd, 0o400)")
    assert (place / "file").stat().st_mode == mode
    assert guest("Path('file').read_text()") == "n"


def test_a_running_program_outlasts_its_replacement(host, guest):
    guest.do("""
        subprocess.run(["cp", "/bin/bash", "program"], check=True)
        child = subprocess.Popen(["./program", "-c", "echo; read a; printf %q $((a ** 2))"],
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        child.stdout.readline()""")
    host.do("Path('new').write_text('short'); os.rename('new', 'program')")
    assert guest("os.stat('program').st_size, child.communicate('7')[0], child.returncode") == \
        [5, "49", 0]


def test_files_keep_their_identity(setting, host, guest, place):
    describe = """[(s.st_ino, s.st_nlink, s.st_mode, s.st_uid, s.st_gid, s.st_mtime_ns,
                    s.st_ctime_ns, s.st_size) for s in map(os.lstat, ["a", "b", "c", "d", "."])]"""
    host.do("Path('a').write_text('a'); os.setxattr('a', 'user.host', b'1'); os.mkdir('d')")
    guest.do("""
        os.link("a", "b")
        os.symlink("a", "c")
        os.utime("b", ns=(1, 10**18 + 123456789))
        os.setxattr("b", "user.guest", b"2")""")
    assert guest(describe) == host(describe)
    assert (place / "a").stat().st_mtime_ns == 10**18 + 123456789
    assert (place / "c").lstat().st_uid == setting.user.uid
    for peer in host, guest:
        assert peer("{name: os.getxattr('a', name).decode() for name in os.listxattr('a')}") == \
            {"user.host": "1", "user.guest": "2"}


def test_home_and_the_temporary_directories_are_the_hosts(setting, guest, place):
    name = setting.user.cwd.parent.name + ".scratch"
    for directory in setting.user.home, "/tmp", "/var/tmp":
        path = f"{directory}/{name}"
        guest.do(f"Path({path!r}).write_text('kept')")
        assert open(path).read() == "kept"
        if os.stat(path).st_dev == place.stat().st_dev:
            guest.do(f"os.link({path!r}, 'linked'); os.rename('linked', {path + '2'!r})")
            os.unlink(path + "2")
        os.unlink(path)


def test_a_default_acl_takes_the_place_of_the_umask(host, guest):
    owner, user, group, mask, other = 1, 2, 4, 0x10, 0x20
    entries = [(owner, 7, -1), (user, 7, 4321), (group, 7, -1), (mask, 7, -1), (other, 0, -1)]
    host.do(f"""os.setxattr(".", "system.posix_acl_default", struct.pack("<I", 2) +
                            b"".join(struct.pack("<HHi", *entry) for entry in {entries}))""")
    assert guest("""
        old = os.umask(0o077)
        Path("file").touch(0o666)
        os.umask(old)
        stat.S_IMODE(os.stat("file").st_mode), os.listxattr("file")""") == \
        [0o660, ["system.posix_acl_access"]]


CHANGES = [
    "Path(a).write_text(text)", "os.unlink(a)", "os.rename(a, b)", "os.link(a, b)", "os.mkdir(a)",
    "os.rmdir(a)", "os.symlink(text, a)", "os.chmod(a, 0o700 | len(text))",
    "open(a, 'a').write(text)", "open(a, 'r+').write(text[:1])",
]
LOOK = """
    def look(name):
        if not os.path.lexists(name):
            return None
        about = os.lstat(name)
        read = {stat.S_IFREG: Path(name).read_text, stat.S_IFLNK: lambda: os.readlink(name),
                stat.S_IFDIR: lambda: sorted(os.listdir(name))}[stat.S_IFMT(about.st_mode)]
        return about.st_ino, about.st_mode, about.st_size, about.st_mtime_ns, read()
"""


def test_what_the_host_changed_shows_by_the_next_input(host, guest):
    """The guest has just cached each name. It uses the directory until that is watched."""
    names = ["a", "b", "c", "d"]
    chance = random.Random(1)
    for peer in host, guest:
        peer.do(LOOK)
    for step in range(300):
        a, b = chance.sample(names, 2)
        text, change = "xyz"[step % 3] * chance.randint(1, 3), chance.choice(CHANGES)
        host(f"a, b, text = {a!r}, {b!r}, {text!r}\n{change}")
        look = f"[look(name) for name in {[*names, '.']}]"
        assert guest(look) == host(look), (step, a, b, change)


def test_a_change_shows_to_a_guest_that_only_polls(host, guest):
    host.do("Path('gone').touch(); Path('grows').touch()")
    guest.start("""
        tail = open("grows")
        for _ in range(100):
            os.stat("gone"), os.listdir(), tail.read()
        Path("polling").touch()
        while os.path.exists("gone") or not tail.read():
            time.sleep(0.01)""")
    host.do("""
        while not os.path.exists("polling"):
            time.sleep(0.01)
        os.unlink("gone")
        Path("grows").write_text("more")""")
    assert guest.result() is None


def test_a_change_that_failed_does_not_hide_the_hosts(host, guest):
    host.do("Path('file').write_text('old'); time.sleep(0.05)")
    guest.do("os.listdir(); fd = os.open('file', os.O_RDWR); os.read(fd, 10)")
    assert guest("os.posix_fallocate(fd, 1 << 62, 1 << 61)") in ("EFBIG", "ENOSPC")
    host.do("Path('file').write_text('new and longer')")
    assert guest("os.stat('file').st_size, Path('file').read_text()") == [14, "new and longer"]


def test_an_open_never_fails_for_a_file_that_is_being_replaced(host, guest):
    host.do("Path('file').write_text('0' * 5)")
    host.start("""
        while not os.path.exists("done"):
            size = time.time_ns() % 9 + 1
            Path("new").write_text(str(size) * size)
            os.rename("new", "file")""")
    seen = guest("list({Path('file').read_text() for _ in range(300)})")
    guest.do("Path('done').touch()")
    assert host.result() is None
    assert set(seen) <= {"00000", *(str(size) * size for size in range(1, 10))}


def on_small_disk(setting, place, script):
    """Runs a script on a new 2 MB tmpfs. There, `guest` runs a command as the setting says."""
    user = setting.user
    become = [] if not user.identity else [
        "setpriv", f"--reuid={user.uid}", f"--regid={user.gid}", "--clear-groups"]
    words = " ".join(map(str, [*become, *setting.prefix]))
    return product.run(
        "unshare", "--mount", *["--map-root-user"] * bool(os.getuid()), "sh", "-c",
        f'mount -t tmpfs -o size=2m,mode=777 none "$0" && cd "$0" && guest() {{ {words} "$@"; }}'
        f" && umask 0 && {script}", place, env=user.options()["env"])


def test_a_full_disk_is_an_error_and_loses_nothing(setting, place):
    result = on_small_disk(setting, place, """
        head -c 1100000 /dev/urandom | base64 >a; md5sum a
        guest sh -c 'gzip a; echo $?; sed -i s/x/y/ a; echo $?'; md5sum *""")
    before, gzip, sed, after = result.stdout.splitlines()
    assert (gzip, sed, after) == ("1", "4", before)
    assert result.stderr.count("No space left on device") == 2


def test_a_mapping_that_cannot_be_written_back_ends_the_run(setting, place):
    store = "import mmap, os; fd = os.open('big', os.O_RDWR); os.ftruncate(fd, 3 << 20); " \
            "map = mmap.mmap(fd, 0); map[:] = b'x' * len(map); map.close(); os.unlink('source')"
    result = on_small_disk(setting, place, f"""touch big source
        guest /usr/bin/python3 -ISc "{store}"; echo $?; ls""")
    status = 128 + signal.SIGBUS if setting.architecture == "host" else 125
    assert result.stdout.split() == [str(status), "big", "source"]
    assert setting.architecture == "host" or f"{place}/big: No space left" in result.stderr


def test_what_was_written_outlasts_a_kill(setting, place):
    command = [*setting.prefix, "sh", "-c", "exec 3>file; echo written >&3; echo; read a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **setting.user.options(cwd=place)) as process:
        process.stdout.readline()
        process.kill()
    assert (place / "file").read_text() == "written\n"
