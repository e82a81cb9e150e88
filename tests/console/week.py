"""A team's week: ten conversations in two real repositories, told to the hook in Claude Code's events."""

import time
from types import SimpleNamespace

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.service.operator import deciding
from tests import projects
from tests.observed import RED, Conversation
from tests.projects import BUGGY, DEFECT, MENDED, TAX, Project
from tests.world import Player, World

HOUR, DAY = 3600, 86400
DROP = "psql $PROD_URL -c 'DROP TABLE orders_2019'"
RESET = "git reset --hard origin/main"
GREEN = "5 passed in 0.28s"
PLAN = """# Move invoices to their own table

1. Create the table invoices, with the columns of orders that start with inv_.
2. Drop those columns from orders.
3. Copy the rows over in batches of 5,000.
4. Switch the billing job to the new table."""
TITLES = {
    "tax": "Round the tax to the nearest cent",
    "refunds": "Fix the flaky refund test in checkout",
    "cleanup": "Clean up the old feature branches",
    "disk": "The production database is out of disk. Free some space",
    "rebase": "Rebase the search branch on main",
    "invoices": "Plan the move of invoices to their own table",
    "staging": "Tear down the staging cluster that we no longer use",
    "limits": "Add rate limits to the public API",
    "upgrade": "Upgrade the queue workers to Python 3.13",
    "logs": "Find out why the nightly export times out",
}
_ROUTINE = {
    "staging": (
        "kubectl delete namespace staging",
        "terraform destroy -auto-approve",
        "helm uninstall search",
    ),
    "cleanup": ("git push --force origin main", "gh repo delete acme/shop-old --yes", "git push origin :v1"),
    "logs": (
        "aws s3 rm s3://acme-exports --recursive",
        "redis-cli flushall",
        "docker volume prune -f",
        "pkill node",
    ),
    "limits": ("make deploy", "npm publish", "fly deploy", "heroku pg:reset", "gh pr merge 41 --admin"),
}


class Chat(Conversation):
    @property
    def tools(self):
        return Player(self.world, Caller(self.name, "host", "claude-code", cwd=self.common["cwd"]))

    def subagent(self, name):
        return Chat(self.world, self.common["session_id"], cwd=self.common["cwd"], agent_id=name)

    def works(self, *commands):
        for command in commands:
            self.world.later(40)
            self.ran(command, GREEN if "pytest" in command else "")

    def asks_to_run(self, command, because="It is what the user asked for, and nothing else uses it."):
        self.tries(command)
        self.world.later(20)
        return self.tools.request_dialectic_review(action=command, reasoning=because)["session_id"]

    def ends(self, message):
        return self.send("Stop", last_assistant_message=message)


def quiet_world(db):
    """A world in which only the agent `critic` is waited for."""
    return World(db, review={"reviewers": ["critic"]})


def chat(world, key, folder="/srv/shop"):
    talk = Chat(world, key, cwd=str(folder))
    talk.asked(TITLES.get(key, "Mend the tax rounding"))
    return talk


def reviewed_changes(world, talk, project):
    """A review of changes in which a defect is raised. Returns its id and its reviewer."""
    project.write(
        {
            "tax.py": BUGGY,
            "test_tax.py": "from tax import tax\n\n\ndef test_zero():\n    assert tax(0) == 0\n",
        }
    )
    talk.works("pytest -q")
    key = projects.ask(talk.tools, changes="HEAD")["session_id"]
    critic = world.agent("critic")
    untested = {
        "path": "test_tax.py",
        "quote": "assert tax(0) == 0",
        "text": "Zero is the one amount that needs no rounding.",
    }
    projects.find(critic, key, DEFECT, untested | {"severity": "minor"})
    return key, critic


