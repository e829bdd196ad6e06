"""A reader who follows every link of one site, for the drill."""

import time
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urljoin

import httpx
from bs4 import BeautifulSoup


@dataclass
class Crawl:
    answers: dict[str, tuple[int, float]] = field(default_factory=dict)  # by URL: the last status, and the seconds
    waits: int = 0  # how often it was told to come back
    left: int = 0


def fetch(http: httpx.Client, url: str, crawl: Crawl) -> httpx.Response:
    """As a browser does, it comes back when a busy page asks for that, or when a kept connection has just closed."""
    began = time.monotonic()
    while True:
        try:
            response = http.get(url)
        except (httpx.ReadError, httpx.RemoteProtocolError):
            response = http.get(url)
        if "Refresh" not in response.headers or time.monotonic() - began > 300:
            break
        crawl.waits += 1
        time.sleep(int(response.headers["Refresh"]))
    crawl.answers[url] = response.status_code, time.monotonic() - began
    return response


def follow_links(site: str, start: str, cookies: dict[str, str], seconds: float) -> Crawl:
    crawl, waiting, deadline = Crawl(), deque([site + start]), time.monotonic() + seconds
    seen = set(waiting)
    with httpx.Client(cookies=cookies, headers={"Accept": "text/html"}, timeout=300, trust_env=False) as http:
        while waiting and time.monotonic() < deadline:
            response = fetch(http, url := waiting.popleft(), crawl)
            links = [response.headers["Location"]] if response.has_redirect_location else []
            if "text/html" in response.headers.get("Content-Type", ""):
                elements = BeautifulSoup(response.text, "lxml").select("a[href], [src]")
                links += [str(each.get("src") or each.get("href", "")) for each in elements]
            for link in links:
                target = urldefrag(urljoin(url, link)).url
                if target.startswith(f"{site}/") and target not in seen:
                    seen.add(target)
                    waiting.append(target)
    crawl.left = len(waiting)
    return crawl
