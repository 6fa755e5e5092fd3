"""The page of `minke report`, in a browser."""

import base64
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import Browser

ROOT = Path(__file__).resolve().parents[2]
MINKE = Path(os.environ.get("MINKE", ROOT / "target" / "release" / "minke")).resolve()
CAPTURE, RULES = ROOT / "examples" / "example.pcap", ROOT / "crates" / "minke" / "rules" / "built-in.rules"
TITLES = "#groups > div > details > summary b"
HOSTILE = "</script><img src=x onerror=alert(1)><script>document.title='taken'</script>\x1b[2J\u202e'\"&lt;"
SHOWN = HOSTILE.replace("\x1b", r"\x1b").replace("\u202e", r"\u{202e}")


class Page(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(Browser())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self) -> None:
        self.assertEqual(self.browser.troubles(), [])

    def report(self, *flags: str | Path) -> Path:
        subprocess.run([MINKE, "report", "eve.json", *flags], cwd=self.folder, check=True, capture_output=True)
        return self.folder / "report.html"

    def example(self, engine: str | Path = MINKE) -> Path:
        keys = ["--set", "outputs.1.eve-log.types.0.alert.payload=yes", "--set", "unix-command.enabled=no"]
        subprocess.run([engine, "-r", CAPTURE, "-S", RULES, "-l", self.folder, *keys], check=True, capture_output=True)
        return self.report("-S", RULES)

    def open_first_alert(self) -> None:
        for _ in range(3):
            self.browser.click("#groups details:not([open]) > summary")

    def test_an_alert_of_either_engine_shows_its_bytes_and_its_connection(self) -> None:
        for engine in (MINKE, "suricata"):
            with self.subTest(engine):
                (self.folder / "eve.json").unlink(missing_ok=True)
                self.browser.open(self.example(engine))
                self.assertEqual(len(self.browser.texts(TITLES)), 7)
                self.assertIn("203.0.113.66", self.browser.texts("#talkers button"))
                self.assertIn("94 packets", self.browser.texts("#uninspected")[0])
                self.browser.enter("search", "log4shell")
                self.open_first_alert()
                self.assertEqual(self.browser.texts("pre mark"), ["${jndi:"])
                related = [text.split()[0] for text in self.browser.texts(".alert summary")]
                self.assertLessEqual({"http", "flow"}, set(related))

    def test_filters(self) -> None:
        browser = self.browser
        browser.open(self.example())
        for name, value, expected in [
            ("search", "/.ENV", ["MINKE Request for a file of secrets"]),
            ("search", "203.0.113.6", []),
            ("category", "Attempted Information Leak", ["MINKE Request for a file of secrets"]),
        ]:
            browser.enter(name, value)
            self.assertEqual(browser.texts(TITLES), expected)
            browser.enter(name, "")
        browser.enter("severity", "medium")
        self.assertEqual(set(browser.texts("#groups .badge")), {"medium"})
        browser.enter("severity", "")
        browser.enter("by", "0")
        self.assertEqual(browser.texts(TITLES)[0], "203.0.113.66")
        browser.click("#timeline button:has(i.high)")
        self.assertEqual(browser.texts("#matching"), ["2 of 7"])
        browser.click("#period")
        self.assertEqual(browser.texts("#matching"), ["7 of 7"])

    def test_hostile_text_stays_text(self) -> None:
        rule = {"signature_id": 1, "signature": HOSTILE, "category": HOSTILE, "rule": HOSTILE}
        alert = {
            "event_type": "alert",
            "flow_id": 1,
            "timestamp": HOSTILE,
            "src_ip": HOSTILE,
            "proto": HOSTILE,
            "alert": rule,
        }
        traffic = {"http": {"url": HOSTILE, HOSTILE: [None]}, "payload": base64.b64encode(HOSTILE.encode()).decode()}
        records = [alert | traffic, {"event_type": HOSTILE, "flow_id": 1} | traffic]
        (self.folder / "eve.json").write_text("".join(f"{json.dumps(record)}\n" for record in records) + HOSTILE)
        self.browser.open(self.report())
        self.open_first_alert()
        self.assertEqual(self.browser.texts(TITLES), [SHOWN])
        self.assertEqual(self.browser.texts(".fields dd").count(SHOWN), 2)
        self.assertIn("<img src=x", self.browser.texts("pre")[0])
        self.assertEqual(
            (len(self.browser.texts("img, script")), self.browser.texts("title")), (2, ["eve.json: minke report"])
        )
        self.assertIn("1 broken line, the first at line 3", self.browser.texts("#summarised")[0])

    def test_it_fits_a_phone_and_follows_the_theme(self) -> None:
        page, backgrounds = self.example(), []
        for scheme in ("light", "dark"):
            self.browser.open(page, width=360, scheme=scheme)
            self.open_first_alert()
            self.assertTrue(
                self.browser.run("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
            )
            backgrounds.append(self.browser.run("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(backgrounds, ["rgb(244, 246, 248)", "rgb(13, 20, 27)"])

    def test_it_says_what_it_summarised(self) -> None:
        alert = {"event_type": "alert", "src_ip": "10.0.0.1", "alert": {"signature_id": 1}}
        (self.folder / "eve.json").write_text(f"{json.dumps(alert)}\n" * 5000)
        self.browser.open(self.report())
        self.assertIn("3,000 of 5,000 alerts are here in full", self.browser.texts("#summarised")[0])
        (self.folder / "eve.json").write_text("")
        self.browser.open(self.report())
        self.assertEqual(self.browser.texts("#groups"), ["The log has no alerts."])
