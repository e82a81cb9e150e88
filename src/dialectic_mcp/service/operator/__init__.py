"""The use cases of the operator: the person who watches the agents and can overrule them.

Start at `inbox.py`, which lists what needs a person. Each item carries a command that `commands.py`
writes, ready to paste. `deciding.py` is what most of those commands run: it decides reviews, and pauses
and resumes agents. `taking_the_seat.py` lets the operator argue as a reviewer, and `retiring.py` retires an agent.

The rest only read: `overview.py` for reviews and one agent, `roster.py` for the list of agents, `stats.py`
for the figures, `happenings.py` for `watch`, and `report_contents.py` for the HTML report. They return data,
mostly the models in `operator_views.py`, and leave the layout to `cli` and `web`.
"""
