"""What the tests in a browser share."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 800}


def button(place, name):
    return place.get_by_role("button", name=name)


def unfold(card):
    if card.locator(".fold").get_attribute("open") is None:
        card.locator(".fold > summary").click()
    return card
