"""The writer's own words: a text without markup, links, handles, quoted replies and signatures.

Saved models depend on the result, so any change here is a new model format.
"""

import html
import re
from collections.abc import Iterator
from unicodedata import normalize

MOST_CHARACTERS = 30_000  # of one text; the rest is not read

_HTML = (
    "a|b|i|u|s|em|strong|span|font|img|sub|sup|small|big|center|html|body|code|input|meta|o:p|"
    "table|tbody|thead|td|th|ul|ol|mark|strike|del|ins|label"
)
_BBCODE = "b|i|u|s|strike|spoiler|url|color|size|font|center|noparse|code|o?list|table|td|th"
_ATTRIBUTES = r"(?:\s+[\w:-]+=[^<>]{0,2000})?\s?/?>"  # but not <sigh>, nor "a <b and c> d"
# In order. A block ends within a bounded reach, so that unclosed ones cost no more than the text.
_MARKUP = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"<(blockquote|script|style|head)\b[^<>]*>(?s:.{0,5000}?)</\1>", "\n\n"),
        (r"<!--(?s:.{0,5000}?)-->|<!doctype[^<>]*>", ""),
        (r"\[(quote|img)\b[^\[\]]*\](?s:.{0,5000}?)\[/\1\]", "\n\n"),
        (rf"</?(?:p|div|li|tr|hr|h[1-6]|pre|blockquote){_ATTRIBUTES}", "\n\n"),
        (r"\[/?(?:h[1-6]|hr|tr|quote|\*)\]", "\n\n"),
        (rf"<br{_ATTRIBUTES}", "\n"),
        (rf"</?(?:{_HTML}){_ATTRIBUTES}|\[/?(?:{_BBCODE})(?:=[^\[\]]*)?\]", ""),
        (r"!\[[^\[\]]*\]\([^()\s]*\)|\[\[VIDEOID:\w*\]\]", ""),
        (r"\[([^\[\]]*)\]\((?:https?:|www\.|/)[^()\s]*\)", r"\1"),
        (r"\[\[ASIN:\w+ ?([^\[\]]*)\]\]", r"\1"),
    ]
]
_BOLD = re.compile(r"\*\*(?=\S)([^*\n]+)\*\*|^#{1,6} ", re.MULTILINE)
_LINK = re.compile(r""" ?<?(?:https?://|\bwww\.|\bpic\.twitter\.com/)[^\s<>"]*[^\s<>".,;:!?)]>?""")
_ENTITY = re.compile(r"&(?:amp;)?(#?[A-Za-z0-9]{2,8};)")
_LABEL_TAG = re.compile(r"#(?i:sarcasm|sarcastic|irony|ironic|not)\b *")
_INVISIBLE = re.compile("\x1b\\[[\\d;]*m|[\x00\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")

HANDLE = re.compile(r"(?<![\w@])@\w+(?:[.-]\w+)*")
_OPENING_HANDLES = re.compile(r"\A(?:(?:RT\s+|[.“\"])?@\w++(?:[.-]\w+)*+(?!['’])[\s:,]*+)+")
_CLOSING_HANDLE = re.compile(r"(?<!\S)(?:(?:cc|via):?\s)?@[\w.-]*\w([.!?]*)\Z")

