"""Facts that Mandarin states plainly, in simplified characters. Every pattern must match a whole clause."""

import re
from collections.abc import Iterator

from voice_agent.language import HAN
from voice_agent.memory.learning.facts import (
    DATE_CUES,
    FAMILY_CUES,
    FOOD_CUES,
    PET_CUES,
    PLAN_CUES,
    TASTE_CUES,
    Fact,
    Rules,
)

_MOST_CHARACTERS = 40  # in a clause; a longer one is a story, and is left to the model
_SENTENCE = re.compile(r"[^。！？!?；;\n]+[？?]?")
_CLAUSE_BREAK = re.compile(rf"[，,：:]|(?<=[{HAN}])\s+(?=[{HAN}])|(?<=我叫..)(?=我)|(?<=我叫...)(?=我)")
_QUOTATION = re.compile(r'“[^”]*”|「[^」]*」|"[^"]*"')
_UNREAL = re.compile(
    "如果|假如|要是|假设|假装|万一|也许|可能|说不定|梦见|梦到|就好了|的话[，,]|翻译|(?<![跟和对诉][你您])(?<![小话实再来])[说问][，,：:]"
)
_JOKE = re.compile("开玩笑|骗你的|逗你|才怪")
_QUESTION = re.compile("[？?]|[吗么嘛]$|什么|啥|谁|哪|几[岁号个月点]|多少|多大|怎么|是否|(.)[不没]\\1")
_TAG_QUESTION = re.compile(r"[，,](?:对吗|对吧|是吗|是吧|对不对|是不是)\W*$")
_FILLERS = re.compile("(?:你好|嗯|哦|对了|其实|不过|但是|可是|而且|还有|然后|另外|请?记住|别忘了|告诉你)*")
_PARTICLES = "。.~～ 啊呀哦啦呢吧哈了"
_ADVERBS = "(?:现在|目前|一直|平时|最近|已经|其实|真的|特别|非常|比较|超级|最|很|挺|超|也|还|就|都|可)*"
_FUTURE = (
    "(?:明天|明早|明晚|后天|今晚|明年|年底|月底|寒假|暑假|春节|国庆|[这下]个?周末|周末|下个?(?:周|星期|礼拜)[一二三四五六日天]?"
    "|下个?月|(?:周|星期)[一二三四五六日天]|[\\d一二三四五六七八九十]+月(?:[\\d一二三四五六七八九十]+[号日])?)"
    "(?:早上|上午|中午|下午|晚上)?"
)
# A clause that starts like this has the subject of the clause before it.
_NO_SUBJECT = re.compile(
    f"{_ADVERBS}(?:住在|家住|来自|不?喜欢|讨厌|今年|打算|计划|准备|养了|是一|在.+(?:工作|上班)|{_FUTURE})"
)
_SURNAMES = "王李张刘陈杨赵吴徐孙朱郭何林罗郑梁谢宋唐韩冯邓曹彭肖董袁潘蒋蔡杜苏魏吕沈姚卢姜崔谭陆范汪廖贾韦邹孟秦薛"
_NOT_A_NAME = re.compile(
    "^[你您他她它我这那不没过醒得个一上来]|[了的人着]|外卖|快递|救护|出租|车$|起床|一声|一下|学生|老师|小孩|小白|小偷|阿姨|[猫狗]$"
)
_VAGUE = re.compile("^(?:[这那它他她]|的|上$|得)|[你您]")
_ONLY_ONE = {"妈妈": "mother", "妈": "mother", "母亲": "mother", "爸爸": "father", "爸": "father", "父亲": "father"}
_ONLY_ONE |= {"老婆": "wife", "妻子": "wife", "老公": "husband", "丈夫": "husband", "老板": "boss"}
_ONLY_ONE |= {"女朋友": "girlfriend", "男朋友": "boyfriend"}
_KIN = "|".join([*_ONLY_ONE, "哥哥|姐姐|弟弟|妹妹|哥|姐|弟|妹|儿子|女儿|孩子|爷爷|奶奶|外公|外婆|好朋友"])
_PET = "猫咪|狗狗|猫|狗|兔子|仓鼠|鹦鹉|乌龟|金鱼|金毛|柯基|泰迪|柴犬"
_JOB = "老师|教师|医生|护士|工程师|程序员|学生|研究生"
_JOB += "|律师|设计师|作家|厨师|司机|会计|记者|警察|公务员|经理|销售|翻译|教授|摄影师"

