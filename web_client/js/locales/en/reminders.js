export default {
  "reminders.title": "Reminders and timers",
  "reminders.due": "Due",
  "reminders.repeats": "Repeats",
  "reminders.cancel": "Cancel: {text}",

  "initiative.title": "Speaking first",
  "initiative.rate": "Small talk",
  "initiative.often": "Up to every 15 minutes",
  "initiative.sometimes": "Up to once an hour",
  "initiative.rarely": "Up to every 4 hours",
  "initiative.never": "Never",
  "initiative.tact": "It waits for five quiet minutes, and speaks less if you don’t answer. Your reminders sound at any hour.",
  "quiet.title": "Quiet hours",
  "quiet.on": "Every day",
  "quiet.off": "None",
  "quiet.from": "Quiet from",
  "quiet.until": "Quiet until",
};
