"""The words around a name that tell calling somebody from talking about them, in English and Chinese."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# Whisper hears a quick "hey" or "hi" as any of the words after "oi".
_HAIL = r"hey|hi|yo|oi|hay|pay|a|high|pai|pie|嘿|喂|嗨|黑"
_FILLER = r"ok|okay|oh|so|um|uh|ah|well|right|alright|all right|and|now|please|哎|诶|欸|嗯|那个|好的|对了"
_GREETING = (
    r"hello|(?:good )?(?:morning|afternoon|evening|night)|goodnight|excuse me|sorry|thanks|thank you|wake up"
    r"|你好|您好|哈喽|早上好|下午好|晚上好|早安|晚安|谢谢"
)
_APART = r"(?![a-z])\W*+"

# All that may stand before a name that opens a sentence. The first kind says nothing, and is dropped.
NOISES = _pattern(rf"\W*+(?:(?:{_HAIL}|{_FILLER}){_APART})*")
OPENING = _pattern(rf"\W*+(?:(?:{_HAIL}|{_FILLER}|{_GREETING}){_APART})*")
HAILED = _pattern(r"(?:\b(?:hey|hi|hello)|嘿|喂|嗨|你好)\W*$")

_AUXILIARY = r"(?:can|could|would|will|do|does|did|are|is|was|were|have|has|should|shall|am)(?:n?'t)?"
_ORDERS = (
    "tell|set|remind|give|show|play|stop|start|cancel|help|search|look|find|read|say|sing|call|open|turn|switch|change"
    "|make|let|wake|go|come|listen|remember|forget|undo|check|add|list|put|take|talk|speak|explain|translate|guess"
    "|buy|write|send|get|use|be quiet|please|don't"
)
_ASKING = r"[吗呢？?]|几|什么|怎么|多少|哪"

# After a name, Whisper mends the grammar of "remind me to…". One who "reminds me of" something is being talked about.
MENDED = _pattern(r"\breminds(?= me (?:in|at|to|on|tomorrow|tonight|every)\b)")
# The start of a question or an order.
REQUEST = _pattern(
    rf"(?:what|who|where|when|why|how|which|{_ORDERS}|{_AUXILIARY} (?:you|i|we|it|there))\b"
    r"|你|您|帮|请|给我|告诉我|提醒我|叫我|陪我|跟我|在吗|在不在|几点|什么|为什么|能不能|可不可以|去睡|别|[讲说唱设定查换放来][一个首下]"
    rf"|(?:现在|[今明后][天晚早年]|[早晚]上|[上中下]午|外面).{{0,20}}?(?:{_ASKING})"
    r"|[\d零一二两三四五六七八九十半今明].{0,10}?(?:[提叫]醒?我)"
)
# The start of anything else that would not go on from a name as its subject.
REMARK = _pattern(
    rf"(?:i|my|we|it|that's|this|there's|you're|you (?:are|were|look|know)|{_GREETING})(?![a-z])"
    rf"|{_AUXILIARY} (?:the|my|this|that|your|he|she|they)\b[^.!]*\?|我|[好太真].{{1,4}}[啊呀了]"
)
# What follows a name that is the subject of the sentence, or one of a list.
PREDICATE = _pattern(rf"(?:{_AUXILIARY}|and|or|said|told|thinks|says)\b|[是的和跟说在会不也都]")
# "Wren, Tom and Lucy are coming."
LIST = _pattern(r"\w+,? (?:and|or) ")
# Requests end on these, and a name that is talked about seldom follows them.
LAST_WORD = _pattern(
    r"(?:\b(?:is it|there|here|me|please|are you|thank you|today|tonight|tomorrow|now|think|doing|sleep|minutes|up)"
    r"|[吗嘛呢吧啊呀]|怎么样) ?$"
)
# Where a name that came next would be an object: "have you talked to", "when did you get".
OBJECT_NEXT = _pattern(
    r"\b(?:to|with|about|of|for|from|at|by|on|off|than|as|and|or|is|was|the|an?|not|ask|tell|call|say|word|name|\w+(?:ed|ing)"
    r"|(?:you|i|we|they|he|she|who|to|not|ever|just|\w+n't) \w+) $|^(?:\S+ ){,2}$"
)
# "This is my assistant, Wren."
INTRODUCTION = _pattern(
    r"(?:\b(?:(?:my|our|his|her|the|an?) (?:\w+ )?(?:assistant|companion|friend|app|bot|character)"
    r"|called|named|name is)|助手|朋友|叫做?|名字是)\W*$"
)
TITLE = _pattern(r"(?:mr|mrs|ms|miss|dr|doctor|prof|professor|sir|lady|lord|captain|princess|prince|queen|king)\.? ")
# A card that is named "The Night Manager" has no first name.
DESCRIPTION = _pattern(r"(?:the|an?|your|my|our|old|little) ")
# These send the listener to the one who is named next.
REFERRAL = _pattern(r"\b(?:ask|tell|call)\W*$")
