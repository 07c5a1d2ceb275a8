"""The cause detector: which sentences of a post a reply is likely to answer."""
