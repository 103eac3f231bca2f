"""Builds the manual as a site: sphinx-build --fail-on-warning docs build/docs."""

import inspect
from collections import defaultdict

import click
from sphinx.ext.napoleon import GoogleDocstring

import sweepcore
from sweepcore.cli.group import COMMANDS, commands

project = "sweepcore"
release = sweepcore.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_title = f"sweepcore {release}"
html_show_copyright = False
myst_heading_anchors = 4
highlight_language = "text"
default_role = "code"  # docstrings quote names as Markdown does
add_module_names = False
autodoc_member_order = "bysource"
maximum_signature_line_length = 80
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

# The sections of the API reference, by the modules that define the public names.
SECTIONS = {
    "Scans": ["scanning"],
    "Reading data": ["haplotypes", "inputs"],
    "Statistics": ["statistics", "tables"],
    "Scenarios and simulation": ["scenarios", "simulation", "slim_engine"],
    "Datasets": ["datasets", "observation"],
    "Models": ["learning"],
    "θ": ["theta"],
}


def help_of_commands():
    parent = click.Context(commands, info_name="sweepcore", **commands.context_settings)
    for name in COMMANDS:
        command = commands.get_command(parent, name)
        text = command.get_help(click.Context(command, parent, name, terminal_width=80))
        yield f"## {name}\n\n```text\n{text}\n```"


def public_names():
    titles = {module: title for title, modules in SECTIONS.items() for module in modules}
    directives = defaultdict(list)
    for name in sorted(set(sweepcore.__all__) - {"__version__"}, key=str.swapcase):
        found = getattr(sweepcore, name)
        if not inspect.isclass(found):
            title, directive = None, f".. autofunction:: sweepcore.{name}"
        elif issubclass(found, Exception):
            title, directive = (
                "Errors",
                f".. autoexception:: sweepcore.{name}\n   :show-inheritance:",
            )
        else:
            title, directive = None, f".. autoclass:: sweepcore.{name}\n   :members:"
        directives[title or titles.get(found.__module__.split(".")[1], "Other")].append(directive)
    for title in filter(directives.get, [*SECTIONS, "Other", "Errors"]):
        yield f"## {title}\n\n```{{eval-rst}}\n" + "\n\n".join(directives[title]) + "\n```"


def append_reference(app, page, source):
    """The pages hold no directives, so that they also read well as plain Markdown."""
    if sections := {"commands": help_of_commands, "api": public_names}.get(page):
        source[0] = "\n\n".join([source[0], *sections()])


def read_sections(app, kind, name, found, options, lines):
    """Napoleon as an extension would take an attribute's text before a colon for its type."""
    if kind in ("function", "method", "class"):
        lines[:] = GoogleDocstring(lines).lines()


def setup(app):
    app.connect("autodoc-process-docstring", read_sections)
    app.connect("source-read", append_reference)
