from datetime import timedelta

import lxml.html
from django.utils import timezone

from tests.site.cast import change, make_challenge, scored


def titles(client):
    page = lxml.html.fromstring(client.get("/").text)
    return [
        [link.text_content() for link in part.xpath(".//h2/a | .//h3/a")]
        for part in page.xpath("//div[@class='featured'] | //main/ul")
    ]


def test_open_challenges_come_first_and_then_the_newest(challenge, phase, organizer, client, visit):
    for slug in ("old", "soon", "sooner", "soonest"):
        make_challenge(slug, organizer)
    make_challenge("secret", organizer, is_draft=True)
    assert titles(client) == [["Cup", "Soonest", "Sooner"], ["Soon", "Old"]]
    change(phase, closes_at=timezone.now() - timedelta(days=1))
    assert titles(visit(organizer)) == [["Soonest", "Sooner", "Soon"], ["Old", "Secret"], ["Cup"]]


def test_only_challenge_is_featured_with_its_places_even_after_its_end(challenge, phase, owner, rival, client):
    scored(owner, phase, "ABCA")
    scored(rival, phase, "ABCD")
    change(phase, closes_at=timezone.now())
    change(challenge, title="<Cup> (2027)")
    assert titles(client) == [["<Cup> (2027)"]]
    page = lxml.html.fromstring(client.get("/").text)
    assert [row.text_content() for row in page.xpath("//main//ol/li")] == [
        "1 Team rival 100.00%",
        "2 Team owner 75.00%",
    ]
    assert "1 task · 2 teams" in page.text_content()
