"""The paper's claims, each judged from the results."""

from benchmarks.study.experiment import Result, across, gain

HEADER = ("the paper says", "on these sets", "reproduces?")
# The paper's figures: counts of its 13 sets, and points.
_RECALL_WINS, _AUC_WINS, _SETS = 9, 7, 13
_BEST_RECALL_GAIN = 60
_WORST_ACCURACY_LOSS = 5.4


def judge(results: list[Result]) -> list[tuple[str, str, str]]:
    names, n = [result.data.name for result in results], len(results)
    recall, accuracy, auc = (gain(results, "da1", s) for s in ("recall", "accuracy", "roc_auc"))
    worst_of_a_wnb = gain(results, "a_wnb", "accuracy").min()
    over_da2 = gain(results, "da1", "recall", over="da2")
    biased = (across(results, "nb", "recall") < across(results, "nb", "accuracy")).sum()
    sizes = [len(result.data.y) for result in results]
    smallest, worst = sizes.index(min(sizes)), recall.argmin()
    claims = [
        (
            "Plain naive Bayes favours the common class",
            f"its recall is below its accuracy on {biased} of {n}",
            biased > n / 2,
        ),
        (
            f"DA1 beats `nb` in AUC on {_AUC_WINS} of {_SETS} sets",
            f"on {(auc > 0).sum()} of {n}; mean change {auc.mean():+.1f} points",
            (auc > 0).mean() >= _AUC_WINS / _SETS,
        ),
        (
            f"DA1 beats `nb` in recall on {_RECALL_WINS} of {_SETS} sets",
            f"on {(recall > 0).sum()} of {n}; mean change {recall.mean():+.1f} points",
            (recall > 0).mean() >= _RECALL_WINS / _SETS,
        ),
        (
            f"Recall rises by up to {_BEST_RECALL_GAIN}% (read here as points)",
            f"best change {recall.max():+.0f} points, on {names[recall.argmax()]}",
            round(recall.max()) >= _BEST_RECALL_GAIN,
        ),
        (
            f"DA-WNB loses at most {_WORST_ACCURACY_LOSS} points of accuracy",
            f"DA1's worst change is {accuracy.min():+.1f}, on {names[accuracy.argmin()]}",
            accuracy.min() >= -_WORST_ACCURACY_LOSS,
        ),
        (
            "DA-WNB is steadier in accuracy than A-WNB, which loses up to 14.3 points",
            f"worst change {accuracy.min():+.1f} for DA1, {worst_of_a_wnb:+.1f} for A-WNB",
            accuracy.min() > worst_of_a_wnb,
        ),
        (
            "DA1 has better recall than DA2 on two sets, and is level elsewhere",
            f"ahead on {(over_da2 > 0).sum()}, behind on {(over_da2 < 0).sum()}; "
            f"mean difference {over_da2.mean():+.1f} points",
            over_da2.mean() > 0,
        ),
        (
            "The weighting can lower recall on a small sample",
            f"{recall[smallest]:+.0f} points on the smallest set, {names[smallest]}; the worst "
            f"change is {recall[worst]:+.0f}, on {names[worst]} with {sizes[worst]:,} rows",
            recall[smallest] < 0,
        ),
    ]
    return [(claim, found, "yes" if holds else "**no**") for claim, found, holds in claims]
