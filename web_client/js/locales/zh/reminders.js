export default {
  "reminders.title": "提醒和计时器",
  "reminders.due": "已到时间",
  "reminders.repeats": "会重复",
  "reminders.cancel": "取消：{text}",

  "initiative.title": "主动开口",
  "initiative.rate": "主动闲聊",
  "initiative.often": "最多每 15 分钟一次",
  "initiative.sometimes": "最多每小时一次",
  "initiative.rarely": "最多每 4 小时一次",
  "initiative.never": "从不",
  "initiative.tact": "安静五分钟后才会开口；你不搭话，它就少说。你定的提醒任何时候都会响。",
  "quiet.title": "免打扰时段",
  "quiet.on": "每天",
  "quiet.off": "不设",
  "quiet.from": "开始时间",
  "quiet.until": "结束时间",
};
