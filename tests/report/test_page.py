import math

import pandas as pd

from q2_clawback.report import page as pages
from q2_clawback.report.table import Table


def test_sentences_and_tables_format_alike(page_of):
    values = [0, 0.00001234, 0.123456, 1, 1234.56, math.nan]
    expected = {
        "count": ["0", "0", "0", "1", "1,235", pages.MISSING],
        "percent": ["0%", "0.0012%", "12.3%", "100.0%", "123456.0%", pages.MISSING],
    }
    frame = pd.DataFrame(dict.fromkeys(expected, values))
    rows = page_of(Table("t", frame, {form: form for form in expected})).rows("t")
    for form, texts in expected.items():
        assert [getattr(pages, form)(value) for value in values] == texts
        assert [row[form] for row in rows] == texts


def test_plural():
    assert pages.plural(1, "taxon", "taxa") == "1 taxon"
    assert pages.plural(2000, "read") == "2,000 reads"


def test_browser_checks_notice_faults(open_page, tmp_path):
    folder = tmp_path / "page"
    folder.mkdir()
    (folder / "index.html").write_text('<img src="../outside.svg"><script>oops()</script>')
    page = open_page(folder)
    assert page.remote_requests() == page.broken_images() == [(tmp_path / "outside.svg").as_uri()]
    assert any("oops" in error for error in page.console_errors())
    page.driver.execute_script("document.images[0].remove()")
