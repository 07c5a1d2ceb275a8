"""From a tidy table of judgments to one result, which feeds the dashboard and `analyze` alike."""
