"""Serve whyboard on loopback and drive it in Chromium. The benchmarks use this too."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = int(os.environ.get("WHYBOARD_TEST_PATIENCE", 120_000))  # ms; a first use compiles
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Outside requests are blocked here, as blocking them by Playwright's routes would turn the browser's cache off.
QUIET += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

# The plot that draws a named data source, or is itself so named.
FIND_PLOT = """name => {
    const draws = model => model.name == name || model.renderers?.some(r => r.data_source?.name == name)
    const views = [...Bokeh.index.all_views()].filter(view => view.frame && draws(view.model))
    return views.find(view => view.el.offsetParent !== null) ?? views[0]
}"""

expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(*arguments, command=(sys.executable, "-m", "whyboard"), warm=False, **options):
    """Run `whyboard serve` and give its address. A traceback in its log fails the test."""
    with tempfile.TemporaryFile("w+") as log:
        line = [*command, "serve", "--port", "0", *map(str, arguments)] + ["--no-warm"] * (not warm)
        server = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=log, text=True, **options)
        try:
            address = re.search(r"http://\S+", server.stdout.readline())
            if address:
                yield address[0]
        finally:
            server.terminate()
            server.wait()
            server.stdout.close()
            log.seek(0)
            printed = log.read()
            print(printed, end="", file=sys.stderr)
        assert address, printed
        assert "Traceback" not in printed, printed


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


@contextmanager
def visiting(browser, address, width=1440, height=900):
    """A page in a context of its own. An outside request fails the test, as a script error does."""
    context = browser.new_context(viewport={"width": width, "height": height})
    context.set_default_timeout(PATIENCE)
    faults = []

    def outside(url):
        return urlsplit(url).scheme.startswith("http") and urlsplit(url).hostname != "127.0.0.1"

    context.on("request", lambda request: outside(request.url) and faults.append(request.url))
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.stack[:400]))
    try:
        page.goto(address)
        yield page
    finally:
        context.close()
    assert not faults, "\n".join(sorted(set(faults)))


def data(page, name, unlike=None):
    """The columns of a named data source, once it has any rows, and columns unlike those given."""
    script = """([name, unlike]) => {
        const models = [...(window.Bokeh?.documents ?? [])].flatMap(document => [...document.all_models])
        const source = models.find(m => !m.properties.name.is_unset && m.name == name && m.get_length?.())
        const plain = value => typeof value == "object" && value?.length != null ? Array.from(value, plain) : value
        const columns = source && Object.fromEntries(source.columns().map(key => [key, plain(source.get(key))]))
        const stale = ([key, old]) => JSON.stringify(columns[key]) == JSON.stringify(old)
        return columns && !Object.entries(unlike).some(stale) && columns
    }"""
    return page.wait_for_function(script, arg=[name, unlike or {}], polling=50).json_value()


def on_screen(page, name, x, y):
    """Where a point in a plot's data coordinates is on the page, after scrolling it into sight."""
    script = f"""([name, x, y]) => {{
        const view = ({FIND_PLOT})(name)
        if (!view?.has_finished()) return null
        view.el.scrollIntoView({{block: "nearest"}})
        const box = view.canvas_view.el.getBoundingClientRect()
        return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
    }}"""
    return page.wait_for_function(script, arg=[name, x, y]).json_value()


def drag(page, name, start, end):
    start, end = on_screen(page, name, *start), on_screen(page, name, *end)
    # On a busy machine the button may rest for 300 ms, which Bokeh would take for a long press.
    page.evaluate("Bokeh.require('core/ui_gestures').UIGestures.press_threshold = 60000")
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def node_on_screen(page, node):
    nodes = data(page, "graph_nodes")
    place = nodes["name"].index(node)
    return on_screen(page, "graph_nodes", nodes["x"][place], nodes["y"][place])


def edge_on_screen(page, source, target):
    edges = data(page, "graph_edges")
    place = list(zip(edges["source"], edges["target"])).index((source, target))
    xs, ys = edges["xs"][place], edges["ys"][place]
    return on_screen(page, "graph_edges", xs[len(xs) // 2], ys[len(ys) // 2])


def choose(page, label, option):
    """Pick from the drop-down with this label."""
    field = page.locator(".MuiFormControl-root:visible").filter(
        has=page.locator("label").get_by_text(label, exact=True)
    )
    field.first.get_by_role("combobox").click()
    page.locator(".MuiMenuItem-root:visible").get_by_text(option, exact=True).click()
    expect(page.locator(".MuiMenuItem-root:visible")).to_have_count(0)


def type_into(page, label, text):
    field = page.locator(".MuiFormControl-root:visible").filter(
        has=page.locator("label").get_by_text(label, exact=True)
    )
    field.first.locator("input").fill(text)
    field.first.locator("input").press("Enter")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).locator("visible=true").first.click()


def open_tab(page, label):
    page.get_by_role("tab", name=label, exact=True).click()


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def switch_theme(page):
    page.get_by_label("Toggle theme").click()
