"""A real repository, and the calls that the sides of a review of work make."""

import subprocess

from tests.world import fresh

TAX = "".join(f"{line}\n" for line in (
    "RATE = 20", "", "", "def tax(cents):", "    return cents * RATE // 100", "", "",
    "def gross(cents):", "    return cents + tax(cents)",
))  # fmt: skip
BUGGY = TAX.replace("cents * RATE // 100", "round(cents * RATE / 10)")
MENDED = TAX.replace("cents * RATE // 100", "round(cents * RATE / 100)")
DEFECT = {"path": "tax.py", "quote": "round(cents * RATE / 10)", "text": "The tax is ten times too high"}


class Project:
    def __init__(self, folder, files=None):
        """With no `files`, it has no commit."""
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q", "-b", "main")
        if files:
            self.write(files)
            self.commit()

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", "-C", self.folder, *who, *arguments], check=True, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        """Write each file, or with None delete it."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "A step")

    def publish(self):
        """Give it a remote beside it, which has all that is committed."""
        self.git("init", "-q", "--bare", "../remote.git")
        self.git("remote", "add", "origin", "../remote.git")
        self.git("push", "-qu", "origin", "main")


def ask(author, **subject):
    return author.request_dialectic_review(reasoning="Round the tax to the nearest cent", **subject)


def find(reviewer, key, *defects, **more):
    reviewer.get_session(session_id=key)
    reasoning = fresh("I traced both callers with an odd amount")
    return reviewer.submit_antithesis(session_id=key, reasoning=reasoning, defects=list(defects), **more)


def answer(author, key, how="fixed", **more):
    """Answer every open concern alike."""
    concerns = [each["id"] for each in author.get_session(session_id=key)["concerns"] if each["open"]]
    answers = [{"concern": each, "answer": how, "note": "See the divisor"} for each in concerns]
    return author.submit_synthesis(
        session_id=key, reasoning="My answers", agrees=True, answers=answers, **more
    )


def judge(reviewer, key, *defects, agrees=True, **more):
    reviewer.get_session(session_id=key)
    reasoning = fresh("I computed the tax on 105 cents")
    return reviewer.submit_synthesis(
        session_id=key, reasoning=reasoning, agrees=agrees, defects=list(defects), **more
    )


def fates(reply):
    return [each["fate"] for each in reply["concerns"]]
