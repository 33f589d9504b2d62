"""What a column's name says of its role, in several languages."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto

from scorefold.tables.class_names import words_of


class Sense(Enum):
    TRUE = auto()
    CLASS = auto()
    PREDICTED = auto()
    PROBABILITY = auto()
    SCORE = auto()
    LOGIT = auto()
    ID = auto()
    BOOKKEEPING = auto()
    FILLER = auto()


# Without accents. Outside the Latin script a word matches anywhere, as it may lack spaces around.
_WORDS = {
    Sense.TRUE: """
        true truth ytrue groundtruth gt actual actuals gold golden observed obs expected reference
        real reel reelle reale vrai vraie verite observe wahr wahre wahrer wahrheit tatsachlich
        tatsachliche verdad verdadero verdadera verdadeiro verdadeira observado vero vera werkelijk
        gercek aktual prawdziwa 真实 真實 实际 實際 真值 正解 実際 実測 실제 정답 истин факт""",
    Sense.CLASS: """
        label labels class classes target targets y ytest outcome response category answer klasse
        classe clase klasa etiqueta etiquette etichetta etiket rotulo cible ziel objetivo alvo
        categoria categorie kategorie sinif kelas 标签 標籤 类别 類別 ラベル クラス
        레이블 라벨 클래스 метка класс""",
    Sense.PREDICTED: """
        pred preds ypred predict predicted prediction predictions predlabel hat yhat output guess
        estimate estimated forecast fitted scored inferred vorhersage vorhergesagt vorhergesagte
        prognose predit predite prevu prediccion predicho predicha previsto prevista previsao
        predicao predito predizione predetto previsione voorspelling voorspeld tahmin prediksi
        predykcja 预测 預測 予測 예측 прогноз предсказ""",
    Sense.PROBABILITY: """
        p pr prob probs proba probas yprob yproba phat probability probabilities likelihood
        propensity posterior softmax sigmoid wahrscheinlichkeit probabilite probabilidad
        probabilidade probabilita kans olasilik probabilitas prawdopodobienstwo 概率 機率 確率 확률
        вероятн""",
    Sense.SCORE: """
        score scores yscore risk confidence conf decision margin punktzahl puntuacion puntaje
        pontuacao punteggio skor 得分 分数 分數 评分 置信度 スコア 점수 оценка балл""",
    Sense.LOGIT: "logit logits logodds odds",
    Sense.ID: "id ids uuid guid key index idx row rowid unnamed nr 编号 序号 番号",
    Sense.BOOKKEEPING: """
        fold kfold split resample repeat seed epoch run batch weight weights threshold cutoff loss
        error time timestamp date rank decile correct pvalue std 权重""",
    Sense.FILLER: """
        ground test val oof is of the value values name model raw function log final positive pos
        de 值 値 结果 값""",
}
_SENSES = {word: sense for sense, words in _WORDS.items() for word in words.split()}
_ANYWHERE = re.compile("|".join(sorted((w for w in _SENSES if not w.isascii()), key=len)[::-1]))
_ONLY_OF_THE_TRUTH = {"truth", "ytrue", "groundtruth", "actual", "actuals"}
_OF_AN_OUTPUT = {Sense.PREDICTED, Sense.PROBABILITY, Sense.SCORE, Sense.LOGIT}


def _split(name: str) -> list[str]:
    name = unicodedata.normalize("NFKC", name).replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    bare = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))
    name = re.sub(r"(?i)\bp[\W_]value", "pvalue", unicodedata.normalize("NFC", bare))
    name = re.sub(r"[\u0400-\u04ff]+", lambda found: found[0].lower(), name)
    # A Russian word's ending goes with its stem.
    parts = re.split(rf"({_ANYWHERE.pattern})[\u0400-\u04ff]*", name)
    return [word for i, part in enumerate(parts) for word in ([part] if i % 2 else words_of(part))]


def _words_in(names: Iterable[object]) -> set[str]:
    return {word for name in names for word in _split(str(name))}


class Name:
    def __init__(self, name: str, subjects: Iterable[object] = ()) -> None:
        """The words of `subjects` have no sense of their own: "loss", where that is a class."""
        self._words = set(_split(name))
        known = (self._words & _SENSES.keys()) - _words_in(subjects)
        self.senses = {_SENSES[word] for word in known}
        # What it is about, as "churn" in `churn_probability`.
        self.subject = self._words - known

    def says(self, *senses: Sense) -> bool:
        return not self.senses.isdisjoint(senses)

    @property
    def is_output(self) -> bool:
        return self.says(*_OF_AN_OUTPUT)

    @property
    def is_aside(self) -> bool:
        """Whether it is bookkeeping, like `fold` or `prediction_time` but not `label_id`."""
        if self.says(Sense.TRUE, Sense.CLASS):
            return False
        return self.says(Sense.BOOKKEEPING) or (self.says(Sense.ID) and not self.is_output)

    @property
    def may_be_flag(self) -> bool:
        """Whether it may only mark some rows, like `gold` or `observed` but not `actual`."""
        is_firm = self.says(Sense.CLASS) or not self._words.isdisjoint(_ONLY_OF_THE_TRUTH)
        return self.says(Sense.TRUE) and ("is" in self._words or not is_firm)

    def is_only_about(self, subjects: Iterable[object] = ()) -> bool:
        """Whether it names no other subject: `score` names none, and `credit_score` credit."""
        return self.subject <= _words_in(subjects)
