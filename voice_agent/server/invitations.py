"""Members and their links, as the routes and the commands' --json describe them."""

from typing import Any

from voice_agent.server.addresses import MemberInfo, invitation
from voice_agent.storage.members import Member


def member_json(member: Member) -> dict[str, Any]:
    return MemberInfo.of(member).model_dump(mode="json")


def invitation_json(member: Member, token: str, origin: str) -> dict[str, Any]:
    return invitation(member, token, origin).model_dump(mode="json")
