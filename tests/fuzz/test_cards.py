"""A damaged card is refused in words, or becomes a persona that can be prompted and exported."""

import shutil

from tests.fuzz.mutation import NO_HANG, cases, mutate_bytes, mutate_json
from tests.persona.making import as_charx, as_json, as_png, asset, card, data_uri, document_in, new_library, picture
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.cards import export_card, import_card
from voice_agent.persona.cards.card import read_card
from voice_agent.persona.lorebook import lore
from voice_agent.persona.prompt import system_prompt

ENTRY = {"keys": ["fog", "/mis+t/i"], "secondary_keys": ["bay"], "content": "@@depth 2\nFog hides {{char}}'s bay."}
ENTRY |= {"enabled": True, "selective": True, "constant": False, "use_regex": True, "insertion_order": 1, "priority": 2}
RICH = card(
    "v3",
    nickname="Cap",
    personality="Gruff but fair",
    alternate_greetings=["Ahoy, {{random:you,there}}!"],
    mes_example="<START>\n{{user}}: Hello.\n{{char}}: One.",
    system_prompt="{{original}} Be nautical.",
    tags=["sea"],
    character_book={"scan_depth": 2, "token_budget": 200, "entries": [ENTRY | {"extensions": {"selectiveLogic": 0}}]},
    assets=[asset("icon", "main", data_uri(picture(1))), asset("emotion", "joy", "embeded://assets/joy.png")],
    extensions={"depth_prompt": {"prompt": "It is foggy.", "depth": 4}},
)
CONTAINERS = [as_json, as_png, lambda document: as_charx(document, {"assets/joy.png": picture(2)})]


@NO_HANG
def test_damaged_cards(tmp_path):
    library = new_library(tmp_path / "personas")
    ours = document_in(export_card(library, "barnaby", "v3", "json"))
    ours["data"]["extensions"]["voice_agent"].pop("files", None)
    ours["data"].pop("assets", None)
    with cases(40) as run:
        for rng in run:
            document, pack = rng.choice([RICH, RICH, RICH, ours, card()["data"]]), rng.choice(CONTAINERS)
            for _ in range(changes := rng.choice([0, 0, 1, 3, 8])):
                document = mutate_json(rng, document)
            content = pack(document) if changes else mutate_bytes(rng, pack(document))
            try:
                persona = library.get(import_card(library, content, rng.choice([None, "Copy", "Copy"])).id)
            except VoiceAgentError as error:
                assert error.code in ("bad_file", "invalid", "name_taken") and str(error).encode()
                run.outcomes["refused"] += 1
                continue
            assert system_prompt(persona, "en", "Sam").encode()
            lore(persona, ["Fog and mist in the bay"], "Sam", 200)
            exported = export_card(library, persona.id, rng.choice(["v2", "v3"]), rng.choice(["json", "png"]))
            assert read_card(exported).data
            shutil.rmtree(library.directory)
            run.outcomes["imported"] += 1
    assert run.outcomes["refused"] and run.outcomes["imported"]
