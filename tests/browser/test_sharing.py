"""Links, logins, uploads and downloads, in Chromium."""

import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import pandas as pd
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from openpyxl import load_workbook
from playwright.sync_api import expect
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

import whyboard as wb
from tests.browser.driver import data, open_tab, press, sees, serving, type_into, visiting
from tests.shared import AWKWARD_NAMES
from whyboard.dashboards.access import Access
from whyboard.specs import links

PASSWORD = "made for this test"
COLUMNS = {"sequence": "patient", "time": "time", "event": "event"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("served")
    ward = wb.HawkesSpec.example_table("hawkes").head(6000)
    usual = ["Fever", "Paracetamol", "Blood culture", "Low oxygen", "Oxygen therapy"]
    ward.replace(dict(zip(usual, AWKWARD_NAMES))).to_csv(made / "ward.csv", index=False)
    wb.HawkesSpec(title="<b>Ward</b>", data=made / "ward.csv", **COLUMNS).save(made / "ward.toml")
    (made / "broken.toml").write_text('kind = "hawkes"\nevnt = "x"\n')
    (made / "private.csv").write_text("patient,time,event\n1,1,PRIVATE\n1,2,PRIVATE\n")
    return made


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture(scope="module")
def guarded(folder):
    """As behind a proxy that shows it under /why."""
    environment = os.environ | {"WHYBOARD_PASSWORD": PASSWORD}
    with serving(folder, "--public-url", "https://lab.example/why", env=environment) as address:
        yield address


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path()


def apply_spec(page, text):
    page.locator("textarea:visible").first.fill(text)
    press(page, "Apply")


def test_a_folder_lists_its_specs_and_picks_up_edits(browser, server, folder):
    with visiting(browser, server) as page:
        sees(page, "<b>Ward</b>")
        sees(page, "Did you mean 'event'?")
        (folder / "broken.toml").write_text('kind = "hawkes"\ntitle = "Mended"\n')
        page.reload()
        sees(page, "Mended")


def test_a_reload_restores_changes_and_saved_analyses(browser, server):
    with visiting(browser, f"{server}?spec=ward") as page:
        data(page, "graph_nodes")
        type_into(page, "Penalty", "1.5")
        open_tab(page, "Saved")
        type_into(page, "Name", "strict")
        sees(page, "penalty = 1.5")
        expect(page.get_by_label("Name", exact=True)).to_have_value("")
        page.wait_for_function("location.hash.length > 90")
        page.reload()
        expect(page.get_by_label("Penalty")).to_have_value("1.5")
        open_tab(page, "Saved")
        sees(page, "strict")


def test_a_page_holds_no_path_of_the_server(browser, server, folder):
    frames = []
    with visiting(browser, "about:blank") as page:
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
        frames.append(page.goto(f"{server}?spec=ward").text())
        data(page, "graph_nodes")
        open_tab(page, "Spec")
        sees(page, "ward.csv")
    sent = "".join(map(str, frames))
    assert "graph_nodes" in sent
    assert str(folder) not in sent
    assert f'"{os.getcwd()}' not in sent


def test_neither_a_link_nor_the_editor_reads_another_file(browser, server, folder):
    private = str(folder / "private.csv")
    with visiting(browser, f"{server}?spec=ward#{links.pack({'changes': {'data': private}})}") as page:
        sees(page, "This link cannot be opened. `data` names a file")
        page.evaluate("location.hash = 'eNqrVkrLL8'")
        sees(page, "damaged or cut short")
        open_tab(page, "Spec")
        apply_spec(page, f"[saved.x]\nattributes = {json.dumps(private)}")
        sees(page, "`attributes` names a file")
        apply_spec(page, "trust = true")
        sees(page, "no parameter 'trust'")
        apply_spec(page, 'time = "time"\nevent = "evnt"')
        sees(page, "Did you mean 'event'?")
        expect(page.locator("textarea:visible").first).to_have_value('time = "time"\nevent = "evnt"')
        assert "PRIVATE" not in data(page, "graph_nodes")["name"]


def test_downloads_keep_names_literal(browser, server, folder, tmp_path):
    with visiting(browser, f"{server}?spec=ward") as page:
        assert set(AWKWARD_NAMES) <= set(data(page, "graph_nodes")["label"])
        with page.expect_download() as image:
            page.get_by_title("Save as an image").first.click()
        assert image.value.path().read_bytes().startswith(b"\x89PNG")
        open_tab(page, "Findings")
        for name in AWKWARD_NAMES:
            expect(page.get_by_role("cell", name=name, exact=True).first).to_be_visible()
        edges = wb.load(folder / "ward.toml").results.edges
        with downloaded(page, "↓ Excel").open("rb") as file:
            cells = load_workbook(file).active["B"][1:]
        assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in edges.effect]
        assert (
            pd.read_csv(downloaded(page, "↓ CSV")).effect.tolist()
            == edges.effect.replace("=1+1", "'=1+1").tolist()
        )
        open_tab(page, "Spec")
        apply_spec(page, "\n".join(f'{key} = "{value}"' for key, value in COLUMNS.items()) + "\npenalty = 2")
        expect(page.get_by_label("Penalty")).to_have_value("2")
        (folder / ".downloaded.toml").write_bytes(downloaded(page, "Download the spec").read_bytes())
        assert (
            wb.load(folder / ".downloaded.toml").values()
            == wb.load(folder / "ward.toml").clone(penalty=2, title="").values()
        )
        (tmp_path / "report.html").write_bytes(downloaded(page, "Download a report").read_bytes())
    with visiting(browser, (tmp_path / "report.html").as_uri()) as page:
        assert set(AWKWARD_NAMES) <= set(data(page, "graph_nodes")["label"])
        for name in AWKWARD_NAMES:
            sees(page, name)


