# SPDX-License-Identifier: MIT
"""Locks hold between the host and a guest, and order what their holders do to files."""

import sqlite3

import pytest

from support.peers import guest, host, peers, place, setting  # noqa: F401

KINDS = ["flock", "lockf"]
OPEN = "fd = os.open('lock', os.O_RDWR | os.O_CREAT)"


@pytest.fixture
def both(host, guest):
    for peer in host, guest:
        peer.do(OPEN)
    return host, guest


@pytest.mark.parametrize("kind", KINDS)
def test_a_lock_holds_against_the_other_side(both, kind):
    def attempt(peer, how):
        return peer(f"fcntl.{kind}(fd, fcntl.LOCK_{how} | fcntl.LOCK_NB)") or "taken"

    for first, second in both, both[::-1]:
        assert [attempt(first, "EX"), attempt(second, "SH")] == ["taken", "EAGAIN"]
        assert [attempt(first, "SH"), attempt(second, "SH")] == ["taken", "taken"]
        assert attempt(second, "EX") == "EAGAIN"
        first.do(f"os.close(fd); {OPEN}")
        assert attempt(second, "EX") == "taken"
        second.do(f"fcntl.{kind}(fd, fcntl.LOCK_UN)")


TEST_RANGE = """
    def holder(start):
        lock = struct.pack("hhqqi", fcntl.F_WRLCK, 0, start, 1, 0)
        return struct.unpack("hhqqi", fcntl.fcntl(fd, fcntl.F_GETLK, lock))

    def in_child(action):
        answers, pipe = os.pipe()
        if not os.fork():
            try:
                os.write(pipe, repr(action()).encode())
            except OSError as error:
                os.write(pipe, repr(error.errno).encode())
            os._exit(0)
        os.close(pipe)
        return lambda: (eval(os.read(answers, 1000)), os.wait())[0]
"""


def test_ranges_belong_to_processes(both):
    host, guest = both
    for peer in both:
        peer.do(TEST_RANGE)
    guest.do("fcntl.lockf(fd, fcntl.LOCK_SH, 10, 10); fcntl.lockf(fd, fcntl.LOCK_UN, 2, 14)")
    # The child's lock lies over both of its parent's, and goes with it.
    assert guest("in_child(lambda: fcntl.lockf(fd, fcntl.LOCK_SH, 30))()") is None
    assert host("[n for n in range(40) if holder(n)[0] != fcntl.F_UNLCK]") == \
        [10, 11, 12, 13, 16, 17, 18, 19]
    assert guest("in_child(lambda: holder(17))() == (fcntl.F_RDLCK, 0, 16, 4, os.getpid())")
    guest.do("os.close(os.open('lock', os.O_RDONLY))")
    assert host("fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)") is None


def test_a_deadlock_is_an_error(guest):
    guest.do(OPEN)
    guest.do(TEST_RANGE)
    # Whichever of the two closes the circle gets the error, and then lets the other go on.
    assert guest("""
        def cross(own, other, meet):
            fcntl.lockf(fd, fcntl.LOCK_EX, 1, own)
            meet()
            try:
                return fcntl.lockf(fd, fcntl.LOCK_EX, 1, other) or 0
            except OSError as error:
                return error.errno
            finally:
                fcntl.lockf(fd, fcntl.LOCK_UN)

        there, back = os.pipe(), os.pipe()
        child = in_child(lambda: cross(0, 1, lambda: (os.write(there[1], b"."),
                                                      os.read(back[0], 1))))
        ours = cross(1, 0, lambda: (os.read(there[0], 1), os.write(back[1], b".")))
        sorted([ours, child()])""") == [0, 35]


def test_a_signal_ends_a_wait_for_a_lock(both):
    host, guest = both
    host.do("fcntl.flock(fd, fcntl.LOCK_EX)")
    assert guest("""[subprocess.run(command.split()).returncode for command in [
        "flock -w 0.3 -E 7 lock true", "timeout --foreground -s KILL 0.5 flock lock true"]]""") \
        == [7, 137]
    # A handler that returns lets the wait go on.
    guest.start("""
        signal.signal(signal.SIGALRM, lambda *_: Path("signalled").touch())
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        fcntl.flock(fd, fcntl.LOCK_EX)
        os.path.exists("released")""")
    host.do("""
        while not os.path.exists("signalled"):
            time.sleep(0.01)
        Path("released").touch()
        os.close(fd)""")
    assert guest.result() is True


