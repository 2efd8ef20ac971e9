# SPDX-License-Identifier: MIT
"""The manual's domains under the system's libvirtd, confined as on Debian.

Their host is the nested rig, which has AppArmor and KVM. It is slow, so they run only firmware.
"""

import re
from xml.etree import ElementTree

import pytest

from support.linux_guest import output_of
from support.nested_rig import nested_rig
from support.product import BUILD, ROOT

pytestmark = [pytest.mark.full_only, pytest.mark.xdist_group("libvirt-system")]

MANUAL = (ROOT / "Documentation/users/libvirt.md").read_text()
DOMAIN, CHOSEN_PMU = re.findall(r"```xml\n(.*?)```", MANUAL, re.S)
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
chgrp libvirt-qemu /dev/kvm
chmod g+rw /dev/kvm
apparmor_parser /etc/apparmor.d/usr.sbin.libvirtd /etc/apparmor.d/usr.lib.libvirt.virt-aa-helper
virtlogd --daemon
libvirtd --daemon
"""
AWAIT_COUNT = """vpmu stat -x, -I 100 -e instructions --domain counting 2>&1 |
    grep -m1 -E '^[0-9.]+,[1-9]|^vpmu'"""


def write_domains(directory):
    domain = ElementTree.fromstring(DOMAIN)
    domain.find("memory").text = "64"
    domain.find("devices").remove(domain.find("devices/disk"))
    (directory / "tcg.xml").write_bytes(ElementTree.tostring(domain))

    domain.set("type", "kvm")
    domain.find("features").remove(domain.find("features/pmu"))
    ElementTree.SubElement(domain.find("cpu"), "vendor").text = "Intel"
    domain.append(ElementTree.fromstring(CHOSEN_PMU))
    (directory / "kvm.xml").write_bytes(ElementTree.tostring(domain))


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    directory = tmp_path_factory.mktemp("libvirt")
    output_of(ROOT / "scripts/fetch-libvirt-host", directory / "root")
    output_of(ROOT / "scripts/install", BUILD, "/usr", directory / "root")
    write_domains(directory)
    environment = {"PATH": "/usr/bin:/usr/sbin", "LIBVIRT_DEFAULT_URI": "qemu:///system"}
    with nested_rig(cwd=directory, env=environment) as host:
        host.script(BECOME_HOST)
        assert "Permission denied" in host.script("! virsh create tcg.xml")
        host.script(ALLOW_VPMU)
        yield host


@pytest.mark.parametrize("accel, fidelity", [("tcg", "exact"), ("kvm", "hardware")])
def test_a_confined_domain_is_measured_before_and_after_a_save(host, accel, fidelity):
    host.run("virsh", "create", f"{accel}.xml")
    try:
        assert fidelity in host.script(AWAIT_COUNT)
        host.script("virsh save counting /run/saved && virsh restore /run/saved")
        assert fidelity in host.script(AWAIT_COUNT)
        assert "(enforcing)" in host.run("virsh", "dominfo", "counting")
    finally:
        host.run("virsh", "destroy", "counting")
