"""Everyday words for the same thing. They stand in for embeddings where there are none, as for Chinese by default."""

from functools import cache

from voice_agent.storage.terms import stem

# Chinese words have one or two characters, as the terms of the index do.
_GROUPS = """
job:work:career:profession:occupation dog:puppy:pup cat:kitten:kitty movie:film vacation:holiday:trip ill:sick
apartment:flat afraid:scared:fear husband:spouse wife:spouse doctor:physician car:vehicle bike:bicycle
爸:父亲:爹 妈:母亲 老公:丈夫 老婆:妻子:媳妇 孩子:儿子:女儿 奶奶:祖母 爷爷:祖父 外婆:姥姥 朋友:闺蜜:哥们 老板:领导:上司
工作:职业:上班 工资:薪水:月薪:收入 老家:家乡:故乡 旅行:旅游:度假 喜欢:爱好 讨厌:反感 害怕:怕 担心:担忧:焦虑
开心:高兴:快乐 难过:伤心 生病:不适 医生:大夫 电影:影片 运动:锻炼:健身 宠物:猫:狗 名字:叫 吵架:矛盾:争吵
"""


def synonyms(term: str) -> set[str]:
    return {other for group in _groups() if term in group for other in group} - {term}


@cache
def _groups() -> list[set[str]]:
    return [{stem(word) if word.isascii() else word for word in group.split(":")} for group in _GROUPS.split()]
