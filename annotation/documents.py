"""What pages, commands and the API pass around as plain data."""

from typing import Any

Json = dict[str, Any]
