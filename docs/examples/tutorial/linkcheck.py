# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists the broken links of web pages: linkcheck.py URL..."""

import asyncio
import string
import sys
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import quote, urldefrag, urljoin, urlsplit
from urllib.request import urlopen

import gi_mediator as Mediator

MAX_BYTES = 1_000_000

dispatcher = Mediator.Dispatcher()


@dataclass
class Fetch(Mediator.Request[bytes]):
    url: str


@dispatcher.handler(Fetch, thread_pool=True)
def fetch(request, call):
    with urlopen(request.url, timeout=call.get_remaining_ms() / 1000) as response:
        body = response.read(MAX_BYTES)
        if len(body) < MAX_BYTES and response.length:
            raise ConnectionError("The page was cut short")
        return body


dispatcher.add_behavior(Fetch, Mediator.Resilient(Mediator.Cache(ttl_ms=60_000, max_entries=100)))
dispatcher.add_behavior(Fetch, Mediator.Resilient.standard("web", breaker={"partition": "key"}))


@dataclass
class BrokenLink:
    page: str
    url: str
    error: Exception


@dispatcher.subscriber(BrokenLink)
def report(link):
    print(f"{link.page}: {link.url}: {link.error}")


class Links(HTMLParser):
    def __init__(self, page, html):
        super().__init__()
        self.page, self.urls = page, set()
        self.feed(html.decode(errors="replace"))

    def handle_starttag(self, tag, attributes):
        url = urldefrag(urljoin(self.page, dict(attributes).get("href") or "")).url
        if tag == "a" and urlsplit(url).scheme in ("http", "https"):
            parts = urlsplit(url)
            path, query = (quote(part, safe=string.punctuation) for part in parts[2:4])
            self.urls.add(parts._replace(path=path, query=query).geturl())


async def get(url):
    return await dispatcher.send_async(Fetch(url), key=urlsplit(url).netloc)


async def check_link(page, url):
    try:
        await get(url)
    except Exception as error:
        await dispatcher.publish_async(BrokenLink(page, url, error))


async def check_page(page):
    try:
        links = Links(page, await get(page))
    except Exception as error:
        await dispatcher.publish_async(BrokenLink(page, page, error))
    else:
        await asyncio.gather(*(check_link(page, url) for url in links.urls))


async def main(pages):
    async with dispatcher:
        await asyncio.gather(*map(check_page, pages))


asyncio.run(main(sys.argv[1:]))
