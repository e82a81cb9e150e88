"""One turn of the model, from the claim to the move or the failure."""

import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Concatenate, ParamSpec, TypeVar

import anyio
import anyio.to_thread

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.reviewers import calls, command, endpoint, prompt, work_prompt
from dialectic_mcp.reviewers.answer import ModelAnswer, moves_of, read_answer, without_narration
from dialectic_mcp.reviewers.calls import ModelFailure, ModelOutput, ModelPrompt
from dialectic_mcp.reviewers.clis import running
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.moves import Ending
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import model_turns, weighing
from dialectic_mcp.service.reviews.model_turns import ModelTurn, MovesRefused, ReviewerMove
from dialectic_mcp.service.work import Work
from dialectic_mcp.worktree import tree_copy

P = ParamSpec("P")
R = TypeVar("R")

LEASE_SECONDS = 6.0
HEARTBEAT_SECONDS = 1.5
LONGEST_NAME = 200
LONGEST_DETAIL = 2_000


class ModelReviewer:
    """Plays the configured model's turns, holding a lease on each so that only one process calls it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = settings = service.settings.reviewer
        self._name = settings.name or ""
        self._hide = partial(calls.without_key, settings)

    async def take_turn(self, review_id: str) -> None:
        """Claim the model's move in a review, ask the model, and record its moves or its failure.

        Do nothing if another process has the move. If cancelled, leave the move to the next.
        Raise `Locked` rather than wait for the review's rows.
        """
        turn = await anyio.to_thread.run_sync(self._claim, review_id)
        if turn is None:
            return
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_lease, turn, tasks.cancel_scope)
                await self._play_or_fail(turn)
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True), suppress(Refusal):
                await self._write(model_turns.give_up, turn)

    def _claim(self, review_id: str) -> ModelTurn | None:
        with self._service.database.skipping_locks():
            weighing.look_again(self._service, review_id)
            return self._service.write(model_turns.claim, review_id, LEASE_SECONDS)

    async def _keep_lease(self, turn: ModelTurn, call: anyio.CancelScope) -> None:
        """Renew the lease while the model thinks, and cancel the call once its answer is not wanted."""
        while True:
            await anyio.sleep(HEARTBEAT_SECONDS)
            with suppress(Refusal):
                if not await self._write(model_turns.keep, turn, LEASE_SECONDS):
                    call.cancel()

    async def _play_or_fail(self, turn: ModelTurn) -> None:
        try:
            await self.play(turn)
        except ModelFailure as failure:
            await self._fail(turn, failure)
        except Exception:
            cause = "The server failed. See its log."
            await self._fail(turn, ModelFailure("internal_error", cause, traceback.format_exc()))

    async def _fail(self, turn: ModelTurn, failure: ModelFailure) -> None:
        detail = self._hide(failure.detail)[-LONGEST_DETAIL:]
        logger().warning("reviewer_failed", session_id=turn.review_id, failure=str(failure), detail=detail)
        await self._insist(model_turns.fail, turn, self._name, str(failure))

    async def play(self, turn: ModelTurn) -> ModelAnswer:
        """Ask the model, play its answer and return it, or raise `ModelFailure`.

        A refused answer gets one chance of repair.
        """
        settings, work = self._settings, turn.work
        if work is None:
            return await self._converse(turn, prompt.ask(turn), settings.timeout)
        async with _copy_of(work) if settings.cli and work.root else nullcontext() as tree:
            question = work_prompt.ask(turn, tree, settings.longest_prompt)
            return await self._converse(turn, question, settings.work_timeout)

    async def _converse(self, turn: ModelTurn, question: ModelPrompt, seconds: float) -> ModelAnswer:
        for repaired in (False, True):
            said = await self._ask(question, seconds)
            answer = read_answer(without_narration(said.text) if question.tree else said.text, self._hide)
            served_by = printable(self._hide(said.served_by or ""), "")[:LONGEST_NAME]
            try:
                moves = moves_of(answer, turn, repaired=repaired)
                if turn.work:
                    moves = await anyio.to_thread.run_sync(_with_unchanged_texts, moves, turn.work)
                await self._insist(model_turns.play, turn, moves, self._name, served_by)
            except MovesRefused as refused:
                refusal = refused.refusal
                question = prompt.ask_again(question, answer, refusal)
            else:
                return answer
        raise ModelFailure(
            "refused_answer", f"The answer was refused again after a chance to repair it. {refusal}"
        )

    async def _ask(self, question: ModelPrompt, seconds: float) -> ModelOutput:
        settings = self._settings
        key = calls.api_key(settings)
        with anyio.move_on_after(seconds):
            if settings.command and settings.cli:
                return await running.call(settings.cli, settings.command, settings.model, question)
            if settings.command:
                return await command.call(command.Launch(settings.command), question)
            return await endpoint.call(settings, key, question)
        raise ModelFailure("timeout", f"The model gave no answer in {seconds:g} seconds.")

    async def _insist(
        self, use_case: Callable[Concatenate[Work, P], None], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Retry a write until the database takes it.

        Trouble there is no failure of the model, and no reason to call it again.
        """
        while True:
            with suppress(Refusal):
                return await self._write(use_case, *args, **kwargs)
            await anyio.sleep(HEARTBEAT_SECONDS)

    async def _write(
        self, use_case: Callable[Concatenate[Work, P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        return await anyio.to_thread.run_sync(lambda: self._service.write(use_case, *args, **kwargs))


def _with_unchanged_texts(moves: list[ReviewerMove], work: Frozen) -> list[ReviewerMove]:
    return [
        each if isinstance(each, Ending) else tree_copy.with_unchanged_texts(each, work) for each in moves
    ]


@asynccontextmanager
async def _copy_of(work: Frozen) -> AsyncIterator[tree_copy.TreeCopy]:
    """Keep a copy of the frozen tree during the block. A large one takes seconds to write and to remove."""
    folder = TemporaryDirectory(prefix="dialectic-tree-", ignore_cleanup_errors=True)
    try:
        yield await anyio.to_thread.run_sync(tree_copy.write, work, Path(folder.name).resolve())
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(folder.cleanup)
