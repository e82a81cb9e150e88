"""The built-in rules, a file for each family.

Most rules are rows of a `FORMS` table: a `Rule`, and the commands that fall under it in the notation
of `gate/forms.py`. To cover another tool, add a row. Where a command's words are not enough, as with
paths, refspecs and SQL, the family has a function from a step and its place to the stakes.
`gate/builtin.py` lists the tables and the functions.
"""
