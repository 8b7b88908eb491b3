export default {
  "listening.title": "聆听方式",
  "listening.default": "跟随服务器设置",
  "listening.open": "一直聆听",
  "listening.wake": "叫“{name}”时才听",
  "listening.push-to-talk": "按键说话",
  "listening.wakeHint": "其他谈话不会保留。接着聊不用再叫名字，聊完可以说“去睡觉吧”。",
  "listening.wakeUp": "叫醒",
  "status.dozing": "正在打盹，叫一声“{name}”就醒",
};
