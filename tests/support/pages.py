"""Using the browse page."""

from dataclasses import replace

import instrumentfs as ifs


def shown(page):
    return page.locator(".row .name").all_text_contents()


def label(page, text):
    page.keyboard.press("l")
    page.keyboard.type(f"{text}\n")


def unsure_of_categories():
    """The bundled model, with every loop or effect in doubt."""
    model = ifs.load_model()
    return replace(model, categoriser=model.categoriser._replace(min_confidence=2))
