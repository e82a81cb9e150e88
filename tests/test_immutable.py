"""Values that are compared by their fields."""

from dataclasses import field, replace

from dialectic_mcp.rules.immutable import immutable


@immutable
class Place:
    name: str
    version: int = field(default=0, compare=False)
    password: str = field(default="", repr=False)


@immutable
class Town(Place):
    pass


def test_values_are_equal_by_their_class_and_compared_fields():
    assert {Place("a", 1), Place("a", 2)} == {Place("a")}
    assert replace(Place("a"), name="b") != Place("a")
    assert Town("a") != Place("a") != ("a", 0, "")


def test_a_hidden_field_is_not_written():
    assert repr(Town("a", password="hunter2")) == "Town(name='a', version=0)"
