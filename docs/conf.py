"""Sphinx's settings. `python -m course_utils.authoring site` builds from the top of the checkout with them."""

project = html_title = "MindSpore and PaddleNLP course"
extensions = ["myst_nb", "course_utils.authoring.site"]

# The pages keep their places in the checkout, so that one relative link works in JupyterLab, on GitHub and here.
root_doc = "README"
include_patterns = ["README*.md", "CHANGELOG.md", "data/README*.md", "data/reader/*.md", "docs/**", "notebooks/**"]
exclude_patterns = [".*", "**/.*", "_site", "_slides", "slides", "build"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4

html_theme = "furo"
html_math_renderer = "mathml"
templates_path = ["templates"]
html_static_path = ["site.css", "search.js"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = html_show_sphinx = html_use_index = False
