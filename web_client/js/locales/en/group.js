export default {
  "group.invite": "Invite",
  "group.inviteThis": "Invite {name} to the call",
  "group.dismiss": "Let go",
  "group.dismissThis": "Let {name} leave the call",
  "group.guests": "Guests in this call",
  "group.joined": "{name} has joined the call.",
  "group.left": "{name} has left the call.",
};
