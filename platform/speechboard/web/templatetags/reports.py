from django import template
from django.core.paginator import Page

register = template.Library()


@register.simple_tag(takes_context=True)
def page_links(context: template.Context, page: Page, parameter: str) -> list[tuple[int | str, str]]:
    """Returns page numbers with their queries, which keep the pages of other lists. A gap has no query."""
    query, links = context["request"].GET.copy(), []
    for number in page.paginator.get_elided_page_range(page.number, on_each_side=2, on_ends=1):
        query[parameter] = str(number)
        links.append((number, query.urlencode() if isinstance(number, int) else ""))
    return links
