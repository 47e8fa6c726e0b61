"""Whatever the manual links to, and whatever page the source names, exists."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def exists(folder, target):
    name, _, anchor = target.partition("#")
    if not (path := folder / name).exists() or not anchor:
        return path.exists()
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return anchor in (re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)


def test_every_link_and_anchor_exists():
    links = [
        (page, page.name + target if target.startswith("#") else target)
        for page in (ROOT / name for name in git("ls-files", "*.md"))
        for target in re.findall(r"]\((?!https?:)(.*?)\)", prose(page))
    ]
    assert links
    assert [(str(page), to) for page, to in links if not exists(page.parent, to)] == []


def test_every_page_that_the_source_names_exists():
    named = git("grep", "-IohE", r"(docs|dsp|scripts)/[a-zA-Z/-]+\.md(#[a-z-]+)?")
    assert named
    assert [page for page in named if not exists(ROOT, page)] == []


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page for page in git("ls-files", "docs/*.md") if f"({page})" not in readme] == []
