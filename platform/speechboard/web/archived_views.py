"""Which views of a board an archive holds, and how its reader gets to them without a form."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode, urlsplit

from bs4 import BeautifulSoup

from speechboard.results.boards.view import ALL_METRICS, WHERE


def with_one_choice(url: str, page_url: str) -> str | None:
    """Returns where a link leads in the archive, or None if nowhere.

    A page has one slice, one declared value or one order, since all their combinations would be thousands of files.
    So a slice or a value takes the place of the page's choice, and a page that has either has no other orders.
    """
    parts = urlsplit(url)
    query, on_page = parse_qsl(parts.query), parse_qsl(urlsplit(page_url).query)
    choices = [each for each in query if _is_choice(*each)]
    kept, added = [each for each in choices if each in on_page], [each for each in choices if each not in on_page]
    if not (kept and added):
        return url
    if all(name == "sort" for name, _value in added):
        return None
    return parts._replace(query=urlencode([each for each in query if each not in kept])).geturl()


def has_chart(query: Iterable[tuple[str, str]], extension: str) -> bool:
    """Drawing takes most of an archive's time, so a slice or a declared value has its charts in one format."""
    return extension == "pdf" or not any(_is_choice(*each) for each in query)


def _is_choice(name: str, value: str) -> bool:
    return name == "sort" or name.startswith(WHERE) or (name == "slice" and value != ALL_METRICS)


def filters_as_links(page: BeautifulSoup) -> None:
    """Puts a row of links before the form of filters, for each of its lists."""
    for form in page.find_all("form", class_="filters"):
        kept = [(str(each["name"]), str(each["value"])) for each in form.find_all("input", type="hidden")]
        for label in form.find_all("label"):
            if not label.select_one("select option + option"):
                continue
            title, name = next(label.stripped_strings), str(label.select("select")[0]["name"])
            links = page.new_tag("nav", attrs={"class": "pills", "aria-label": title})
            links.append(page.new_tag("span", attrs={"class": "muted"}, string=title))
            options = label.find_all("option")
            chosen = label.find("option", selected=True) or options[0]
            for option in options:
                target = urlsplit(str(form["action"]))._replace(query=urlencode([*kept, (name, option["value"])]))
                current = {"aria-current": "page"} if option is chosen else {}
                links.append(page.new_tag("a", attrs={"href": target.geturl(), **current}, string=option.text))
            form.insert_before(links)
