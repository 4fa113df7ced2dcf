"""Real virtual environments, with small packages laid out as the installers do it."""

import shutil
import sysconfig
import textwrap
import venv
from pathlib import Path

import dynamolint

NET = """\
import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x * x.max().item()
"""
USER = """\
import torch
from zoo import Net

torch.compile(Net())(torch.ones(1))
"""


class Venv:
    """What `python -m venv --without-pip` makes."""

    def __init__(self, prefix, **options):
        venv.create(prefix, symlinks=True, **options)
        self.prefix = prefix
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))

    def install(self, name, files=None, version="1.0", requires=("torch",)):
        install(self.site, name, files, version, requires)

    def uninstall(self, name):
        for path in (self.site / name, *self.site.glob(f"{name}-*.dist-info")):
            shutil.rmtree(path, ignore_errors=True)


def install(site, name, files=None, version="1.0", requires=("torch",)):
    """Unpack a wheel. Without files, it has an empty package of its own name."""
    files = {f"{name}/__init__.py": ""} if files is None else files
    record = f"{name.replace('-', '_')}-{version}.dist-info"
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    files = files | {
        f"{record}/METADATA": "\n".join(["Metadata-Version: 2.1", *headers, "", ""]),
        f"{record}/RECORD": "".join(f"{path},,\n" for path in files),
    }
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(textwrap.dedent(text))


def check(*paths, **options):
    report = dynamolint.check(*paths, **{"torch_version": "2.13", "jobs": 1} | options)
    assert report.failures == ()
    return report


def causes(report):
    """Return where each finding stands, and where its trace ends."""
    return [(f.path, f.line, f.trace[-1].path, f.trace[-1].line) for f in report.findings]
