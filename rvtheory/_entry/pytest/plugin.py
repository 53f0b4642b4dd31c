"""The pytest plugin: options and the summary. Every pytest run loads it, so it imports nothing heavy.

It also uses only what every pytest has, so that it harms no session of an old one.
"""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

# The attribute of a test that holds what it found, as JSON text, which can travel from an xdist worker.
FINDINGS = "rvtheory_findings"
SUMMARY = "rvtheory-summary"
SETTINGS = {
    "profile": "how much work a check may take: quick, ci or deep (default ci)",
    "seed": "the whole number that results depend on (default 0)",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rvtheory", "claims made into tests by rvtheory.as_tests")
    for name, text in SETTINGS.items():
        group.addoption(f"--rvtheory-{name}", metavar=name.upper(), help=text)
        # Native TOML keeps a number's type, and pytest then insists that it was declared.
        kind: Any = "int" if name == "seed" and getattr(pytest, "version_tuple", ()) >= (9,) else None
        parser.addini(f"rvtheory_{name}", text, kind, default="")


def pytest_configure(config: pytest.Config) -> None:
    for name in SETTINGS:
        for value in filter(None, given(config, name)):
            _require_valid(name, value)
    config.pluginmanager.register(Summary(), SUMMARY)


def given(config: pytest.Config, name: str) -> tuple[str | None, str | None]:
    """A setting as the command line gives it, and as the ini file does."""
    try:
        return config.getoption(f"rvtheory_{name}"), str(config.getini(f"rvtheory_{name}")) or None
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"rvtheory_{name} takes {SETTINGS[name]}: {error}") from None


def _require_valid(name: str, value: str) -> None:
    from rvtheory._base.errors import UsageError
    from rvtheory._base.options import Options

    setting: Any = int(value) if name == "seed" and value.isdecimal() else value
    try:
        Options(**{name: setting})
    except UsageError as error:
        raise pytest.UsageError(f"rvtheory: {error}") from None


class Summary:
    """Gathers the findings from the tests' reports, wherever the tests ran."""

    def __init__(self) -> None:
        self.findings: dict[str, dict[str, Any]] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when == "call" and hasattr(item, FINDINGS):
            report.rvtheory = getattr(item, FINDINGS)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "rvtheory"):
            self.findings[report.nodeid] = json.loads(report.rvtheory)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.findings:
            return
        tests = sorted(self.findings.items())
        terminalreporter.section("rvtheory")
        for test, found in tests:
            if found["remarks"]:
                terminalreporter.line(test, bold=True)
            for remark in found["remarks"]:
                terminalreporter.line(f"  {remark}")
        counts = Counter(verdict for _, found in tests for verdict in found["verdicts"])
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        options = "; ".join(dict.fromkeys(found["options"] for _, found in tests))
        terminalreporter.line(f"{len(tests)} claim{'s' * (len(tests) > 1)}: {tally} ({options})")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        path = os.environ.get("GITHUB_STEP_SUMMARY")
        if not (path and self.findings) or hasattr(session.config, "workerinput"):
            return
        from rvtheory._model.result import Results, from_data
        from rvtheory._views.markdown import job_summary

        tests = [found for _, found in sorted(self.findings.items())]
        results = [from_data(data) for found in tests for data in found["results"]]
        complete = session.exitstatus != pytest.ExitCode.INTERRUPTED
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(job_summary(Results(results, seed=tests[0]["seed"], complete=complete)))
        except OSError as error:
            warning = pytest.PytestWarning(f"rvtheory: cannot write the job summary {path}: {error.strerror}")
            session.config.issue_config_time_warning(warning, stacklevel=1)
