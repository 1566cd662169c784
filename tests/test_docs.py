import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_parameter_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/write_parameters.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
    assert all(f"`{key}`" in script["page"]() for key in ("generate.most_doubt", "train.model.coupling.beta"))


def test_links_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
