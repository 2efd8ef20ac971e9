# SPDX-License-Identifier: MIT
"""The manual's domain under the system's libvirtd, confined as on Debian.

The host is itself a guest, which has AppArmor and a root to spare. So its domain runs only firmware.
"""

import re
from xml.etree import ElementTree

import pytest

from linux_guest import guest_shell, output_of
from product import BUILD, ROOT, VPMU

pytestmark = pytest.mark.full_only

MANUAL = (ROOT / "Documentation/libvirt.md").read_text()
DOMAIN = re.search(r"```xml\n(.*?)```", MANUAL, re.S)[1]
ALLOW_VPMU = re.search(r"```sh\nsudo (tee .*?)```", MANUAL, re.S)[1]

BECOME_HOST = """set -e
cp -a root/etc root/var /run
for top in etc var; do
    mkdir /run/$top.work
    mount -t overlay -o lowerdir=/$top,upperdir=/run/$top,workdir=/run/$top.work overlay /$top
done
mount -t overlay -o lowerdir=root/usr:/usr overlay /usr
mount -t securityfs securityfs /sys/kernel/security
grep -q ^libvirt-qemu: /etc/passwd || useradd --system --user-group libvirt-qemu
apparmor_parser /etc/apparmor.d/usr.sbin.libvirtd /etc/apparmor.d/usr.lib.libvirt.virt-aa-helper
virtlogd --daemon
libvirtd --daemon
"""
AWAIT_COUNT = "vpmu stat -x, -I 100 -e instructions --domain counting 2>&1 | grep -m1 '^[0-9.]*,[1-9]'"


def test_the_manuals_rules_let_a_confined_domain_run_and_be_measured(tmp_path):
    output_of(ROOT / "scripts/fetch-libvirt-host", tmp_path / "root")
    output_of(ROOT / "scripts/install", BUILD, "/usr", tmp_path / "root")
    domain = ElementTree.fromstring(DOMAIN)
    domain.find("memory").text = "64"
    domain.find("devices").remove(domain.find("devices/disk"))
    (tmp_path / "domain.xml").write_bytes(ElementTree.tostring(domain))

    environment = {"PATH": "/usr/bin:/usr/sbin", "LIBVIRT_DEFAULT_URI": "qemu:///system"}
    with guest_shell([VPMU, "run", "--root", "--mem", "4G", "--"], cwd=tmp_path,
                     env=environment) as host:
        host.script(BECOME_HOST)
        assert "Permission denied" in host.script("! virsh create domain.xml")
        host.script(ALLOW_VPMU)
        host.run("virsh", "create", "domain.xml")
        assert ",instructions," in host.script(AWAIT_COUNT)
        host.script("virsh save counting /tmp/saved && virsh restore /tmp/saved")
        assert ",instructions," in host.script(AWAIT_COUNT)
        assert "(enforcing)" in host.run("virsh", "dominfo", "counting")