_RULES = Rules()


def chinese_facts(text: str) -> Iterator[Fact]:
    return _RULES.facts(() if _JOKE.search(text) else _statements(text))


def _statements(text: str) -> Iterator[str]:
    for sentence in _SENTENCE.findall(_QUOTATION.sub(lambda quote: "" if "我" in quote[0] else quote[0], text)):
        if _UNREAL.search(sentence) or _TAG_QUESTION.search(sentence):
            continue
        mine = False
        # "我有一只猫，叫咪咪" is one statement.
        for part in _CLAUSE_BREAK.split(re.sub(f"({_PET}|{_KIN})[，,][它他她]?(?:名字)?叫(?!我)", r"\1叫", sentence)):
            clause = _FILLERS.sub("", part.strip(), count=1).rstrip(_PARTICLES)
            if mine and _NO_SUBJECT.match(clause) and "我" not in clause[:6]:
                clause = "我" + clause
            mine = bool(re.match(f"我(?![的家们]|{_KIN}|朋友|同[事学]|觉得|听说)", clause))
            if len(clause) <= _MOST_CHARACTERS and not _QUESTION.search(clause):
                yield clause


def _theirs(text: str) -> str:
    return re.sub("我们?", "自己", text.strip())


def _is_name(text: str) -> bool:
    return bool(re.fullmatch(f"[{HAN}]{{1,4}}|[A-Za-z][A-Za-z '-]{{0,30}}", text)) and not _NOT_A_NAME.search(text)


@_RULES.add(
    r"(?:我的?名字(?:叫做|是|叫)|我(?:现在|其实)?(?:改名叫|叫做|叫)|(?:大家都|你?(?:以后)?(?:可以|就|请)?)叫我)\s*(.+?)(?:就行|就好|就可以)?"
    f"|我是([{_SURNAMES}].{{1,2}}|[小阿].|\\s*[A-Z][a-z]+)"
)
def _name(match: re.Match[str]) -> Fact | None:
    name = (match[1] or match[2]).strip()
    return Fact(f"用户的名字是{name}。", "general", "name", importance=1) if _is_name(name) else None


@_RULES.add(f"我{_ADVERBS}(?:对(.+?)(?<![不没])过敏|吃素|是素食主?义?者)")
def _diet(match: re.Match[str]) -> Fact | None:
    if not match[1]:
        return Fact("用户吃素。", "scenario", "diet", FOOD_CUES, 0.8)
    text = f"用户对{match[1]}过敏。"
    return None if _VAGUE.search(match[1]) else Fact(text, "scenario", f"allergy:{match[1]}", FOOD_CUES, 0.9)


@_RULES.add("我最(?:喜欢|爱)[吃喝看听]?的(.{1,6}?)是(.+)")
def _favourite(match: re.Match[str]) -> Fact | None:
    text = f"用户最喜欢的{match[1]}是{_theirs(match[2])}。"
    return None if _VAGUE.search(match[2]) else Fact(text, "scenario", f"favourite:{match[1]}", TASTE_CUES, 0.6)


@_RULES.add(
    f"我{_ADVERBS}(?:(喜欢|热爱|爱(?=[吃喝看听玩]))|讨厌|不(?:太|再|怎么)?(?:喜欢|爱(?=[吃喝看听玩]))|受不了)(.+)"
)
def _taste(match: re.Match[str]) -> Fact | None:
    thing = _theirs(match[2])
    subject = f"taste:{re.sub('^[吃喝看听玩](?=.)', '', thing).lower()}"
    text = f"用户{'喜欢' if match[1] else '不喜欢'}{thing}。"
    return None if _VAGUE.search(thing) else Fact(text, "scenario", subject, TASTE_CUES, 0.6)


