"""The experiment of the DA-WNB paper, repeated on 13 named data sets."""
