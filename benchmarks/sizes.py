"""How much work each figure is measured on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    warm_up: int
    calls: int
    reviews: int
    starts: int
    calls_before_memory: int
    calls_for_growth: int
    stored_check_ins: int
    writers: int
    writes_each: int
    wakes: int
    idle_seconds: float
    hook_events: int
    lone_hook_events: int
    searches: int
    stored_findings: int
    few_reviews: int
    many_reviews: int
    many_agents: int
    commands: int
    agents: int


FULL = Sizes(
    warm_up=100,
    calls=1000,
    reviews=150,
    starts=11,
    calls_before_memory=1000,
    calls_for_growth=100_000,
    stored_check_ins=1_000_000,
    writers=16,
    writes_each=200,
    wakes=30,
    idle_seconds=10,
    hook_events=60,
    lone_hook_events=9,
    searches=200,
    stored_findings=100_000,
    few_reviews=100,
    many_reviews=100_000,
    many_agents=5000,
    commands=7,
    agents=200,
)
QUICK = Sizes(
    warm_up=10,
    calls=60,
    reviews=8,
    starts=1,
    calls_before_memory=50,
    calls_for_growth=300,
    stored_check_ins=2000,
    writers=2,
    writes_each=20,
    wakes=3,
    idle_seconds=1,
    hook_events=5,
    lone_hook_events=1,
    searches=10,
    stored_findings=300,
    few_reviews=10,
    many_reviews=200,
    many_agents=60,
    commands=1,
    agents=4,
)
