import subprocess
import sys


def test_listing_the_commands_imports_nothing_that_runs_agents():
    script = (
        "import sys; from gitslop.cli import command; "
        "[command.load(name) for name in command.names()]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    tables = (f"agents.{name}" for name in ("providers", "reports", "faults", "grants", "opencode"))
    assert {name for name in loaded if name.startswith("gitslop.runner.")} == {
        f"gitslop.runner.{name}" for name in ("results", "agents", *tables)
    }
