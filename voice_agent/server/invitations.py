"""Members and their links, as the routes and the commands' --json describe them."""

from typing import Any

import segno

from voice_agent.server.addresses import link
from voice_agent.storage.members import Member


def member_json(member: Member) -> dict[str, Any]:
    return {"name": member.name, "issued": member.issued.isoformat(), "persona": member.persona_id}


def invitation_json(member: Member, token: str, origin: str) -> dict[str, Any]:
    address = link(origin, token)
    picture = segno.make_qr(address).svg_data_uri(light="white", omitsize=True)
    return member_json(member) | {"token": token, "link": address, "qr": picture}
