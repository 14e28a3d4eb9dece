"""Prints docs/actions.md from the plugin's own registration. `make docs` runs it."""

import re

from qiime2.sdk import PluginManager

INTRODUCTION = """# Actions

`make docs` generates this page from the plugin. `qiime clawback <action> --help` gives the same
text with an example. In Python, write the names with underscores and without `--i-` or `--p-`.
"""


def cell(text):
    return str(text).replace("|", "\\|")


def row(prefix, name, spec, command, first_given):
    # Releases print ranges differently, and the help states those that matter.
    kind = re.sub(r" % Range\([^)]*\)", "", str(spec.qiime_type))
    option = f"--{prefix}-{name.replace('_', '-')}"
    if kind.startswith("MetadataColumn"):
        option, kind = f"--m-{name}-file`, `--m-{name}-column", "MetadataColumn"
    default = "required" if prefix != "o" else ""
    if spec.has_default():
        default = "optional" if spec.default is None else f"`{spec.default}`"
    described = spec.description.replace("<", "&lt;") if spec.has_description() else ""
    first = first_given.setdefault((option, described), command)
    if first != command and len(described.split()) > 8:
        described = f"As in [{first}](#{first.lower()})."
    return f"| `{option}` | `{cell(kind)}` | {default} | {cell(described)} |"


def section(command, action, first_given):
    signature = action.signature
    groups = {"i": signature.inputs, "p": signature.parameters, "o": signature.outputs}
    return [
        f"\n## {command}\n\n{action.name}. {action.description}\n",
        "| Option | Type | Default | Meaning |\n|---|---|---|---|",
        *(
            row(prefix, *item, command, first_given)
            for prefix, specs in groups.items()
            for item in specs.items()
        ),
    ]


def page():
    actions = PluginManager().plugins["clawback"].actions
    public = [name for name in actions if not name.startswith("_")]
    commands = {name.replace("_", "-"): actions[name] for name in sorted(public, key=str.lower)}
    lines = [INTRODUCTION, "| Action | Does |\n|---|---|"]
    lines += [f"| [{name}](#{name.lower()}) | {one.name} |" for name, one in commands.items()]
    first_given = {}
    for command, action in commands.items():
        lines += section(command, action, first_given)
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
