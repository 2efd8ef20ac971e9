# SPDX-License-Identifier: MIT
"""Runs the product as somebody other than root, whoever runs the tests."""

import atexit
import contextlib
import functools
import os
import pwd
import shutil
import tempfile
from pathlib import Path

from support import product


def link_or_copy(source, target):
    """A hard link is instant, but shares the mode, which a strict umask may have closed."""
    if os.stat(source).st_mode & 0o004:
        with contextlib.suppress(OSError):
            return os.link(source, target)
    shutil.copy(source, target)
    os.chmod(target, 0o755)


def fetched_on_first_use(directory, _):
    return ["root", "kernels"] if Path(directory).name == "ppc64el" else []


def lasting_directory():
    path = Path(tempfile.mkdtemp(prefix="vpmu-test-", dir="/tmp"))
    atexit.register(shutil.rmtree, path)
    return path


@functools.cache
def public_product(with_power_guest):
    """Made once, since each link changes a file's ctime, and so outdates every snapshot."""
    top = lasting_directory()
    for part in "bin", "lib", "share":
        shutil.copytree(product.BUILD / part, top / part, copy_function=link_or_copy,
                        ignore=fetched_on_first_use)
    for directory, _, _ in os.walk(top):
        os.chmod(directory, 0o755)
    for part in ["root", "kernels/6.1", "kernels/6.12"] * with_power_guest:
        place = f"share/vpmu/ppc64el/{part}"
        shutil.copytree(product.BUILD / place, top / place, symlinks=True,
                        copy_function=link_or_copy)
    return top / "bin/vpmu"


@functools.cache
def common_cache(uid):
    path = lasting_directory()
    os.chown(path, uid, -1)
    return path


class OrdinaryUser:
    """A user with a home and a working directory under `top`, and a way to the product.

    Root becomes nobody, who gets a copy of the product: the checkout may be out of reach.
    """

    def __init__(self, top):
        self.uid, self.gid, self.groups = os.getuid(), os.getgid(), os.getgroups()
        self.program = product.VPMU
        self.identity, self.variables = {}, {}
        if self.uid == 0:
            nobody = pwd.getpwnam("nobody")
            self.uid, self.gid, self.groups = nobody.pw_uid, nobody.pw_gid, [100, 4242]
            self.identity = {"user": self.uid, "group": self.gid, "extra_groups": self.groups}
            top.chmod(0o755)
            self.program = public_product(with_power_guest=False)
        self.home = self.mkdir(top / "home")
        self.cwd = self.mkdir(top / "work")

    def stay_the_caller(self):
        """For a test that is also to run as root, if the tests do."""
        self.uid, self.gid, self.groups = os.getuid(), os.getgid(), os.getgroups()
        self.identity = {}

    def lend_power_guest(self):
        """Spares the user a download of their own."""
        if self.identity:
            self.program = public_product(with_power_guest=True)

    def share_snapshots(self):
        """With other tests, to save booting."""
        self.variables["VPMU_CACHE"] = str(common_cache(self.uid))

    def mkdir(self, path):
        path.mkdir()
        os.chown(path, self.uid, self.gid)
        return path

    def give(self, *files):
        """Copies files into the working directory, where the guest sees them as ./NAME."""
        for file in files:
            os.chown(shutil.copy(file, self.cwd), self.uid, self.gid)

    def options(self, **options):
        """Keyword arguments that make `subprocess` start a program as this user."""
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), **self.variables}
        return {"cwd": self.cwd, "env": env, **self.identity, **options}

    def vpmu(self, *arguments, **options):
        """As product.vpmu()."""
        return product.run(self.program, *arguments, **self.options(**options))


@contextlib.contextmanager
def ordinary_user(parent="/tmp"):
    """Gives an OrdinaryUser, and removes its files afterwards."""
    with tempfile.TemporaryDirectory(prefix="vpmu-test-", dir=parent) as top:
        yield OrdinaryUser(Path(top))
