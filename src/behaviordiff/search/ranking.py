"""The one table that orders a search. A weight only says what is tried first, and never decides a result."""

from enum import IntEnum


class Kind(IntEnum):
    """The kinds of candidate, each with its weight. The heaviest is tried first, and a score orders those of a kind."""

    OPEN_FINDING = 220
    """Look again where the comparison before this edit had a finding."""
    RELEVANT_PAGE = 210
    """Scout a page that is named like a changed file which has no page yet. That costs a tenth of comparing one."""
    PROMISING_PAGE = 200
    """Compare a page that ran changed lines, or failed, when it was scouted."""
    NAMED_PAGE = 190
    """Compare a page whose file was deleted or whose route changed. No line that is left would lead to it."""
    FIRST_BUILT_PAGE = 180
    """Compare one of the first few pages at which the two builds differ."""
    VIEWPORT = 170
    """Compare a page in the viewport that a changed media query asks for."""
    LIKELY_PAGE = 160
    """Scout a page that is likely to load a changed file."""
    CONFIGURED_EXPLORATION = 150
    """Explore all of a page, as `explore` asks. It may write to the servers, so the pages above come first."""
    HINTED_FAULT = 140
    """Fail a request near lines that handle failures. No click reaches those, and a fault costs less than scenarios."""
    FIRST_EXPLORATION = 130
    """Explore the best known page for files that have had no turn, which often makes the unlikely pages needless."""
    NEW_FEATURE = 125
    """Try the controls that came or went on a page, though no changed line is left there. Markup alone can be wrong."""
    UNLIKELY_PAGE = 120
    """Scout any other page."""
    EXPLORATION = 110
    """Explore a page toward the lines that are left."""
    FAULT = 100
    """Fail a request near the lines that are left, though nothing in them hints at it."""
    DATA_EXPLORATION = 95
    """Explore a page with a form, though it has none of the lines. They may need data that is made there."""
    REACHED_PAGE = 90
    """Compare a page on which a scenario ran changed lines. A page has a screenshot, and a step has none."""
    FURTHER_VIEWPORT = 85
    """Compare an added page in the config's other viewports."""
    BUILT_PAGE = 80
    """Compare the other pages at which the builds differ, once the changed lines have had their time."""
    EXTRA_FAULT = 70
    """Fail a request near lines that ran and showed no difference. A check that was dropped leaves no line to run."""
    EXTRA_EXPLORATION = 60
    """Play a few more scenarios on such lines, since they may differ for another input."""
    HELPER_CALLS = 50
    """Call an app's changed helpers outside the browser."""
    EDITED_EXPORT = 30
    """Call an export whose own text changed."""
    REACHED_EXPORT = 20
    """Call an export that uses changed code."""
    OTHER_EXPORT = 10


HAS_OWN_TIME_LIMIT = {Kind.CONFIGURED_EXPLORATION, Kind.FURTHER_VIEWPORT, Kind.HELPER_CALLS}
"""These are tried even when the budget is spent, and take nothing from it."""
OPTIONAL = {Kind.EXTRA_FAULT, Kind.EXTRA_EXPLORATION}
"""These would run no new line, so a search that leaves only them untried was not cut short."""

# Scouting. A page's score is its relevance to a changed file: up to 1 by its name, and up to 3 by its route.
FEW_PAGES, QUICK_LOAD_SECONDS = 6, 3
"""So few are cheaper to load than to guess about, if each loads so quickly."""
RELEVANT, SHARE_OF_KNOWN_RELEVANCE, MARGIN_AFTER_FEW_PAGES = 0.25, 0.7, 0.5
"""Once each file has a page, another is likely only if it is relevant, and not far less so than the known one."""
BY_NAME_ALONE = 1.0
"""A page that is more relevant than this imports the file, so unlikely pages can wait until it is explored."""
LOADS_FOR_A_FILE, RESERVE_TO_COMPARE = 2, 0.6
"""So many pages are scouted before any is compared, while this share of the time is left."""
REMEMBERED = 4.0
"""The relevance of a page on which an earlier run got to the file."""
RESERVE_IF_ALL_HAVE_PAGES, RESERVE_IF_SOME_HAVE_PAGES = 0.65, 0.4
"""The share of the time that scouting leaves to scenarios, by how many of the files have a page to start from."""

