"""How a stage gives up on a text, and the reasons that more than one file gives."""


class Unreadable(Exception):
    """The text is no measured condition. The message says why, and never quotes the text."""


BAD_SHAPE = "Its parts do not fit together as a quantity, a bound and a window."
TOO_LARGE = "A number is too large to read."
NOT_A_LEVEL = "It gives a change or a permission, where a level to stay above or below is needed."
UNCLEAR_SIDE = "It does not say plainly on which side of a value the quantity must be."
UNCLEAR_NEGATION = "It is not clear what a negation or an alternative applies to."
UNCLEAR_MODE = (
    "It is not clear whether the bound must be reached by the end of the window or held all through it."
)
NARROWED = "Part of it may narrow a prohibition, or make an exception to it."
