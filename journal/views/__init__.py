"""The state as disposable tables, now or at another moment, and the indexes over it."""