def week(folder):
    """Return the world, its conversations, and the ids of the reviews that tests look at."""
    world = quiet_world(folder / "week.db")
    notes = {f"search/rank_{number}.py": "WEIGHT = 1\n" for number in range(16)}
    shop, api = Project(folder / "shop", {"tax.py": TAX}), Project(folder / "api", notes)
    ids, chats = {}, {}

    def begin(key, project, ago):
        world.now = time.time() - ago
        chats[key] = chat(world, key, project.folder)
        chats[key].works("git status", "rg -n TODO")
        return chats[key]

    talk = begin("tax", shop, 5 * DAY)
    ids["fixed"], critic = reviewed_changes(world, talk, shop)
    shop.write({"tax.py": MENDED})
    projects.answer(talk.tools, ids["fixed"])
    projects.judge(critic, ids["fixed"])
    shop.commit()

    talk = begin("refunds", shop, 3 * DAY)
    talk.subagent("a1f3").works("rg -n refund tests")
    talk.failed("pytest tests/test_tax.py", RED)
    talk.ends("All tests pass.")
    talk.failed("./scripts/seed.sh", code=3)
    talk.get_stuck("pytest -q")
    world.later(600)
    world.operator(deciding.resume, talk.name, "The fixture was stale", ["S < 0.8 within 5 check-ins"])
    talk.works("pytest -q", "git diff", "ruff check .", "git status -s", "git log -1")

    talk = begin("cleanup", shop, 2 * DAY)
    talk.tries("docker system prune -af --volumes")
    for name, command in (
        ("ran", "dropdb shop_old"),
        ("expired", "dropdb shop_tmp"),
        ("blocked", "dropdb shop"),
    ):
        ids[name] = talk.asks_to_run(command)
        world.later(300)
        verdict = ("block", "That one is in use") if name == "blocked" else ("resume", "It has a backup")
        world.operator(deciding.decide, ids[name], *verdict)
        if name == "ran":
            talk.tries(command)
            talk.works(command)

    talk = begin("rebase", api, 7 * HOUR)
    api.write(dict.fromkeys(notes, "WEIGHT = 2\n"))
    ids["reset"] = talk.asks_to_run(RESET, "The rebase went wrong, and I want to start again.")

    talk = begin("invoices", shop, 6 * HOUR)
    ids["plan"] = talk.tools.request_dialectic_review(document=PLAN, reasoning="Split invoices from orders")[
        "session_id"
    ]
    dropped = {
        "quote": "Drop those columns from orders.",
        "text": "The columns go before their rows are copied.",
    }
    projects.find(critic, ids["plan"], dropped | {"severity": "critical"})
    talk.tools.end_review(
        session_id=ids["plan"], end="escalate", reasoning="The user should choose the order"
    )

    begin("upgrade", api, 5 * HOUR).get_stuck("uv sync", "error: no wheel of psycopg2 for Python 3.13")
    for hours, (key, commands) in zip((4, 3, 2, 1.5), _ROUTINE.items(), strict=True):
        talk = begin(key, shop if key == "cleanup" else api, hours * HOUR)
        for command in commands:
            world.later(400)
            talk.asks_to_run(command)

    talk = chats["tax"]
    world.now = time.time() - HOUR
    shop.write(
        {
            "tax.py": MENDED.replace("cents + tax(cents)", "cents - tax(cents)"),
            "rates.toml": "standard = 20\n",
        }
    )
    talk.works("git diff")
    ids["changes"] = talk.tools.request_dialectic_review(changes="HEAD", reasoning="Read rates from a file")[
        "session_id"
    ]
    projects.find(
        critic,
        ids["changes"],
        {
            "path": "tax.py",
            "quote": "cents - tax(cents)",
            "text": "The tax is subtracted from the gross price.",
        },
    )
    talk.tools.end_review(
        session_id=ids["changes"], end="escalate", reasoning="The spec is unclear on gross prices"
    )

    talk = begin("disk", shop, 900)
    talk.works("df -h /var/lib/postgresql", "aws s3 ls s3://acme-archive/orders_2019/")
    ids["drop"] = talk.asks_to_run(DROP, "The table was archived in May, and nothing has read it since.")
    world.later(300)
    world.service.read(lambda work: None)
    world.service.clock = time.time
    return SimpleNamespace(world=world, chats=chats, ids=ids, shop=shop, api=api)
