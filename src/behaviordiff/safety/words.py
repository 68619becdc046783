"""Guesses from its words whether an address or a label stands for a command. In doubt, it does."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

# A space in a phrase stands for any separator, or for none. Case and accents do not count.
_SIGN_OUT = """
    log out, log off, sign out, sign off, end session, abmelden, abmeldung, ausloggen, déconnexion, déconnecter,
    cerrar sesión, salir, desconectar, sair, terminar sessão, encerrar sessão, esci, disconnetti, uitloggen, afmelden,
    logga ut, logg ut, log ud, kirjaudu ulos, wyloguj, odhlásit, kijelentkezés, deconectare, çıkış, keluar, đăng xuất,
    выйти, выход, вийти, αποσύνδεση, تسجيل الخروج, התנתק,
    ログアウト, サインアウト, 退出登录, 登出, 注销, 로그아웃, ออกจากระบบ
"""
_WRITE = """
    delete, remove, destroy, erase, purge, wipe, cancel, revoke, deactivate, unsubscribe, unfollow, unpublish, approve,
    reject, upvote, downvote, add to cart, add to basket, empty cart, empty basket, clear cart, mark read, mark as read,
    löschen, loeschen, entfernen, stornieren, kündigen, kuendigen, abbestellen, widerrufen,
    supprimer, effacer, retirer, annuler, résilier, désabonner, désinscrire, désinscription,
    eliminar, borrar, quitar, cancelar, anular, darse de baja, excluir, apagar, remover, deletar,
    elimina, eliminare, cancella, rimuovi, annulla, disiscriviti, verwijder, verwijderen, annuleren, opzeggen,
    uitschrijven, radera, ta bort, slet, slett, poista, usuń, anuluj, smazat, odstranit, törlés, șterge, sil,
    hapus, xóa, удалить, отменить, отписаться, видалити, διαγραφή, حذف, מחק,
    削除, 退会, 解約, 删除, 刪除, 取消, 退订, 삭제, 탈퇴
"""
_QUESTION = "how, why, what, when, wie, warum, pourquoi, cómo, come, hoe, jak, как"
_FOLDER_OF_ARTICLES = re.compile(
    r"(/[a-z]{2}(-\w+)?)?/(blog|news|articles?|docs?|guides?|help|faq|support|learn|wiki)/"
)
_FILE = re.compile(r"\.(?!(?:html?|php|aspx?|ashx|jsp|cfm|cgi|pl|do|action)$)[a-z][a-z0-9]{0,10}$|@\d+\.\d", re.I)
_COMMAND_WITH_FORMAT = re.compile(r"/\d+/\w+\.(json|xml)$")
_FREE_TEXT_KEY = re.compile(r"q|s|query|search|term|keywords?|tag|text|family|icons?|icon_names", re.IGNORECASE)
_FIRST_UNSPACED_LETTER = "\u0e00"
"""Thai, and the scripts of East Asia after it, do not set each word apart."""
MAX_WORDS_IN_A_LABEL = 4
MIN_WORDS_IN_A_TITLE = 3
MIN_WORDS_IN_A_SENTENCE = 6


def to_plain_words(text: str) -> str:
    """Turns `deleteUser/3` into `delete user 3`. controls.js does the same before it looks for `SIGN_OUT`."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char)[0] != "M")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Za-z])", " ", letters)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _compile_phrases(phrases: str, *more: str) -> re.Pattern[str]:
    """Compiles a pattern for plain words, which means the same in JavaScript."""
    each = [to_plain_words(phrase).replace(" ", " ?") for phrase in phrases.split(",")]
    spaced = "|".join(phrase for phrase in each if phrase < _FIRST_UNSPACED_LETTER)
    unspaced = [phrase for phrase in each if phrase >= _FIRST_UNSPACED_LETTER]
    return re.compile("|".join([f"(?:^| )(?:{spaced})(?: |$)", *unspaced, *more]))


# The further patterns are for names that run words together, such as `dologout` and `deleteuser`.
SIGN_OUT = _compile_phrases(_SIGN_OUT, "(?:log|sign)(?:out|off)(?: |$)")
_WRITES = _compile_phrases(_WRITE, "(?:^| )(?:do)?(?:delete|remove|destroy)(?![drs]s?(?: |$))")
_ASKS = _compile_phrases(_QUESTION)


def label_is_a_command(label: str) -> bool:
    """Whether a link's text is a command. A long one, or a question, is the title of something to read."""
    words = to_plain_words(label)
    return _has_command(words) and len(words.split()) <= MAX_WORDS_IN_A_LABEL and not _ASKS.search(words)


@lru_cache(maxsize=4096)
def address_is_a_command(url: str) -> bool:
    """True for `/posts/3/delete` and `/?do=logout`, but not for `/blog/how-to-remove-stains` or `/icons/delete.svg`."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return True
    if "viewMode=story" in parts.query:
        return False
    is_route = parts.fragment.startswith(("/", "!/"))
    return (
        _path_is_a_command(unquote(parts.path), has_query=bool(parts.query))
        or _query_is_a_command(parts.query)
        or (is_route and address_is_a_command("/" + parts.fragment.partition("#")[0].lstrip("!/")))
    )


def _path_is_a_command(path: str, has_query: bool) -> bool:
    if _FILE.search(path) and not _COMMAND_WITH_FORMAT.search(path) and not _ends_in_a_command(path):
        return False
    *folders, name = map(to_plain_words, re.sub(r"(/index)?\.html?$", "", path).rstrip("/").split("/"))
    # A command needs to be told what to act on. An article's address has only its title.
    names_a_record = has_query or any(part.isdigit() for part in (*folders[-1:], name.rpartition(" ")[2]))
    is_published = bool(_FOLDER_OF_ARTICLES.match(path)) or path.endswith((".html", ".htm"))
    if is_published and not names_a_record and len(name.split()) >= MIN_WORDS_IN_A_TITLE:
        name = ""
    return any(_has_command(words) and not _is_a_sentence(words) for words in (*folders, name))


def _ends_in_a_command(path: str) -> bool:
    """Whether what follows the last dot is a command and no file's type, as in `/api/cart.remove`."""
    return _has_command(to_plain_words(path.rpartition(".")[2]))


def _query_is_a_command(query: str) -> bool:
    for key, value in parse_qsl(query, keep_blank_values=True):
        # A value with a slash or a dot is another address, which is judged if it is ever requested.
        is_word = not _FREE_TEXT_KEY.fullmatch(key) and not re.search(r"[/.]", value)
        if label_is_a_command(key) or (is_word and label_is_a_command(value)):
            return True
    return False


def _is_a_sentence(words: str) -> bool:
    count = len(words.split())
    if _ASKS.search(words):
        return count >= MIN_WORDS_IN_A_TITLE
    return count >= MIN_WORDS_IN_A_SENTENCE and not (SIGN_OUT.match(words) or _WRITES.match(words))


def _has_command(words: str) -> bool:
    return bool(SIGN_OUT.search(words) or _WRITES.search(words))
