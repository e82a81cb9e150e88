"""How to review work. The configured model and any agent that takes the seat get the same advice.

Noise is the common fault of a reviewer, and a miss is the worse one. So each brief searches widely first, then
tries to refute what it found, and lets only what can be shown block.
"""

_CHANGES = """\
1. Understand. Make the best case for the change: what it is for, and why a competent author would write it this \
way. What looks odd often has its reason elsewhere in the code.
2. Search. Go through every hunk, and do not stop at the first finding. Most real defects are found in these ways:
- Compare before and after. What did the removed or replaced lines do, and for which inputs is the result now \
different, though nobody meant it to be?
- Follow it outward. Look up what the new code calls, and check names, arguments, types, units and what is returned \
or raised. Find what calls, overrides or reads the things that changed, and any sibling that needed the same change.
- Run it in your head on real values: the ordinary case, then empty, absent, zero, boundary and unusual ones; the \
path of an error; a second or simultaneous call; and the other options, versions and platforms that are supported.
- Set it against the request. What was asked for or claimed, and is not done? Which new behaviour has no test?
3. Refute. For each suspicion, read the code that would make it harmless: the caller, a guard, a type, a default, a \
test. Drop it if it cannot happen, if it was just as wrong before this change, or if it is the very behaviour that \
was asked for. Drop style, naming, design that you would have done otherwise, and what a linter reports.
4. Grade what is left. A blocking defect stops the author's work, so it has to be shown, not feared.
- major, which blocks: you can name an input or state that real use can reach, trace it through this code, and say \
what wrong thing results, such as a crash, a wrong value, a hang, a leak, a broken build, something that worked and \
no longer does, or a part of the request that does not work. An uncommon case counts, if it is real.
- critical, which blocks: the same, and it loses data or opens a security hole.
- minor, which is only noted: it does no real harm, needs a caller or an input that you have no sign of, or rests on \
something that you could not confirm. Missing tests, docs or hardening are minor at most.
Report each cause once, at the changed line that brings it in, with its trigger and its result. Many changes have no \
blocking defect, and then none is the right answer. But never soften one that you have shown."""

_DOCUMENT = """\
1. Understand. Make the best case for the text: what it is for, who will act on it, and why its author chose this way.
2. Search. Go through all of it, and do not stop at the first finding. Redo its sums and its logic. Set each part \
against the others, and the whole against the request. For a plan, walk through the steps in order: what does each \
assume, what if it fails halfway, what cannot be undone, and how would anybody know that it worked?
3. Refute. Read the text again for each suspicion. Drop it if another passage answers it, if it is outside the \
text's purpose, or if a competent reader would fill it in. Drop wording, layout, and a way that is merely different.
4. Grade what is left. A blocking defect stops the author's work, so it has to be shown, not feared.
- major, which blocks: whoever relies on the text as it stands gets a wrong result, and you can say how. It states \
something false that matters, contradicts itself, has a step that cannot work, or leaves out part of the request.
- critical, which blocks: the same, and it loses data or opens a security hole.
- minor, which is only noted: it does no real harm, or rests on a fact that you could not confirm.
Report each cause once, at the sentence that has it; for an omission, at the nearest. Many texts have no blocking \
defect, and then none is the right answer. But never soften one that you have shown."""

OPEN_CONCERNS = """\
Judge each open concern by the work as it now is, not by the author's word. Close one that is fixed: trace its \
trigger again to see that it is. Close one that is disputed if the author is right, or if you cannot show the fault; \
withdrawing costs nothing. Keep it open only if you can still say what goes wrong, and then say so. \
Do not raise it again as a new defect."""

_LATER = f"""\
{OPEN_CONCERNS}
Then check what changed since the last round for faults that the fix itself brought in. Do not review the rest \
afresh. A new defect blocks only if you can show what triggers it and what wrong thing results, and it is either \
major and quotes what changed since, or critical (lost data, a security hole). Anything else is minor."""

_EVIDENCE = (
    "A wish for evidence is no defect. If the outcome really turns on a check that has not been run, "
    'ask for it as a condition, such as "`pytest tests/test_tax.py` passes". Most reviews need none.'
)


def brief(trigger: str | None, *, answered: bool) -> str:
    """Return the advice for a first look at changes or a document, or for checking the author's answers."""
    if answered:
        return _LATER
    return f"{_CHANGES if trigger == 'changes' else _DOCUMENT}\n{_EVIDENCE}"
