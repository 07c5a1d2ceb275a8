"""What a run counts about its outputs, in words."""

from collections.abc import Iterable
from typing import Any

from annotation.errors import counted

FLAGS = {
    "cut_off": "reached the token limit, and lost what followed their last whole sentence",
    "shortened": "had the post or the conversation shortened to fit the model",
    "lost_causes": "could not keep every cause in doing so",
    "tagged": "held tags, which were removed",
    "no_causes": "had no cause to tag",
    "uninformed": "lacked an inference, which the commonsense model refused or left empty",
    "retried": "needed another try, since the first reply could not be parsed",
    "unparsed": "could never be parsed",
    "trimmed": "had further text after the reply, which was left out",
    "refused": "got a refusal",
    "too_long": "had a prompt too long for the model",
    "copied": "copied the reply of an example",
    "unreasoned": "had no intent to go by, since the reasoning failed",
}


def tally(outputs: Iterable[tuple[str, dict[str, Any], str]]) -> dict[str, Any]:
    """From each output's text and details, and its item's emotion."""
    found = dict.fromkeys(["responses", "empty", "tokens", *FLAGS], 0)
    felt = []
    for text, details, emotion in outputs:
        for name, value in {"responses": 1, "empty": not text, **details}.items():
            if name in found:
                found[name] += value
        if details.get("emotion") and emotion:
            felt.append(details["emotion"] == emotion.casefold())
    return found | ({"emotion_head_accuracy": sum(felt) / len(felt)} if felt else {})


def run_summary(result: dict[str, Any]) -> str:
    parts = [counted(result["responses"], "response")]
    parts += [f"{result[flag]:,} {words}" for flag, words in FLAGS.items() if result.get(flag)]
    parts += [f"{result['empty']:,} in all came out empty"] * bool(result["empty"])
    if "api_tokens" in result:
        parts.append(f"It used {result['api_tokens']:,} tokens over the API")
    elif result.get("tokens"):
        parts.append(f"Their prompts and replies hold {result['tokens']:,} tokens")
    if "emotion_head_accuracy" in result:
        parts.append(f"The emotion head named {result['emotion_head_accuracy']:.1%} of these items' emotions")
    if result.get("caveats"):
        parts.append(f"Tables label it: {'; '.join(result['caveats'])}")
    return ". ".join(parts) + "."


def count_summary(result: dict[str, int]) -> str:
    return (
        f"{counted(result['requests'], 'request')} would send about {result['sent']:,} tokens, and receive "
        f"at most {result['received_at_most']:,}. Retries add to that, and replies saved earlier are free."
    )
