"""Sphinx's settings for the manual. `make manual` builds it."""

from importlib import metadata

project = "Speechboard"
release = metadata.version("speechboard")

extensions = ["myst_parser", "sphinx_external_toc"]
exclude_patterns = ["examples", "tools"]
# Headings get the anchors that they have in the repository, so one link serves both.
myst_heading_anchors = 4
# A flag's two hyphens must not become a dash.
smartquotes = False
highlight_language = "none"

html_theme = "furo"
html_title = f"Speechboard {release}"
html_favicon = "../static/speechboard/logo.svg"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_theme_options = {
    "light_css_variables": {"color-brand-primary": "#0b6470", "color-brand-content": "#0b6470"},
    "dark_css_variables": {"color-brand-primary": "#63cbd6", "color-brand-content": "#63cbd6"},
}
for colours in html_theme_options.values():
    colours["color-brand-visited"] = colours["color-brand-content"]
