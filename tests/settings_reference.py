"""Writes the command's flags and the manual's tables from `Settings`: `python -m tests.settings_reference`."""

import json
import re
from pathlib import Path

from voice_agent.settings import URL_OF_KEY, Settings, offered

ROOT = Path(__file__).parents[1]
FLAGS = ROOT / "voice_agent" / "cli" / "flags.json"
MANUAL = ROOT / "docs" / "settings.md"
# The setting that begins each table, and the table's heading.
HEADINGS = {
    "persona": "The conversation",
    "listening": "Listening",
    "llm_url": "Language models",
    "skills": "Skills",
    "town": "The town",
    "host": "The server",
}


def default_of(name):
    value = Settings.model_fields[name].default
    return offered(name).default or (f"`{value}`" if value else "")


def flag_of(name, schema):
    """The type that the flag is parsed as, and its help in plain text."""
    schema = schema.get("anyOf", [schema])[0]
    kind = (
        "Path" if schema.get("format") == "path" else {"integer": "int", "number": "float"}.get(schema["type"], "str")
    )
    sentences = [Settings.model_fields[name].description]
    if schema["type"] == "array":
        sentences.append("Put commas between them.")
    if name in (*URL_OF_KEY, "database_url"):
        sentences.append(f"Other users can see flags, so prefer VOICE_AGENT_{name.upper()}.")
    if default := default_of(name):
        sentences.append(f"Default: {default}.")
    return {"type": kind, "help": re.sub(r"\[(.*?)\]\(.*?\)", r"\1", " ".join(sentences)).replace("`", "")}


def flags():
    schemas = Settings.model_json_schema()["properties"]
    lines = (f'  "{name}": {json.dumps(flag_of(name, schema))}' for name, schema in schemas.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def manual():
    tables = ""
    for name, field in Settings.model_fields.items():
        if name in HEADINGS:
            tables += f"\n### {HEADINGS[name]}\n\n| Setting | Default | Meaning |\n| --- | --- | --- |\n"
        tables += f"| `{name}` | {default_of(name)} | {field.description} |\n"
    before, start, _, end, after = re.split(r"(<!--.*?-->)", MANUAL.read_text("utf-8"))
    return f"{before}{start}\n{tables}\n{end}{after}"


GENERATED = {FLAGS: flags, MANUAL: manual}

if __name__ == "__main__":
    for path, generate in GENERATED.items():
        path.write_text(generate(), "utf-8", newline="\n")
