"""A link's token is a password, so no log line may hold one."""

import logging
import re

TOKEN = re.compile(r"(/(?:r|c|s|join|sign-in/\d+)/)[\w\-]+(?:/?\?\S*)?")


class WithoutTokens(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return TOKEN.sub(r"\1[hidden]", super().format(record))