def test_an_upload_becomes_a_dashboard_and_names_no_other_file(browser, server, folder):
    def upload(name, content):
        page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": content}
        )

    with visiting(browser, server) as page:
        page.get_by_role("link", name="Choose a file").click()
        sees(page, "Only you will see it")
        upload("empty.csv", b" ")
        sees(page, "empty.csv is empty")
        upload("../mine.csv", (folder / "ward.csv").read_bytes())
        area = page.locator("textarea:visible").first
        sees(page, "Guessed settings")
        guessed = area.input_value()
        assert 'event = "event"' in guessed
        area.fill(f"{guessed}data = {json.dumps(str(folder / 'private.csv'))}")
        press(page, "Open the dashboard")
        sees(page, "`data` names a file")
        area.fill(guessed)
        press(page, "Open the dashboard")
        assert "CRP high" in data(page, "graph_nodes")["name"]
        sees(page, "Penalty")
    with visiting(browser, f"{server}?upload=1") as page:
        sees(page, "Only you will see it")
        expect(page.get_by_text("mine.csv")).to_have_count(0)


def first_websocket_message(address):
    async def connect():
        request = HTTPRequest(f"{address.replace('http', 'ws', 1)}ws", follow_redirects=False)
        socket = await websocket_connect(
            request, subprotocols=["bokeh", generate_jwt_token(generate_session_id())]
        )
        answers.append(await socket.read_message())
        socket.close()

    def run():
        try:
            asyncio.run(connect())
        except Exception as refusal:
            answers.append(repr(refusal))

    # Playwright's event loop occupies this thread.
    answers, thread = [], threading.Thread(target=run)
    thread.start()
    thread.join()
    return answers[0] or ""


def test_without_a_login_nothing_is_served(browser, server, guarded):
    requests = browser.new_context().request
    for path in ("", "?spec=ward", "autoload.js?bokeh-autoload-element=x", "metadata"):
        answer = requests.get(guarded + path, max_redirects=0)
        assert answer.status in (302, 401, 403), path
        assert "Ward" not in answer.text()
    assert requests.get(f"{guarded}health").text() == "ok"
    # Downloads travel over the websocket.
    assert "ACK" in first_websocket_message(server)
    assert "ACK" not in first_websocket_message(guarded)


def test_a_link_survives_the_login_page_and_a_wrong_password(browser, guarded):
    with visiting(browser, f"{guarded}?spec=ward#{links.pack({'changes': {'penalty': 2.5}})}") as page:
        page.get_by_label("Password").fill("wrong")
        press(page, "Log in")
        sees(page, "not the password")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Log in")
        expect(page.get_by_label("Penalty")).to_have_value("2.5")
        page.get_by_role("link", name="All analyses").click()
        sees(page, "Pick an analysis")
        page.goto(f"{guarded}?upload=1")
        sees(page, "Pick an analysis")
        expect(page.get_by_text("Open your own data")).to_have_count(0)


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "lab.example"])
def test_any_other_address_requires_a_login(address, monkeypatch):
    monkeypatch.delenv("WHYBOARD_PASSWORD", raising=False)
    assert len(Access(address).server_options()["basic_auth"]["viewer"]) >= 20
    assert Access(address).password != Access(address).password
    assert "basic_auth" not in Access().server_options()


class Provider(BaseHTTPRequestHandler):
    """An OAuth provider that vouches for `user`."""

    user = ""

    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        if self.path.startswith("/authorize"):
            self.send_response(302)
            self.send_header(
                "Location", f"{query['redirect_uri'][0]}?{urlencode({'code': 1, 'state': query['state'][0]})}"
            )
            return self.end_headers()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": "token", "email": self.user}).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


def test_oauth_lets_in_only_those_allowed(browser, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        urls = {
            f"{name.upper()}_URL": f"http://127.0.0.1:{provider.server_port}/{name}"
            for name in ("authorize", "token", "user")
        }
        settings = {"KEY": "key", "SECRET": "secret", "EXTRA_PARAMS": repr(urls)}
        environment = os.environ | {f"PANEL_OAUTH_{name}": value for name, value in settings.items()}
        with serving(folder, "--oauth", "generic", "--allow", "*@lab.example", env=environment) as address:
            for Provider.user, shown in (
                ("a@lab.example", "Pick an analysis"),
                ("a@other.example", "not allowed"),
            ):
                with visiting(browser, address) as page:
                    sees(page, shown)
        provider.shutdown()


def test_an_ambiguous_upload_is_settled_on_its_page(browser, server):
    rows = "".join(f"p{n % 5},0{n % 9 + 1}/02/2020 {n % 24}:00,{'AB'[n % 2]}\n" for n in range(60))
    file = {"name": "log.csv", "mimeType": "text/csv", "buffer": f"patient,time,event\n{rows}".encode()}
    with visiting(browser, f"{server}?upload=1") as page:
        page.locator("input[type=file]").set_input_files(file)
        press(page, "Open the dashboard")
        sees(page, "are ambiguous")
        area = page.locator("textarea:visible").first
        area.fill(area.input_value() + 'date_format = "%d/%m/%Y %H:%M"')
        press(page, "Open the dashboard")
        assert sorted(data(page, "graph_nodes")["name"]) == ["A", "B"]