# Exploring. A page's score is the sum of its fits to the files that are left.
FIT_IF_LOADED, FIT_BY_USE, FIT_BY_IMPORTERS, FIT_BY_RELEVANCE = 0.1, 3, 2, 0.5
"""What a page gains by loading a file, by how much of it ran, by how much of its importers ran, and by relevance."""
FILE_WITHOUT_TURN = 100.0
"""Outweighs any fit, so that no file waits while another has a second try at its first turn."""
GOOD_FIT, SHARE_OF_BEST_FIT = 1.0, 0.5
"""A good fit is unlikely to be bettered. A page that fits far worse than the best is not explored."""
ALREADY_COMPARED, SECOND_VIEWPORT, EARLIER_TURN = 1.1, 0.25, 1 / 3
"""A compared page costs no capture, a narrow window may have controls of its own, and each turn finds less."""
MAX_RIVALS, RIVAL_FOR_SAME_FILES, MIN_TURN_SHARE = 3, 0.25, 0.3
"""A turn shares the time with the next best by score. A page for other files needs it more than one for the same."""
SHARE_BEFORE_SCOUTING_ENDS = 0.4
"""The first turn is shorter while a better page may still be found."""

# Choosing a step. A move's score is what it would add to the moves that were tried.
NEW_CONTROL, NEW_VALUE, NEW_HERE, NEW_PAIR, NEW_TRIPLES = 10.0, 5.0, 3.0, 2.5, 2.0
"""What a move gains: by its control, its value, its state, the move just before it, and any two moves before it."""
NEW_WITH_DATA, MANY_FORMS = 6.0, 3
"""What a move gains by coming after one, two or many forms that were sent, as it has not yet."""
NEW_AFTER_CHANGE = 3.0
"""What a near move gains by coming after changed lines have run, as it has not yet."""
START_AT_CHECKPOINT = 0.6
"""The share of the scenarios that build on data, once some has been made."""
START_AT_LEAD, NEAR_LEAD, BROKEN_LEAD = 0.85, 20.0, 0.3
"""The share that go on from steps which ran new code, what those gain by being near, and lose by not repeating."""
MANY_FUNCTIONS, FEW_STEPS = 5, 10
"""Such steps promise more the more functions they opened, and cost more the longer they are."""
SEEN_NEAR, FEW_SORTS, FIELD_THAT_RAN_CHANGE = 0.85, 3, 0.65
"""A move that ran a near function gets most of its score, unless more than a few sorts of move run it."""
KEPT_STEP = 0.6
"""A step that came so near may have set something that the page does not show, and is no detour."""
FEW_BARREN_TRIES, MIN_FRESHNESS = 2, 0.05
"""A known move is worth less with each try that ran no new code."""
WIDE_OPEN_CHARACTERS, PATIENCE_IF_OPEN, ALL_CODE_RAN = 300, 3, 0.25
"""It keeps its worth longer if it skips so much code, as in another mode it may not. With none, it loses most."""
MAX_UNTRIED = 15
"""What steps promise at most by the untried controls that they lead to."""
FEW_SIBLINGS, FEW_ROWS, FEW_VALUES = 3, 4, 12
"""The gain falls off by these, since the fiftieth card, row or value has less to teach than the first."""
NO_EFFECT = 0.5
"""A move that does nothing on base is still repeated, since the pull request may have dropped the check on it."""
RELOAD, RELOAD_WITH_STORED_STATE = 0.3, 1.2
ANY_EFFECT = 0.05
"""A step is cheap beside a load, so a scenario with nothing new to try goes on at random."""
APPEARED_BY_STEP, APPEARED_BY_LOAD = 1.5, 0.7
"""A control that the last step revealed is hard to get back to. One on another page is not."""
RELABELLED = 0.2
"""A button that the last step gave another label mostly takes that step back."""
APPEARED_FIELD = 2.0
"""A field that a step has opened is there to be filled in, and any other step may close it again."""
LATER_STEP, GAIN_ON_THE_WAY = 0.85, 1 / 50
"""Score a move mainly by where it leads, less for each step. Otherwise the search never finishes a long path."""
AFTER_DIVERGENCE = 0.3
"""What follows a step at which the sides diverged tells little."""
MIN_RANDOM_FACTOR = 0.6
NOTEWORTHY_GAIN = 1.1
"""A scenario with no step that gains so much has brought nothing new."""
