export default {
  "group.invite": "邀请",
  "group.inviteThis": "邀请{name}加入通话",
  "group.dismiss": "请离",
  "group.dismissThis": "请{name}离开通话",
  "group.guests": "通话中的客人",
  "group.joined": "{name}加入了通话。",
  "group.left": "{name}离开了通话。",
};
