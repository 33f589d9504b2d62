import numpy as np
import pytest

from scorefold.errors import InvalidInputError
from scorefold.workflows.datasets.preview import preview_file
from scorefold_schemas.files import PreviewQuery
from tests.tables.role_samples import ROWS, S, as_csv, named

YES, SAID = named(S.y, "No", "Yes"), named(S.pred, "No", "Yes")
PETS = ["cat", "dog", "bird"]
PET, PET_SAID = named(S.k, *PETS), named(S.probs.argmax(0), *PETS)
SORTED = S.probs[[2, 0, 1]]
ONE = {"positive_label": 1}


def lists(*columns):
    return [str(list(map(float, row))) for row in zip(*columns, strict=True)]


@pytest.fixture
def preview(tmp_path, context):
    def of(header, columns, **query):
        path = tmp_path / "table.csv"
        path.write_text(as_csv(header, columns), encoding="utf-8")
        return preview_file(path, PreviewQuery(header=True, **query), context)

    return of


# In the header, a role's mark follows its column: t, p, s, or * for probabilities.
CASES = [
    ("y_true:t,y_score:s,fold", [S.y, S.p, S.fold], ONE),
    ("label:t,score:s,is_mobile", [S.y, S.p, S.related], ONE),
    ("credit_score,actual:t,probability:s", [S.credit, S.y, S.p], ONE),
    ("label:t,predicted_score:s", [S.y, (1000 * S.p).astype(int)], ONE),
    ("label:t,prediction:s", [S.y, (1000 * S.p).astype(int)], ONE),
    ("y_true:t,y_pred:s", [S.y, S.p], ONE),
    ("customer_id,gender,churn:t,churn_probability:s", [S.id, S.related, S.y, S.p], ONE),
    ("id,vip,Survived:t,xgb:s", [S.id, S.flag, S.y, S.p], ONE),
    ("label:t,logit,prob:s,weight", [S.y, S.logit, S.p, S.noise], ONE),
    ("label:t,p_value,decision_function:s", [S.y, S.noise, S.logit], ONE),
    ("label:t,pred:p,credit_score,ratio", [S.y, S.pred, S.credit, S.noise], ONE),
    ("label_id:t,pred_id:p,pred_correct", [S.y, S.pred, (S.y == S.pred) * 1], ONE),
    ("target:t,flagged:p,score:s", [S.y, S.pred, S.p], ONE),
    ("label:t,score:s", [S.y, [f"{100 * p:.2f}%" for p in S.p]], ONE),
    ("label:t,prob_no:s", [YES, S.q], {"positive_label": "No"}),
    ("y:t,p0:s", [S.y, S.q], {"positive_label": 0}),
    ("label:t,score:s", [named(S.y, "not churn", "churn"), S.p], {"positive_label": "churn"}),
    ("Vorhersage:p,Tatsächlich:t,Wahrscheinlichkeit:s", [S.pred, S.y, S.p], ONE),
    ("étiquette réelle:t,prédiction:p,probabilité:s", [S.y, S.pred, S.p], ONE),
    ("Предсказание:p,Истинный класс:t,Вероятность:s", [S.pred, S.y, S.p], ONE),
    ("予測ラベル:p,正解ラベル:t,スコア:s", [S.pred, S.y, S.p], ONE),
    ("truth:t,bert:p", [PET, PET_SAID], {}),
    ("true_label:t,label:p,score", [PET, PET_SAID, S.probs.max(0)], {}),
    ("ticket_class,species:t,prediction:p", [S.flag, PET, PET_SAID], {}),
    (
        "label:t,prob_no:*,prob_yes:*",
        [YES, S.q, S.p],
        {"labels": ["No", "Yes"], "positive_label": "Yes"},
    ),
    (
        "pred:p,obs:t,Yes:*,No:*,rowIndex,mtry,Resample",
        [SAID, YES, S.p, S.q, S.id, S.flag, S.fold],
        {"labels": ["Yes", "No"], "positive_label": "Yes"},
    ),
    ("predict:p,p0:*,p1:*,default:t", [S.pred, S.q, S.p, S.y], {"labels": [0, 1], **ONE}),
    (
        "label:t,features,rawPrediction,probability:*,prediction:p",
        [S.y * 1.0, lists(S.noise, S.p), lists(-S.logit, S.logit), lists(S.q, S.p), S.pred * 1.0],
        {"labels": [0, 1], **ONE},
    ),
    (
        "age,Purchase:t,prediction_label:p,prediction_score:s",
        [S.credit, S.y, S.pred, S.top],
        {"y_score_of": "predicted", **ONE},
    ),
    (
        "真实标签:t,猫_概率:*,狗_概率:*,鸟_概率:*",
        [named(S.k, "猫", "狗", "鸟"), *S.probs],
        {"labels": ["猫", "狗", "鸟"]},
    ),
    (
        "kind:t,Prob_Cat:*,ratio,Prob_Dog:*,Prob_Bird:*",
        [PET, S.probs[0], S.noise, *S.probs[1:]],
        {"labels": PETS},
    ),
    (
        "truth:t,.pred_class:p,.pred_cat:*,.pred_dog:*,.pred_bird:*",
        [PET, PET_SAID, *S.probs],
        {"labels": PETS},
    ),
    (
        "y:t,P(cat):*,P(dog):*,P(bird):*,P(fox):*",
        [PET, *S.probs, np.zeros(ROWS)],
        {"labels": [*PETS, "fox"]},
    ),
    ("y:t,p_0:*,p_1:*,p_2:*", [np.maximum(S.k, 1), *S.probs], {"labels": [0, 1, 2]}),
    ("y:t,proba_0:*,proba_1:*,proba_2:*", [PET, *SORTED], {"labels": sorted(PETS)}),
    (
        "y:t,logit_cat:*,logit_dog:*,logit_bird:*",
        [PET, *S.logits],
        {"labels": PETS, "y_proba_are": "logits"},
    ),
    ("id,churn:t,prediction:p", [[1, 2, 3, 4], [0, 1, 1, 0], [0, 1, 0, 0]], ONE),
    ("gold:t,label:p,score:s", [S.y, S.pred, S.p], ONE),
    ("observed:t,score:s,is_mobile", [S.y, S.p, S.related], ONE),
    ("y_true:t,score:s,is_mobile", [S.flag, S.p, S.y], ONE),
    ("label:t,prob_error:s", [named(S.y, "ok", "error"), S.p], {"positive_label": "error"}),
    (
        "label:t,loss,prob_win:s",
        [named(S.y, "loss", "win"), S.noise, S.p],
        {"positive_label": "win"},
    ),
    *(
        (
            f"result:t,fold,loss_value,{','.join(form.format(each) + ':*' for each in classes)}",
            [named(S.k, *classes), S.fold, S.noise, *S.probs],
            {"labels": classes},
        )
        for classes in (["win", "draw", "loss"], ["error", "run", "time"], ["date", "id", "row"])
        for form in ("prob_{}", "{}", "{}_score")
    ),
    (
        "y:t,p_win:*,p_draw:*,p_loss:*",
        [named(np.minimum(S.k, 1), "win", "draw"), *S.probs],
        {"labels": ["win", "draw", "loss"]},
    ),
    # Unsure.
    *(
        (f"{truth},{output},{flag}", [S.y, values, S.flag], {})
        for truth in ("label", "fraud")
        for output, values in (("score", S.p), ("pred", S.pred))
        for flag in ("is_gold", "observed", "reference", "is_actual")
    ),
    ("label,score,is_gold", [S.y, S.p, S.related], {}),
    ("label,score,observed", [S.y[:12], S.p[:12], S.flag[:12]], {}),
    ("y:t,proba_0:*,proba_1:*,proba_2:*", [PET, *S.probs], {}),
    ("y:t,probs:*", [PET, lists(*S.probs)], {}),
    ("y:t,is_cat,is_dog,is_bird", [PET, *np.eye(3, dtype=int)[S.k].T], {}),
    ("label:t,score:s", [S.y, S.q], {}),
    ("label:t,score:s", [named(S.y, "left", "stayed"), S.p], {}),
    ("label:t,score:s", [S.y + 1, S.p], {}),
    ("label:t,confidence", [S.y, S.top], ONE),
    ("label:t,is_mobile", [S.y, S.related], ONE),
    ("label:t,prob_xgb,prob_forest", [S.y, S.p, S.noise], ONE),
    ("label:t,pred_a,pred_b", [S.y, S.pred, S.related], ONE),
    ("label,target,score", [S.y, S.related, S.p], {}),
    ("Purchase,Label,Score", [S.y, S.pred, S.top], {}),
    ("Purchase,Label,Score", [S.y, S.pred, S.p], {}),
    ("id,gender,probability", [S.id, S.flag, S.p], {}),
    ("a,b", [S.y, S.pred], {}),
]


