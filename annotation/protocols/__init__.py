"""The three protocols. Claiming, drafts, progress and export are shared; what differs is here."""

from annotation.errors import InputError, listed, quoted
from annotation.protocols.ab import AB
from annotation.protocols.base import Protocol
from annotation.protocols.cause import Cause
from annotation.protocols.rating import Rating

PROTOCOLS: dict[str, Protocol] = {protocol.key: protocol for protocol in (Cause(), AB(), Rating())}


def get_protocol(key: str) -> Protocol:
    if key not in PROTOCOLS:
        raise InputError(f"protocol: {quoted(key)} is not one of {listed(PROTOCOLS)}.")
    return PROTOCOLS[key]
