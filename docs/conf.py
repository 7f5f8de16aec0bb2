"""The static site: the README, these pages, and the notebooks with their stored outputs."""

import shutil
from pathlib import Path

from pgmnb.display.theme import DARK, FONT, LIGHT

project = html_title = "pgmnb"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*", "notebooks/**"]
exclude_patterns = ["notebooks/assignments/masters", "**/.ipynb_checkpoints"]
extensions = ["myst_nb", "sphinx.ext.autodoc"]

nb_execution_mode = "off"  # the tests hold the stored outputs to what the code gives
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 2
# Displays write their formulas between dollar signs, as Jupyter expects.
myst_update_mathjax = False
mathjax4_config = {
    "tex": {"inlineMath": [["$", "$"], [r"\(", r"\)"]]},
    "options": {"ignoreHtmlClass": "page", "processHtmlClass": "math|text_html"},
}
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {"undoc-members": True}
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_theme_options = {
    f"{mode}_css_variables": {
        "font-stack": FONT,
        "color-brand-primary": palette["accent"],
        "color-brand-content": palette["accent"],
        "color-brand-visited": palette["accent"],
        "color-background-primary": palette["ground"],
    }
    for mode, palette in (("light", LIGHT), ("dark", DARK))
}

SIDEBAR = {
    "Library": [
        f"docs/{page}"
        for page in ["guide", "cpds", "own-cpd", "learning", "mixtures", "sems", "formats", "api"]
    ],
    "Course": ["notebooks/index", "notebooks/[0-9]*"],
    "Assignments": ["docs/students", "notebooks/assignments/*", "docs/teaching", "docs/syllabus"],
    "Project": ["docs/limits", "docs/performance", "docs/architecture", "CHANGELOG"],
}


def add_sidebar(app, name, source):
    """Done here, so that the README stays plain Markdown."""
    if name == root_doc:
        for caption, pages in SIDEBAR.items():
            source[0] += "\n".join(
                ["\n```{toctree}\n:hidden:\n:glob:", f":caption: {caption}", *pages, "```\n"]
            )


def add_index(app, error):
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.set_html_assets_policy("always")  # or a page whose only formulas are in outputs would lack MathJax
    app.connect("source-read", add_sidebar)
    app.connect("build-finished", add_index)
