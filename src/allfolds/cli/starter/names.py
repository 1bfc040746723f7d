"""What a column's name suggests about its values."""

import json
import keyword
import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: Words that mark an id, wherever they stand in a name.
ID = _set("id uid uuid subjectid participantid patientid userid rownames unnamed")
#: Whole names of things that are numbered one by one.
UNIT = _set(
    "subject subj participant patient person respondent individual student user customer animal "
    "rater judge item pair row index obs record"
)
#: Whole names of categories, which may be coded as numbers.
CODED = _set(
    "batch block bottle center centre city class clinic cluster condition country county district "
    "family firm group herd hospital lab plot race region school site state team tray treatment "
    "type zip"
)
#: Words that may follow one of those, as in "subject no".
NUMBERED = _set("no nr num number code")
COUNT = _set(
    "n num number count counts accidents admissions articles calls cases children citations claims "
    "clicks deaths errors events goals incidence incidents offspring seizures visits"
)
RATING = _set("rating likert grade stage severity satisfaction agreement stars rank")
TIME = _set(
    "t time times futime stime survtime duration survival surv followup lifetime tenure os pfs "
    "minutes hours day days week weeks month months years"
)
MEASUREMENT = _set(
    "age amount bmi bp cm concentration cost dist distance dose height income iq kg length mark "
    "marks mass mm ms percent pressure price salary score speed temp temperature volume weight "
    "width year"
)
CENSORING = _set("cens censor censored censoring")
EVENT = _set("status event dead death died failed failure relapse observed")
#: A status of these kinds is a predictor, and says nothing of censoring.
OTHER_STATUS = _set("marital smoking smoker employment insurance")


def words_of(name: str) -> list[str]:
    """The words of subject_id, SubjectID or subject.id, in lower case."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", parted.casefold())


def mentions(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def is_called(name: str, words: frozenset[str]) -> bool:
    """Whether the name is one of the words, as in "patient" and "patient no", not "patient age"."""
    first, *rest = words_of(name) or [""]
    return first in words and NUMBERED.issuperset(rest)


def in_formula(name: str) -> str:
    plain = name.isidentifier() and not keyword.iskeyword(name)
    return name if plain else f"`{name}`"


def quoted(text: str) -> str:
    """JSON strings are YAML strings, and hold no line break."""
    return json.dumps(text, ensure_ascii=not text.isprintable())
