"""Which model to use, judged on fresh data sets; and the experiment of the DA-WNB paper."""
