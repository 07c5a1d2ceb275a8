from generation.methods.base import Method
from generation.methods.few_shot import FewShot, FewShotCausality
from generation.methods.lora import Cause, Combined, Figurative, Plain
from generation.methods.t5 import T5, T5User, T5UserSystem
from generation.methods.zero_shot import ZeroShot

METHODS: dict[str, type[Method]] = {
    method.key: method
    for method in (
        ZeroShot,
        FewShot,
        FewShotCausality,
        T5,
        T5User,
        T5UserSystem,
        Plain,
        Cause,
        Figurative,
        Combined,
    )
}
