"""Using the browse page."""


def shown(page):
    return page.locator(".row .name").all_text_contents()


def label(page, text):
    page.keyboard.press("l")
    page.keyboard.type(f"{text}\n")
