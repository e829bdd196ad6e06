"""A page of the site that stays open in a tab, and sends its forms as a browser would."""

import lxml.html


class Tab:
    def __init__(self, client, url):
        self.client = client
        self._show(client.get(url, follow=True))

    def press(self, label, typed=None, *, place=0):
        """`place` chooses among buttons with the same label. The tab then shows the answer."""
        button = self.page.xpath("//main//button[normalize-space()=$label]", label=label)[place]
        (form,) = button.xpath("ancestor::form")
        values = {button.get("name"): [button.get("value", "")]} if button.get("name") else {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value.removeprefix("\n"))
        for name in form.xpath(".//input[@type='hidden' or @type='text'][not(@value)]/@name"):
            values[name] = [""]  # lxml leaves these out.
        self._show(self.client.post(form.get("action") or self.url, values | (typed or {}), follow=True))
        return self

    def _show(self, response):
        assert response.status_code == 200
        self.url, self.html = response.request["PATH_INFO"], response.text
        self.page = lxml.html.fromstring(self.html)
        self.text = self.page.text_content()
