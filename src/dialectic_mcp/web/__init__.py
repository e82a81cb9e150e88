"""The HTML report: one file with no script and nothing to fetch.

`service.operator.report_contents` gathers what to show. `report.py`, the place to start, renders that
through the Jinja files in `templates/`, escaping every value and putting the style sheet inline.
`charts.py` works out where each dot, limit and pause goes, so that the templates only draw.
The macros take no inline script or style, so a page under a strict content policy can use them.
"""
