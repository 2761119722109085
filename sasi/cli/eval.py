"""`sasi eval`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnOptions, Corpora, FitOptions, Json, LabelOptions, TextOptions
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.training.plan import Plan

_BUNDLED = "A model wrote the bundled seed: these figures show sasi running, not how good it is."


@dataclass
class SplitOptions:
    folds: Annotated[int, Option(metavar="N", help="Cross-validate in so many folds.")] = 5
    repeats: Annotated[int, Option(min=1, metavar="N", help="Draw the folds so many times.")] = 1
    fold_column: Annotated[
        str | None, Option(metavar="NAME", help="Take each row's fold from this column.")
    ] = None
    test: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Train on DATA and test on this instead.")
    ] = None


def command(
    data: Annotated[
        list[Path] | None, Argument(metavar="[DATA]...", help="Labelled texts.")
    ] = None,
    *,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="One of `sasi methods`; may be given several times."),
    ] = None,
    split: SplitOptions,
    corpus: Corpora = None,
    ablation: Annotated[
        bool, Option("--ablation", help="Measure one method with its parts switched off.")
    ] = False,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each row's fold, label and scores.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with plots and mistakes.")
    ] = None,
    as_json: Json = False,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Cores to use.  [default: all, if it pays]")
    ] = None,
    fit: FitOptions,
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
) -> None:
    """Measure methods on labelled texts that they did not train on.

    By default it compares sasi, sasi-2010, hybrid and two baselines. With --corpus, each is
    measured with and without it.
    """
    from sasi.cli import inputs, plans
    from sasi.data.dataset import read_labelled
    from sasi.evaluation.evaluate import evaluate
    from sasi.files.writing import write_rows
    from sasi.reports.tables import all_tables

    read = [*(data or ()), *(split.test or ()), *(corpus or ()), *plans.files_read(text, fit)]
    _check_outputs(predictions, report, read)
    if fit.teacher and data and not corpus:
        raise SasiError("--teacher labels a corpus; name one with --corpus")
    lineup = _lineup(method or [], ablation, fit)
    dataset = inputs.labelled(data, columns, labels, alone=not (corpus or split.test))
    test = None
    if split.test:
        test = read_labelled(
            split.test,
            text_column=columns.text_column,
            label_column=labels.label_column,
            group_column=columns.group_column,
            reading=dataset.reading,
        )
    evaluation = evaluate(
        lineup,
        dataset,
        test,
        inputs.corpus(corpus, columns, bundled=not data),
        split.folds,
        split.repeats,
        fold_column=split.fold_column,
        settings=plans.text_settings(text),
        random_state=fit.random_state,
        jobs=jobs,
        optional=() if method or ablation else [n for n, p in lineup.items() if not p.use],
        keep_models=report is not None,
    )
    if ablation:
        evaluation = evaluation.as_ablation()
    if not data:
        evaluation.notes.append(_BUNDLED)

    for note in evaluation.notes:
        console.note(note)
    if predictions:
        count = write_rows(predictions, evaluation.predictions())
        console.note(f"Wrote {count:,} predictions to {predictions}.")
    if report:
        from sasi.reports.eval_page import write_report

        write_report(report, evaluation)
        console.note(f"Wrote the report to {report}.")
    if as_json:
        console.say_json(evaluation.to_json())
        return
    for index, table in enumerate(all_tables(evaluation)):
        console.say_table(table.headings, table.rows, "\n" * (index > 0) + table.title)


def _check_outputs(predictions: Path | None, report: Path | None, read: list[Path]) -> None:
    from sasi.files.atomic import check_output
    from sasi.files.writing import encoder_for

    check_output(predictions, read)
    check_output(report, read)
    encoder_for(predictions)  # refuses an unknown format now, not after the work
    if "-" in (str(predictions), str(report)):
        raise SasiError("standard output holds the figures; give --predictions and --report files")
    if predictions and report and predictions.resolve() == report.resolve():
        raise SasiError(f"--predictions and --report both name {report}; give each its own file")


def _lineup(methods: list[str], ablation: bool, fit: FitOptions) -> dict[str, "Plan"]:
    from sasi.cli.plans import plans
    from sasi.evaluation import lineup

    methods = list(dict.fromkeys(methods))
    if ablation:
        if len(methods) > 1:
            raise SasiError("--ablation takes one method apart; give --method once")
        methods = methods or [lineup.PUBLISHED_METHOD]
        if methods == [lineup.PUBLISHED_METHOD] and not (fit.strategy or fit.teacher):
            fit = replace(fit, strategy=lineup.PUBLISHED_STRATEGY)
        return lineup.ablation_plans(*plans(methods, fit))
    methods = methods or list(lineup.DEFAULT_METHODS)
    chosen = dict(zip(methods, plans(methods, fit), strict=True))
    if "stars" in (fit.use or ()):
        # Given stars, a model may learn little else. This shows how much they give alone.
        chosen["stars-only"] = replace(
            chosen[methods[0]], method="stars-only", settings={}, use=(), stack={}
        )
    return chosen
