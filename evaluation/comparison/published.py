"""The values in Fu, Inoue, Chu and Kawahara, "Reasoning before Responding" (SIGDIAL 2023).

Its chat model was gpt-3.5-turbo, its commonsense COMET-BART, and its classifiers others than any built here.
"""

BASELINES = ["MoEL", "MIME", "EmpDG", "CEM", "LEMPEx"]

EMPATHY = ["emotion_accuracy", "epitome_ip", "epitome_ex", "epitome_er"]
BLEU = ["bleu2", "bleu3", "bleu4"]
DISTINCT = ["distinct1", "distinct2"]
BERTSCORE = ["bertscore_p", "bertscore_r", "bertscore_f"]
CONTEXT_BERTSCORE = ["coherence_p", "coherence_r", "coherence_f"]  # Fu et al. call it coherence
REASONING = [f"{part}_{name}" for part in ("reaction", "intent") for name in ("f1", *BLEU, *BERTSCORE)]

# By its number: title, items, columns, and rows as the paper prints them. BERTScore is from 0 to 1.
TABLES = {
    1: (
        "Reasoned reactions and intents",
        "all",
        REASONING,
        {
            "few-shot-causality k=2": "19.32 6.81 3.16 1.56 .9192 .9260 .9225 "
            "13.29 14.65 6.39 3.49 .8890 .8917 .8902",
            "few-shot-causality k=3": "21.83 7.12 3.25 1.34 .9228 .9274 .9250 "
            "14.49 17.39 8.91 5.37 .8913 .8940 .8926",
            "few-shot-causality k=4": "25.83 8.74 3.72 1.48 .9255 .9292 .9273 "
            "15.14 19.05 10.07 6.14 .8930 .8954 .8941",
            "few-shot-causality k=5": "27.87 8.52 3.55 1.69 .9276 .9295 .9285 "
            "15.00 19.74 10.69 6.51 .8929 .8946 .8937",
            "few-shot-causality k=6": "29.53 9.43 4.14 0.00 .9315 .9322 .9318 "
            "15.71 20.72 11.55 7.25 .8962 .8976 .8968",
        },
    ),
    2: (
        "The number of examples",
        "all",
        EMPATHY,
        {
            "few-shot-causality k=2": ".24 .08 .57 1.10",
            "few-shot-causality k=3": ".25 .09 .48 1.05",
            "few-shot-causality k=4": ".27 .09 .40 1.04",
            "few-shot-causality k=5": ".25 .10 .33 1.00",
            "few-shot-causality k=6": ".25 .08 .32 1.01",
        },
    ),
    3: (
        "The chat model, single-turn",
        "single",
        EMPATHY + CONTEXT_BERTSCORE,
        {
            "few-shot k=2": ".060 .073 .341 .923 .877 .872 .875",
            "few-shot-causality k=2": ".280 .104 .768 1.116 .886 .878 .882",
            "few-shot k=4": ".036 .081 .323 .867 .882 .875 .879",
            "few-shot-causality k=4": ".280 .120 .528 1.076 .888 .874 .881",
        },
    ),
    4: (
        "The chat model, multi-turn",
        "multi",
        EMPATHY + CONTEXT_BERTSCORE,
        {
            "few-shot k=2": ".083 .065 .318 .917 .891 .902 .894",
            "few-shot-causality k=2": ".199 .058 .397 1.094 .899 .907 .901",
            "few-shot k=4": ".062 .072 .297 .866 .896 .904 .898",
            "few-shot-causality k=4": ".256 .065 .282 1.007 .902 .904 .901",
        },
    ),
    6: (
        "The T5 models and the baselines",
        "all",
        ["perplexity", *BLEU, *DISTINCT, *BERTSCORE],
        {
            "MoEL": "37.63 8.63 4.25 2.43 .38 1.74 .8619 .8567 .8591",
            "MIME": "36.84 8.37 4.31 2.51 .28 .95 .8627 .8559 .8592",
            "EmpDG": "38.08 7.74 4.09 2.49 .46 1.90 .8609 .8549 .8578",
            "CEM": "36.36 6.35 3.55 2.26 .54 2.38 .8661 .8539 .8598",
            "LEMPEx": "30.42 2.1 .8 .35 1.02 10.81 .8360 .8309 .8334",
            "t5": "46.13 3.59 1.94 1.15 .49 2.82 .8669 .8407 .8535",
            "t5-user": "15.26 4.84 1.97 .89 1.08 10.75 .9016 .8948 .8980",
            "t5-user-system": "13.07 10.53 6.34 4.06 .75 5.52 .9224 .9076 .9148",
        },
    ),
    8: (
        "Their empathy, beside the references'",
        "all",
        EMPATHY,
        {
            "MoEL": ".103 .184 .209 1.166",
            "MIME": ".076 .099 .207 1.256",
            "EmpDG": ".091 .150 .169 1.270",
            "CEM": ".091 .091 .569 .950",
            "LEMPEx": ".090 .135 .861 .575",
            "t5": ".049 .110 .408 1.299",
            "t5-user": ".093 .172 .685 .784",
            "t5-user-system": ".125 .271 .498 .751",
            "reference": ".190 .279 .688 .501",
        },
    ),
    9: (
        "T5 against the chat model",
        "all",
        EMPATHY + DISTINCT + BLEU,
        {
            "t5-user-system": ".125 .271 .498 .751 .75 5.52 10.53 6.34 4.06",
            "few-shot-causality k=2": ".235 .046 .668 1.109 2.91 16.44 3.95 2.17 1.32",
        },
    ),
}

# Tables 5 and 7: the percentages of wins, losses and ties in empathy.
PREFERENCES = {
    ("few-shot-causality k=2", "few-shot k=2"): "50.7 / 36.0 / 13.3",
    ("few-shot-causality k=4", "few-shot k=4"): "49.3 / 32.7 / 18.0",
    ("t5-user-system", "CEM"): "42.0 / 40.0 / 18.0",
    ("t5-user-system", "LEMPEx"): "53.0 / 35.0 / 12.0",
}
