"""Where notifications arrive in tests, and a notifier that is driven one look at a time."""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dialectic_mcp.notify.notifier import Notifier
from dialectic_mcp.notify.targets import targets
from tests.world import fresh

SECRET = "made-up-topic-7391"


class Desk:
    """A command that keeps each item and text that it is given. It fails while `broken` exists."""

    def __init__(self, folder):
        self.folder, self.broken = folder, folder / "broken"
        script = (
            f"cd {shlex.quote(str(folder))}; echo >> tries; test -e broken && exit 3; cat >> items; "
            'printf "%s\\n%s\\0" "$DIALECTIC_NOTIFY_TITLE" "$DIALECTIC_NOTIFY_TEXT" >> texts'
        )
        self.command = ["sh", "-c", script]

    def read(self, name):
        file = self.folder / name
        return file.read_text() if file.exists() else ""

    @property
    def items(self):
        return [json.loads(line) for line in self.read("items").splitlines()]

    @property
    def needs(self):
        return [each["need"] for each in self.items]

    @property
    def texts(self):
        return self.read("texts").split("\0")[:-1]

    @property
    def tries(self):
        return len(self.read("tries"))


class Webhook(ThreadingHTTPServer):
    """A service on loopback that keeps the JSON of each POST, and answers with `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Keep)
        self.posts, self.status = [], 200
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Keep(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Announcer:
    """One process's notifier, on the world's clock. Calling it looks once and waits for the deliveries."""

    def __init__(self, world):
        settings = world.service.settings
        self.notifier = Notifier(settings, lambda: world.service, world.now)
        self.targets = targets(settings.notify)

    def look(self):
        self.notifier.look(self.targets)

    def wait(self):
        for thread in threading.enumerate():
            if thread.name == "dialectic-notify-courier":
                thread.join(60)

    def __call__(self):
        self.look()
        self.wait()


def escalate(agent, **request):
    """Have an agent ask for a person, and return the review's id."""
    session_id = agent.request_dialectic_review(
        **{"issue_description": fresh("Which index to keep"), **request}
    )["session_id"]
    agent.end_review(session_id=session_id, end="escalate", reasoning=fresh("A person should choose"))
    return session_id
