# SPDX-License-Identifier: MIT
"""Runs the product as somebody other than root, whoever runs the tests."""

import contextlib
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


class OrdinaryUser:
    """A user with a home, a working directory and a way to the product, all under `top`.

    Root becomes nobody, who gets a copy of the product: the checkout may be out of reach.
    """

    def __init__(self, top):
        self.uid, self.gid, self.groups = os.getuid(), os.getgid(), os.getgroups()
        self.program = product.VPMU
        self.identity = {}
        if self.uid == 0:
            nobody = pwd.getpwnam("nobody")
            self.uid, self.gid, self.groups = nobody.pw_uid, nobody.pw_gid, [100, 4242]
            self.identity = {"user": self.uid, "group": self.gid, "extra_groups": self.groups}
            for part in "bin", "lib", "share":
                shutil.copytree(product.BUILD / part, top / "product" / part,
                                copy_function=link_or_copy, ignore=fetched_on_first_use)
            for directory, _, _ in os.walk(top):
                os.chmod(directory, 0o755)
            self.program = top / "product/bin/vpmu"
        self.home = self.mkdir(top / "home")
        self.cwd = self.mkdir(top / "work")

    def stay_the_caller(self):
        """For a test that is also to run as root, if the tests do."""
        self.uid, self.gid, self.groups = os.getuid(), os.getgid(), os.getgroups()
        self.identity = {}

    def lend_power_guest(self):
        """Spares the user a download of their own."""
        for part in ["root", "kernels/6.1", "kernels/6.12"] * bool(self.identity):
            place = f"share/vpmu/ppc64el/{part}"
            shutil.copytree(product.BUILD / place, self.program.parents[1] / place, symlinks=True,
                            copy_function=link_or_copy)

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
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home)}
        return {"cwd": self.cwd, "env": env, **self.identity, **options}

    def vpmu(self, *arguments, **options):
        """As product.vpmu()."""
        return product.run(self.program, *arguments, **self.options(**options))


@contextlib.contextmanager
def ordinary_user(parent="/tmp"):
    """Gives an OrdinaryUser, and removes its files afterwards."""
    with tempfile.TemporaryDirectory(prefix="vpmu-test-", dir=parent) as top:
        yield OrdinaryUser(Path(top))