@_RULES.add(f"我们?的?((?:(?:{_KIN})的?)?生日|(?:结婚)?纪念日)(?:是在|是|在)?((?!不).*(?:[月号日]|明天|今天|后天).*)")
def _date(match: re.Match[str]) -> Fact:
    subject = "birthday" if match[1] == "生日" else "anniversary" if "纪念" in match[1] else match[1].replace("的", "")
    return Fact(f"用户的{match[1]}是{match[2]}。", "scenario", subject, DATE_CUES, 0.8)


@_RULES.add(r"我(?:今年|已经|现在)*\s*([\d一二三四五六七八九十]{1,3})\s*岁")
def _age(match: re.Match[str]) -> Fact:
    return Fact(f"用户{match[1]}岁。", "scenario", "age", DATE_CUES, 0.7)


@_RULES.add(f"我们?{_ADVERBS}(?:家?住在|家住|家在|(?:上个?月|上周|去年|刚刚?)?搬(?:家到|到|去)了?)(.{{2,}})")
def _home(match: re.Match[str]) -> Fact | None:
    text = f"用户住在{_theirs(match[1])}。"
    return None if _VAGUE.search(match[1]) else Fact(text, "general", "home", importance=0.8)


@_RULES.add("我(?:来自|的?老家(?:是|在))(.{2,})")
def _origin(match: re.Match[str]) -> Fact:
    return Fact(f"用户的老家是{match[1].removesuffix('的')}。", "scenario", "origin", ("hometown", "老家", "家乡"), 0.7)


@_RULES.add(
    f"我{_ADVERBS}(?:是|当)一?[名个位]?((?![你您他她这那])[^的是不]{{0,4}}(?:{_JOB}))|我的(?:工作|职业)是(.{{2,}})"
)
def _job(match: re.Match[str]) -> Fact:
    return Fact(f"用户的职业是{match[1] or match[2]}。", "general", "job", importance=0.8)


@_RULES.add(f"我{_ADVERBS}在((?!努力|认真|忙|找|想|等|准备).{{2,}}?)(?:工作|上班)")
def _employer(match: re.Match[str]) -> Fact | None:
    text = f"用户在{match[1]}工作。"
    return None if _VAGUE.search(match[1]) else Fact(text, "general", "employer", importance=0.7)


@_RULES.add(f"我家?的?(?:({_KIN})|小?({_PET}))(?:的?名字(?:是|叫)|叫)\\s*(.+)")
def _named(match: re.Match[str]) -> Fact | None:
    who, name = match[1] or match[2], match[3]
    subject = f"kin:{_ONLY_ONE[who]}" if who in _ONLY_ONE else f"kin:{who}:{name.lower()}"
    cues = (who, *(FAMILY_CUES if match[1] else PET_CUES))
    return Fact(f"用户的{who}叫{name}。", "scenario", subject, cues, 0.8) if _is_name(name) else None


@_RULES.add(f"我家?{_ADVERBS}(有|养了|养着|领养了)([一两二三四五\\d]?[个只条].{{0,6}}?(?:({_KIN})|({_PET}))(?:叫.+)?)")
def _household(match: re.Match[str]) -> Fact:
    cues = (match[3] or match[4], *(FAMILY_CUES if match[3] else PET_CUES))
    return Fact(f"用户{match[1]}{match[2]}。", "scenario", None, cues, 0.7)


@_RULES.add(
    f"({_FUTURE})?我们?{_ADVERBS}({_FUTURE})?{_ADVERBS}"
    "(?:(打算|计划|准备(?!好)|决定|的计划是)|要|想(?![起到念])|会|(?=去|有[个一场]))(?!不|了)(.{2,})"
)
def _plan(match: re.Match[str]) -> Fact | None:
    when, deed = match[1] or match[2] or "", match[4]
    dated = when or re.search(_FUTURE, deed)
    if not (match[3] or dated) or re.search("[你您]|^去?(?:睡|洗澡|吃饭|休息|走|下线)", deed):
        return None
    return Fact(f"用户的计划：{when}{_theirs(deed)}。", "scenario", None, PLAN_CUES, 0.7)
