from evaluation.metrics.scope import Case, Scope


def cases_of(outputs, references=None, contexts=None):
    references, contexts = references or [[]] * len(outputs), contexts or ["Hi"] * len(outputs)
    return [
        Case(str(n), context, references=list(own), responses={"A": output})
        for n, (output, own, context) in enumerate(zip(outputs, references, contexts, strict=True))
    ]


def measure(metric, cases, progress=None, **more):
    return metric.measure(Scope(cases, ["A"], "dialogues", progress, **more))


def values(measured, row=0):
    return {column.key: float(column.value(measured.counts.sum(0))[row]) for column in measured.columns}


def each(measured, row=0):
    return {c.key: (c.each or c.value)(measured.counts)[:, row].tolist() for c in measured.columns}
