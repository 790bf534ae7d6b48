"""Write docs/reference.md from the parameters: `python -m docs.make_reference`."""

from pathlib import Path

from whyboard.registry import ANALYSES
from whyboard.specs import settings
from whyboard.specs.files import inline

INTRODUCTION = """# Spec reference

Generated from the parameters by `python -m docs.make_reference`. A parameter marked † names a file, a model or a
device, so no browser can set it. [Specs](specs.md) and [tables](tables.md) explain the forms that values take.
"""


def limits(setting: settings.Setting) -> str:
    if isinstance(setting, settings.Choice):
        return " One of " + ", ".join(f"`{option}`" for option in setting.options) + "."
    if not isinstance(setting, settings.Number):
        return ""
    named = zip(
        ("above", "at least", "at most", "from a browser at most"),
        (setting.above, *setting.bounds, setting.browser_max),
    )
    parts = ", ".join(f"{words} {bound:,}" for words, bound in named if bound is not None)
    return f" {parts.capitalize()}." if parts else ""


def reference() -> str:
    lines = [INTRODUCTION]
    for kind, analysis in ANALYSES.items():
        lines += [
            f"## `{kind}`: `wb.{analysis.stem}Spec`\n",
            "| Parameter | Default | Meaning |",
            "|---|---|---|",
        ]
        for name, setting in analysis.spec_class().settings().items():
            default = (
                "" if setting.default in (None, (), {}, "") else f"`{inline(setting.default).as_string()}`"
            )
            meaning = (setting.doc + limits(setting)).replace("|", "\\|")
            lines.append(f"| `{name}`{' †' * isinstance(setting, settings.Source)} | {default} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