@pytest.mark.parametrize(("marked", "columns", "more"), CASES, ids=[case[0] for case in CASES])
def test_roles_go_by_names_and_values(preview, marked, columns, more):
    marks = dict(entry.partition(":")[::2] for entry in marked.split(","))
    roles = {"t": "y_true", "p": "y_pred", "s": "y_score"}
    expected = {roles[mark]: name for name, mark in marks.items() if mark in roles}
    if probabilities := [name for name, mark in marks.items() if mark == "*"]:
        expected["y_proba"] = probabilities
    found = preview(",".join(marks), columns).roles
    assert found.model_dump(exclude_none=True) == expected | more


def test_a_named_truth_settles_the_rest(preview):
    table = "label,target,score", [S.related, S.y, S.p]
    assert preview(*table).choices.rivals == {"y_true": ["label", "target"]}
    roles = preview(*table, y_true="Target").roles
    assert (roles.y_true, roles.y_pred, roles.y_score) == ("target", None, "score")
    with pytest.raises(InvalidInputError, match="nearest"):
        preview(*table, y_true="truth")


def test_a_stray_word_is_shown_and_its_column_stays_a_score(preview):
    found = preview("label,score,seat", [S.y, [*S.p[:-1], "error"], [*S.credit[:-1], "12b"]])
    [warning] = found.warnings
    assert warning.message.startswith(f'Line {ROWS + 1}, column "score": is "error".')
    assert found.roles.y_score == "score"


def test_ids_are_no_slices(preview):
    columns = [S.id, [f"u{n}" for n in S.id], S.id // 4, S.k, S.fold, S.p]
    found = preview("n,user,order_id,site_id,fold,score", columns)
    assert found.choices.slices == ["site_id", "fold"]


def test_any_table_gets_an_answer(preview):
    random = np.random.default_rng(0)
    names = ["label", "y_true", "pred", "score", "p0", "p1", "logit_0", "logit_1", "id", "x", "_"]
    cells = [[0, 1], [1], [""], ["", 0.5], [0.2, 0.8], ["a", "NA"], ["inf", 1], ["true", "false"]]
    cells += [["[0.5,0.5]", ""], ["[1]", "[0,1]"], ["x", 0.1, 0.3], [1e300, -1e300], ["-", "+"]]
    for _ in range(400):
        header, rows = random.choice(names, 4, replace=False), random.choice([1, 2, 9])
        pools = [np.array(cells[i], object) for i in random.integers(len(cells), size=3)]
        columns = [*(random.choice(pool, rows) for pool in pools), np.arange(rows) % 2]
        assert preview(",".join(header), columns).rows == rows