def test_a_signal_ends_the_wait_of_one_that_holds_another_range(both):
    host, guest = both
    host.do("fcntl.lockf(fd, fcntl.LOCK_EX, 1, 1)")
    assert guest("""
        def give_up(*_):
            raise OSError(4, "")

        os.write(fd, b"cached")
        fcntl.lockf(fd, fcntl.LOCK_EX, 1, 0)
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        fcntl.lockf(fd, fcntl.LOCK_SH, 2, 0)""") == "EINTR"


# Ways to keep a number: how to prepare, to read it, and to write `text`.
COUNTERS = {
    "in the locked file": ("", "os.pread(fd, 8, 0)", "os.pwrite(fd, text, 0)"),
    "in another open file": ("other = os.open('other', os.O_RDWR)", "os.pread(other, 8, 0)",
                             "os.pwrite(other, text, 0)"),
    "in a mapping": ("mapping = mmap.mmap(fd, 8)", "mapping[:]", "mapping[:] = text"),
    "in a replaced file": ("", "Path('other').read_bytes()",
                           "Path('new').write_bytes(text); os.rename('new', 'other')"),
    "as a size": ("", "os.stat('size').st_size", "os.truncate('size', int(text))"),
    "as a link": ("", "os.readlink('link')", "os.unlink('link'); os.symlink(text, 'link')"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("counter", COUNTERS)
def test_a_locks_new_holder_sees_what_the_last_one_wrote(both, kind, counter):
    """Each side adds one on its own turns, so every turn has to see the other's last."""
    prepare, read, write = COUNTERS[counter]
    turns = 60
    both[0].do("""
        os.write(fd, b"0" * 8)
        Path("other").write_text("0" * 8)
        Path("size").touch()
        os.symlink("0", "link")""")
    for side, peer in enumerate(both):
        peer.start(f"""
            {prepare}
            seen = [0]
            while seen[-1] < {turns}:
                fcntl.{kind}(fd, fcntl.LOCK_EX)
                seen.append(int({read}))
                if seen[-1] % 2 == {side} and seen[-1] < {turns}:
                    text = b"%08d" % (seen[-1] + 1)
                    {write}
                fcntl.{kind}(fd, fcntl.LOCK_UN)
                time.sleep(0.001)
            [number for number in seen[1:] if number % 2 == {side} and number < {turns}]""")
    assert [peer.result() for peer in both] == [list(range(side, turns, 2)) for side in (0, 1)]


INSERT = """
    import sqlite3
    committed, others = 0, set()
    # In WAL mode the other side has no turn while a connection is open, so each is short.
    while not ({enough}):
        with contextlib.closing(sqlite3.connect("database", timeout=0.05)) as database, \\
                contextlib.suppress(sqlite3.OperationalError):
            database.execute("pragma synchronous = off")
            for _ in range(5):
                with database:
                    database.execute("insert into rows values (?, ?, randomblob(700))",
                                     [name, committed])
                    database.execute("update total set count = count + 1")
                    total, = database.execute("select count from total").fetchone()
                committed += 1
                others.add(total - committed)
                time.sleep(0.002)
        time.sleep(0.02)
    Path(name + " is done").touch()
    committed
"""


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_that_both_sides_write_keeps_every_row(host, guest, place, journal):
    # The guest goes on until it has found new rows of the host's several times.
    enough = {"guest": "committed >= 100 and len(others) > 4",
              "host": "os.path.exists('guest is done')"}
    host.do(f"""
        import sqlite3
        sqlite3.connect("database").executescript('''
            pragma journal_mode = {journal};
            create table rows (side, number, padding, primary key (side, number));
            create table total as select 0 as count''').connection.close()""")
    guest.do("import sqlite3")
    for name, peer in ("guest", guest), ("host", host):
        peer.do(f"name = {name!r}")
        peer.start(INSERT.format(enough=enough[name]))
    rows = {"guest": guest.result(), "host": host.result()}
    with sqlite3.connect(place / "database") as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert dict(database.execute("select side, count(*) from rows group by side")) == rows
        assert database.execute("select count from total").fetchall() == [(sum(rows.values()),)]