_UNTICKED = "☐□◻⬜🔲🔳▢"
_QUOTED_OR_UNTICKED = re.compile(rf"\s*(?:>(?![.:_!<(])|[-*]? ?(?:[{_UNTICKED}]|\[ ?\]))")
_RULE = re.compile(r"\s*[-=_*~]{3}(?:[^\n]{0,40}[-=_*~]{3})?[-=_*~]*\s*\Z")
_WROTE = "wrote|schrieb|escribió|a écrit|scritto|escreveu|schreef"
_REPLY_HEADER = re.compile(
    rf"""(?:^[ \t]*|(?<=[.!?>][ ]))(?:
          (?:On|Am|El|Le|Il|Em|Op)[ ](?=[^\n]{{0,60}}(?:\d|day,|@))
            [^\n]{{0,160}}(?:\n[^\n]{{0,80}})?\b(?:{_WROTE})[^\n:]{{0,80}}:
        | -{{2,9}}[ ]?(?i:original[ ]message|forwarded[ ]message|ursprüngliche|mensaje[ ]original)
        | (?:From|Von|De):[ ][^\n]{{0,200}}\n[ \t]*(?:Sent|Date|To|Gesendet|Enviado|Envoyé)[ ]?:
        | \#\#-[ ]Please[ ]type
    )""",
    re.VERBOSE | re.MULTILINE,
)
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening)|greetings|to whom it may concern"
    r"|hallo|hola|bonjour|sehr geehrte)\b(?:,? [\w.'/&-]+){0,4} ?[,:!.]?"
)
_FOOTER = re.compile(
    r"--\Z|(?i:sent (?:from|via|with) (?:my |mail |outlook|yahoo)[\w ®]{0,40}\.?\Z"
    r"|get outlook for|confidentiality notice|disclaimer: this (?:e-?mail|message)"
    r"|this (?:e-?mail|message)\b.{0,80}\b(?:confidential|intended (?:only|solely)))"
)
_SIGN_OFF = re.compile(
    r"(?i:(?:(?:with )?(?:kind|best|warm|many|yours)(?:est)? |thanks (?:and|&) )?"
    r"(?:regards|wishes|sincerely|faithfully|truly)|best|yours|saludos|cordialement"
    r"|(?:mit freundlichen|viele) grüßen?|(?P<thanks>(?:many )?thanks|thank you|cheers))"
    r"(?:[,.!]?|, (?-i:[A-Z])[\w.]*(?: [\w.]+)?)"
)
# Many exports put a ticket on one line.
_INLINE_SIGNATURE = re.compile(
    r"(?<=[.!?]) +(?:(?:(?:Kind|Best|Warm) [Rr]egards|Regards|Sincerely|Yours \w+ly),? +[A-Z]"
    r"|Sent from my (?:iP|Samsung|Galaxy|Android))[^\n]{0,300}\Z"
)
_CONTACT = re.compile(r"\w@\w+\.\w|\+\d[\d ()-]{7}|\b(?i:tel|phone|mobile)\b\W{1,3}\d")
_SENTENCE_LIKE = re.compile(r"[!?]|\b[a-z]+ [a-z]+\b|[a-z]{4}\.\Z")
_LONGEST_SIGNATURE_LINE = 12  # words


def own_words(text: str, keep_label_tags: bool = False) -> str:
    """What is left is in the writer's spelling and spacing, so that it can be quoted."""
    text = text[: 2 * MOST_CHARACTERS].replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii() or "\0" in text or "\x1b" in text:
        text = _INVISIBLE.sub("", normalize("NFC", _SURROGATE.sub("\ufffd", text)))
    text = _LINK.sub("", _without_markup(text))
    if "&" in text:  # after the links, whose `&reg=2` is no entity; an escaped tag is markup too
        text = _without_markup(_ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), text))
    if "#" in text and not keep_label_tags:
        text = _LABEL_TAG.sub("", text)
    text = _BOLD.sub(r"\1", text[:MOST_CHARACTERS])
    text = _INLINE_SIGNATURE.sub("", "\n".join(_own_lines(text)).strip())
    if "@" in text:
        text = _OPENING_HANDLES.sub("", text)
        while found := _CLOSING_HANDLE.search(text, max(len(text) - 80, 0)):
            text = text[: found.start()].rstrip(" ,\n") + found[1]
    return text


def _without_markup(text: str) -> str:
    if "<" in text or "[" in text:
        for pattern, replacement in _MARKUP:
            text = pattern.sub(replacement, text)
    return text


def _own_lines(text: str) -> Iterator[str]:
    if ":" in text or "--" in text or "##" in text:
        while header := _REPLY_HEADER.search(text):
            before, after = text[: header.start()], text[header.end() :]
            if not after.lstrip().startswith(">"):  # with no quote marks, all that follows is old
                text = before if before.strip() else after
                break
            text = before + after
    lines = text.split("\n")
    if len(lines) == 1:  # "> 3 hours on hold" quotes nobody
        yield text
        return
    lines = [x for x in lines if not (_QUOTED_OR_UNTICKED.match(x) or _RULE.match(x))]
    filled = [(place, line.strip()) for place, line in enumerate(lines) if line.strip()]
    if len(filled) > 1 and _GREETING.fullmatch(filled[0][1]):
        del filled[0]
    for number in range(1, len(filled)):
        if _opens_signature(
            filled[number][1], [line for _, line in filled[number + 1 : number + 9]]
        ):
            del filled[number:]
            break
    yield from lines[filled[0][0] : filled[-1][0] + 1] if filled else ()


def _opens_signature(line: str, following: list[str]) -> bool:
    if not (found := _SIGN_OFF.fullmatch(line) or line == "--"):
        rest = [line, *following]  # with no sign-off: names, and then a way to reach them
        is_card = any(map(_CONTACT.search, rest)) and not any(map(_SENTENCE_LIKE.search, rest))
        return is_card or bool(_FOOTER.match(line))
    # A name must follow a bare "Thanks", which may otherwise be the sarcasm itself.
    if not following:
        return found is True or not found["thanks"] or line.endswith(",")
    name = following[0]
    return len(name.split()) <= _LONGEST_SIGNATURE_LINE and not re.search(r"[a-z]{3}[.!?]\Z", name)
