"""Things that a persona can do when asked. `api.py` is what a skill's author needs; `Toolbox.add` installs one."""

from voice_agent.skills.api import Act, Answer, Arguments, Ask, Match, Request, Skill, SkillError, Unparsed

__all__ = ["Act", "Answer", "Arguments", "Ask", "Match", "Request", "Skill", "SkillError", "Unparsed"]
