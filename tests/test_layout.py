"""What import-linter cannot say about the layout, and the package as it is installed."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import rvtheory

ROOT = Path(__file__).parent.parent


def imports(folder):
    """(file, dotted name) for all that the folder's files import, links not followed."""
    for directory, _, names in os.walk(ROOT / folder):
        for path in (Path(directory, name) for name in names if name.endswith(".py")):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    yield from ((path.name, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def test_algorithms_need_only_numerical_libraries():
    allowed = ("numpy", "scipy", "joblib", "rvtheory.algorithms", *sys.stdlib_module_names)
    stray = [(file, name) for file, name in imports("algorithms") if not within(name, *allowed)]
    assert [(file, name) for file, name in stray if not (file == "fast.py" and within(name, "numba"))] == []


def test_examples_use_only_public_names():
    public = ("rvtheory.algorithms", *(f"rvtheory.{name}" for name in rvtheory.__all__))
    ours = [(file, name) for file, name in imports("examples") if name.startswith("rvtheory.")]
    assert [(file, name) for file, name in ours if not within(name, *public)] == []


def test_the_top_of_the_checker_holds_only_entry_files_and_packages():
    top = ROOT / "rvtheory"
    assert {path.name for path in top.glob("*.py")} <= {"__init__.py", "check.py", "verify.py"}
    assert all((path.parent / "__init__.py").is_file() for path in top.glob("*/*.py"))


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import rvtheory.algorithms", {"sympy", "hypothesis", "numba", "rich"}),
        ("import rvtheory.check", {"sympy", "hypothesis", "numpy"}),
        (
            "import rvtheory.check; rvtheory.check.main(['--list'])",
            {"scipy", "numba", "matplotlib", "joblib"},
        ),
    ],
)
def test_start_up_loads_nothing_heavy(code, heavy):
    probe = f"{code}\nimport sys\nprint(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert not heavy & set(loaded.splitlines()[-1].split())


def test_a_checkout_without_symbolic_links_runs(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__", "algorithms", "properties")
    for name in ("algorithms", "properties", "rvtheory"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name in ("algorithms", "properties"):
        (tmp_path / "rvtheory" / name).write_text(f"../{name}")  # what git leaves in place of a link
    probe = "import rvtheory as rv, rvtheory.algorithms as a; rv.claims('bound3'); print(a.__file__)"
    done = subprocess.run([sys.executable, "-c", probe], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path)), done.stderr


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_it_runs_beside_an_algorithms_py(tmp_path, route):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for name in ("algorithms", "properties", "rvtheory"):
        shutil.copytree(
            ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        run(sys.executable, "-m", "build", cwd=source)  # by way of the sdist
        [target] = source.glob("dist/*.whl")
        names = zipfile.ZipFile(target).namelist()
        assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"rvtheory"}
    else:
        for words in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            run("git", *words.split(), cwd=source)
        target = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, target)
    work.mkdir()
    (work / "algorithms.py").write_text("raise SystemExit('the wrong algorithms was imported')")
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    probe = "import rvtheory as rv, rvtheory.algorithms as a; print(a.__file__, len(rv.claims('holland.e4')))"
    assert run(sys.executable, "-c", probe, **options).startswith(str(site))
    assert "supported" in run(
        sys.executable, "-m", "rvtheory.check", "bound3", "--instance", "normal", **options
    )
