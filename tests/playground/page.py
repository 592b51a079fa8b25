"""The playground's page, as a user handles it."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Page:
    def __init__(self, tab):
        self.tab = tab
        self.editor, self.raster = tab.get_by_label("Procedure"), tab.get_by_label("Raster")

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def settled(self):
        """Waits until what is shown answers the last change."""
        self.tab.wait_for_selector("#results[aria-busy=false]")
        return self

    def write(self, text):
        self.editor.fill(text)
        self.settled()

    def choose(self, label, value):
        self.tab.get_by_label(label, exact=True).select_option(value)
        self.settled()

    def button(self, name):
        return self.tab.get_by_role("button", name=name, exact=True)

    def download(self, button, folder):
        with self.tab.expect_download() as coming:
            self.button(button).click()
        coming.value.save_as(path := folder / coming.value.suggested_filename)
        return path

    def tab_to(self, selector, key="Tab"):
        for _ in range(80):
            self.tab.keyboard.press(key)
            if self.tab.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"the keyboard never reached {selector}")
