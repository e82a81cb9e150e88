"""The use cases of shared knowledge: recording findings, disputing them and searching them.

Start at `sharing.py`, which records a finding. If that conflicts with its author's earlier one, it
replaces it. If it conflicts with another agent's established one, it opens or joins a review.
`disputes.py` keeps the findings in step with such reviews as they open and end. `searching.py` finds
findings and precedents, and `finding_views.py` shapes them for a reply.

The rules are in `knowledge`. These files load what the rules need, and log what they change.
"""
