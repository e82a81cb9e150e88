"""`dialectic replay`: the pause policy on recorded runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Json, console, plain, print_json
from dialectic_mcp.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.eisv.state import Thresholds
    from dialectic_mcp.replay.figures import Share
    from dialectic_mcp.replay.runs import Replayed

File = Annotated[Path, typer.Argument(metavar="FILE", help="Recorded runs, one JSON object a line.")]

_GRADE = {True: "succeeded", False: "failed", None: "not graded"}
_NOTES = """\
Only pauses before a run's last step count. A false pause is one of a good run:
a run that succeeded. Brackets hold 95% Wilson intervals. The baseline pauses
at the third identical failure anywhere in a run."""


def replay(file: File, json: Json = False, config: Config = None) -> None:
    """Try the pause policy on recorded runs, beside a baseline rule.

    Each line of FILE is a run, such as:

    {"run": "a", "success": true, "steps": [{"kind": "test", "action": "make", "result": "", "ok": true}]}

    Example: dialectic replay runs.jsonl --config stricter.toml
    """
    from dialectic_mcp.settings import load_settings

    runs = _replay_file(file, load_settings(config=config).estimator)
    if json:
        print_json([{"run": run.run, "paused_at": run.paused_at} for run in runs])
    elif runs:
        _show_pauses(runs)
        _show_figures(runs)
    else:
        print("The file holds no runs.")


def _replay_file(file: Path, thresholds: "Thresholds") -> list["Replayed"]:
    from dialectic_mcp.replay import runs

    try:
        with file.open("rb") as lines:
            return [runs.replay(run, thresholds) for run in runs.read_runs(lines)]
    except OSError as error:
        code = "not_found" if isinstance(error, FileNotFoundError) else "invalid_argument"
        raise Refusal(code, f"{file}: {error.strerror}. Name a file of recorded runs.") from None
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{file}, {refusal.message}") from None


def _show_pauses(runs: list["Replayed"]) -> None:
    listed = [run for run in runs if run.paused_at or run.baseline_at]
    for run in listed:
        policy = f"paused at {run.paused_at} ({run.cause.kind})" if run.cause else "not paused"
        baseline = f"at {run.baseline_at}" if run.baseline_at else "never"
        name = plain(run.run).replace("\n", "\\n")
        print(f"{name}: {run.length} steps, {_GRADE[run.success]}, {policy}, baseline {baseline}")
    if listed:
        print()


def _show_figures(runs: list["Replayed"]) -> None:
    from rich.table import Table

    from dialectic_mcp.replay.figures import figures

    table = Table("", "Policy", "Baseline", box=None, pad_edge=False)
    for figure in figures(runs):
        table.add_row(figure.name, _cell(figure.policy), _cell(figure.baseline))
    print(f"Runs: {len(runs):,}. Steps: {sum(run.length for run in runs):,}.\n")
    console().print(table)
    print(f"\n{_NOTES}")


def _cell(share: "Share | None") -> str:
    if share is None:
        return "-"
    interval = f"[{100 * share.low:.1f}, {100 * share.high:.1f}]"
    return f"{share.count}/{share.total} {share.count / share.total:.1%} {interval}"
