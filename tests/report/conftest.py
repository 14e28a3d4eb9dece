import pytest
from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader

from q2_clawback.report import page


@pytest.fixture
def page_of(open_page, tmp_path, monkeypatch):
    """Opens a page in the shared design that holds just the given tables and charts."""
    body = """{% extends "base.html" %}{% block title %}{{ title }}{% endblock %}
    {% block content %}{% for part in parts %}{{ show(part) }}{% endfor %}{% endblock %}"""
    monkeypatch.setattr(
        page,
        "FileSystemLoader",
        lambda folder: ChoiceLoader([DictLoader({"parts.html": body}), FileSystemLoader(folder)]),
    )

    def page_of(*parts, title="Parts"):
        page.render("parts.html", tmp_path, parts=parts, title=title)
        return open_page(tmp_path)

    return page_of
