"""The views of `service.views` as HTML: the report, and in `console/` the live pages.

A report is one file with no script and nothing to fetch. `report.py`, the place to start, renders it through
the Jinja files in `templates/`, escaping every value and putting the style sheet inline. `charts.py` works out
where each dot, limit and pause goes, so that the templates only draw. The macros take no inline script or
style, so a page under a strict content policy can use them.
"""
