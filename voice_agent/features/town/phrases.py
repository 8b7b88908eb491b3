"""The town's stock words: for everyday doings, and for a resident that has no lines of its own."""

from voice_agent.features.town.layout import Sky
from voice_agent.features.town.words import Text, say
from voice_agent.features.town.world import World
from voice_agent.persona.routine import Move

RESTING = say("taking it easy", "歇着")
SLEEPING = say("sleeping", "睡觉")
SHELTERING = say("keeping out of the rain", "躲雨")
MARKETING = say("buying and selling", "赶集")
BUILDING = say("seeing what the town needs built", "琢磨给镇上添点什么")
LOOKING = say("having a look round", "四处看看")
MEALS = (say("breakfast", "早饭"), say("lunch", "午饭"), say("supper", "晚饭"))

ON_DUTY = say("there is no getting away", "走不开")
FANCIED = say("it seems just the thing for today", "今天正想做这个")
TO_MAKE_UP = say("they had words, and it is time to make up", "之前闹了别扭，该和好了")
TO_THANK = say("yesterday's delivery deserves thanks", "昨天帮了忙，得去道个谢")
MISSED = say("it has been too long", "好久没见了")
FOND = say("a day is better with a friend in it", "想找朋友说说话")
CURIOUS = say("something happened there yesterday", "昨天那儿出了新鲜事")
FOR_BOUNTY = say("a bounty is waiting", "接了悬赏")

_WORK = {
    "wheat": ("cutting wheat", "割麦子"),
    "flour": ("grinding flour", "磨面粉"),
    "bread": ("baking bread", "烤面包"),
    "fish": ("fishing", "钓鱼"),
    "apple": ("picking apples", "摘苹果"),
    "wood": ("sawing planks", "锯木头"),
    "stone": ("gathering stone", "搬石头"),
}

# Each is in English and Chinese.
LINES: dict[Move, tuple[tuple[str, str], ...]] = {
    "hello": (
        ("Hello, {name}.", "你好啊，{name}。"),
        ("{name}! I hoped I'd see you.", "{name}！正想着能碰见你呢。"),
        ("Well, if it isn't {name}.", "哟，这不是{name}嘛。"),
        ("How's your day going, {name}?", "{name}，今天过得怎么样？"),
        ("There you are, {name}.", "{name}，你在这儿呀。"),
    ),
    "tell": (
        ("Here's something. {news}", "跟你说个事。{news}"),
        ("{news} What do you make of that?", "{news}你说巧不巧？"),
        ("I've been meaning to tell you. {news}", "正想告诉你呢。{news}"),
        ("Guess what? {news}", "你猜怎么着？{news}"),
    ),
    "glad": (
        ("That's good to hear.", "那可真好。"),
        ("That's cheered me up.", "听得我心情都好了。"),
        ("I wish I'd seen it.", "真想亲眼看看。"),
        ("Some days do go right.", "今天真是个好日子。"),
    ),
    "sorry": (
        ("Oh dear. That's bad luck.", "哎呀，真不走运。"),
        ("I'm sorry to hear it.", "这可真够呛。"),
        ("Tomorrow will be kinder.", "明天会好起来的。"),
    ),
    "wonder": (
        ("Well, I never.", "还有这种事？"),
        ("Only in this town.", "也就咱们镇上会有这种事。"),
        ("That I did not expect.", "这我可真没想到。"),
    ),
    "invite": (("How about {plan}?", "{plan}，去不去？"), ("Would you join me for {plan}?", "{plan}，一起吗？")),
    "accept": (("I'd like that. I'll be there.", "好啊，我一定到。"), ("Count me in.", "算我一个。")),
    "decline": (
        ("Another day, if you'll ask me again.", "改天吧，下次再叫我。"),
        ("Not today, thanks.", "今天就算啦。"),
    ),
    "grumble": (
        ("I'd rather not talk about it just now.", "我现在不想说这个。"),
        ("I think you're wrong, and that's that.", "我觉得你说得不对，就这样。"),
    ),
    "mend": (
        ("I was short with you, and I'm sorry.", "之前是我态度不好，对不起。"),
        ("It was a silly thing to fall out over.", "为那点事闹别扭，真不值当。"),
    ),
    "bye": (
        ("I'll let you get on.", "你先忙吧。"),
        ("See you about, {name}.", "回头见，{name}。"),
        ("Mind how you go.", "慢走啊。"),
        ("Until next time.", "下回再聊。"),
    ),
}
ON_WEATHER: dict[Sky, tuple[tuple[str, str], ...]] = {
    "sunny": (("Not a cloud up there, {name}.", "{name}，天上一片云都没有。"), ("What a clear sky.", "天可真晴啊。")),
    "cloudy": (("That sky can't make up its mind.", "这天要下不下的。"), ("A grey one, {name}.", "{name}，天真阴啊。")),
    "windy": (("Hold on to something, {name}.", "{name}，小心别被吹跑了。"), ("What a wind!", "好大的风！")),
    "fog": (("Is that you, {name}? This fog!", "是{name}吗？这雾可真大！"), ("Thick as soup today.", "雾浓得像米汤。")),
    "rain": (("You're dripping, {name}.", "{name}，你都淋湿了。"), ("Will this rain never stop?", "这雨下个没完。")),
    "storm": (("Hark at that storm, {name}.", "{name}，你听这风雨。"), ("What a day to be out.", "这天气可真吓人。")),
    "snow": (("You've snow on you, {name}.", "{name}，你身上落雪了。"), ("Still snowing, I see.", "雪还在下呢。")),
}
# What they fall out over, and how it starts.
QUARRELS = (
    ("a borrowed umbrella", "一把借走的伞", "You still have my umbrella, you know.", "我的伞还在你那儿呢。"),
    ("the last biscuit", "最后一块饼干", "That last biscuit was meant for me.", "最后那块饼干本来是我的。"),
    ("how long tea should steep", "茶该泡多久", "You always leave the tea in too long.", "你的茶总是泡得太久。"),
    (
        "the rules of draughts",
        "下棋的规矩",
        "That move of yours the other day was not allowed.",
        "你那天那步棋不算数。",
    ),
    ("the ending of a book", "一本书的结局", "You gave away the ending of my book.", "你把那本书的结局说漏嘴了。"),
    (
        "a gate left open",
        "一扇没关的门",
        "Somebody left the gate open, and I think it was you.",
        "门没关，我看就是你。",
    ),
)
THANKS = (
    ("Thank you for that delivery. It was just what I needed.", "谢谢你送来的东西，正好用得上。"),
    ("I came to say thank you for yesterday's delivery.", "我是来道谢的，昨天多亏你送东西来。"),
    ("That delivery of yours saved me a day. I'm grateful.", "你送来的东西帮我省了一整天，多谢。"),
)
WELCOME = (
    ("It was no trouble at all.", "小事一桩，别客气。"),
    ("Well, you did pay for it.", "你可是付了赏金的。"),
    ("Any time. I was going that way.", "客气什么，顺路的事。"),
)
CONFIDING = say("I had some news from my friend, who said I might pass it on.", "我的朋友有个新消息，说可以告诉你们。")
CONFIDED = say("Give them my best, won't you?", "替我问个好呀。")


def work(good: str) -> Text:
    return say(*_WORK.get(good, ("working", "干活")))


def visit(world: World, other: str) -> Text:
    return say("calling on {who}", "找{who}", who=world.members[other].name)
