"""Emoticons and emoji by emotion, and emoji by what they show. Model-labelled, as the word lists are."""

EMOTIONS = {
    "emotion_angry": ">:( >:-( :@ :-@ >_< >.< 😠 😡 😤 🤬 👿 💢 😾 🖕 🗯",
    "emotion_disappointed": ":/ :-/ :\\ :-\\ =/ :| :-| -_- -.- 😞 😒 😕 😑 😐 🙄 😩 😫 😓 🤦 👎 🫤 😣 😖",
    "emotion_disgusted": ":S :s :-S :-& 🤢 🤮 😷 💩 🤧 🥴",
    "emotion_gleeful": ":D :-D =D ;D :P :p :-P :-p ;P ;p =P =p :)) "
    "😂 🤣 😆 😁 😄 😃 😀 😹 😜 😝 😛 🤪 😅 🥳 🎉 🎊 💃 🕺",
    "emotion_happy": ":) :-) =) (: :] =] :o) ;) ;-) ^_^ ^^ ^.^ ^-^ 😊 ☺ 🙂 😇 🤗 😺 😸 😉 😋 🌞 🌈",
    "emotion_romantic": "<3 :* :-* ;* "
    "❤ ♥ ♡ ❣ 💕 💖 💗 💓 💞 💘 💝 💟 💙 💚 💛 💜 🧡 🤍 😍 🥰 😘 😗 😙 😚 😻 😽 💋 💏 💑 🌹 💌 💍",
    "emotion_sad": ":( :-( =( :'( :'-( :[ :(( ;( ;_; </3 😢 😭 😔 😟 🙁 ☹ 😥 😪 😿 💔 🥺 🥲 🥀",
    "emotion_satisfied": ":3 😌 😎 😏 👍 👌 👏 🙌 💪 ✌ ✅ ✔ 💯 🙏 🤝",
    "emotion_surprised": ":O :o :-O :-o =O =o 😮 😯 😲 😳 😱 😦 😧 😨 😵 🙀 🤯 ‼ ⁉",
}

# Single characters and ranges. A later class takes a character from an earlier one.
EMOJI = {
    "other": "☀-➿ ⌚-⌛ ⏩-⏺ ⬅-⬇ ⬛-⬜ ⭐ ⭕ ‼ ⁉ ▪-▫ ▶ ◀ ↔-↙ ↩-↪ 🀄 🃏 🅰-🆚 🌀-🙏 🚀-🛿 🟠-🟫 🤌-🧿 🩰-🫸",
    "signs": "⬅-⬇ ⬛-⬜ ⭕ ‼ ⁉ ▪-▫ ▶ ◀ ↔-↙ ↩-↪ ➡ ✅ ✔ ❌ ❓-❗ ⚠ ⚪-⚫ ⛔ 🚫 🚨 🅰-🆚 🔀-🔤 🔰-🔽 🟠-🟫",
    "sky": "☀-☄ ⛅ ⛈ ☔ ❄ 🌀-🌞 🌤-🌬",
    "sparkles": "✨ ⭐ 🌟 💫 ★-☆ 🎀-🎊 👑 💎",
    "plants": "🌱-🌵 🌾-🍃 ☘",
    "flowers": "🌷-🌼 💐 🥀 ⚘ ✿-❁",
    "food": "🍄-🍿 🌭-🌰 🌽 🥐-🥯 ☕ 🎂",
    "music": "🎤 🎧 🎵-🎼 ♩-♬",
    "sport": "⚽-⚾ 🎽-🏓 🥅-🥏 🥇-🥉",
    "travel": "🚀-🚤 ✈ 🏠-🏰",
    "animals": "🐀-🐿 🦀-🦮 🕊",
    "fashion": "👒-👢 💄-💅 💍",
    "people": "👦-👸 👼 💁-💃 💆-💇 🙅-🙇 🙋 🙍-🙎 🚶 🏃 🤦 🤷 🕺",
    "hands": "👆-👐 ☝ ✊-✍ 🖐 🖕 🙌 🤘-🤟",
    "approval": "👍 👌 👏 💪 ✌",
    "prayer": "🙏 🤲 🕋-🕌 📿",
    "fire": "🔥 💯 💥 💣 ⚡ 🔫 🔪",
    "flags": "🇦-🇿 🚩 🏳-🏴",
    "hearts": "❤ ❣ ♥ ♡ 💓-💟 🖤 🧡 🤍-🤎",
    "broken_heart": "💔",
    "faces": "😀-😷 🙁-🙄 🤐-🤗 🤠-🤯 🥰-🥺 ☹-☻",
    "smiling": "😀-😁 😃-😄 😇 😊 🙂 ☺ 🤗 😌",
    "laughing": "😂 🤣 😅-😆",
    "teasing": "😈-😉 😋 😎-😏 😛-😝 🙃",
    "loving": "😍 🥰 😗-😚 💋",
    "crying": "😢 😭 😥 😪 🥺",
    "unhappy": "😒-😖 😞-😟 😣 😩 😫 🙁 ☹",
    "angry": "😠-😡 😤 🤬 👿",
    "shocked": "😦-😨 😮-😳 😵",
    "cats": "😸-🙀",
    "monkeys": "🙈-🙊",
}
