"""A study's results as pages. The numbers and charts are made in a helper process; see `work`."""
